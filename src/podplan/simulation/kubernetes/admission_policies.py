"""Notes the ValidatingAdmissionPolicies that may deny a request. What they decide is not modelled."""

from collections.abc import Iterator

from podplan.cluster.template import Template
from podplan.objects.admission_policies import Request, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding
from podplan.objects.caveats import Unknown
from podplan.objects.kinds import KINDS
from podplan.objects.meta import KubeObject
from podplan.objects.times import parse_time
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.api_server import ApiServer

_REMEDY = "Try it with kubectl apply --dry-run=server."


def note_policies_on_object(obj: KubeObject, operation: str, api: ApiServer) -> None:
    kind = KINDS[obj.qualified_kind]
    namespace = api.state.catalog.namespace_labels(obj.namespace) if obj.namespaced else None
    request = Request(operation, kind.api_versions[0].rpartition("/")[0], kind.plural, obj.metadata.labels, namespace)
    for policy, _ in _denying(request, api):
        summary = f"The admission policy {policy.name} may refuse a manifest; its expressions are not evaluated."
        api.note_unknown(Unknown(summary, (policy.ref,), _REMEDY, id="admission-policy"))


def note_policies_on_pod(pod: Template, api: ApiServer) -> None:
    """A running pod speaks for its copy only if the policy was there to judge it."""
    if not api.state.inventory.objects.get(ValidatingAdmissionPolicyBinding.kind_key):
        return
    request = Request("CREATE", "", "pods", pod.labels, api.state.catalog.namespace_labels(pod.namespace))
    for policy, binding in _denying(request, api):
        stamps = [each.metadata.creation_timestamp for each in (policy, binding)]
        admitted = _last_admitted(pod, api)
        if admitted is not None and all(stamp and parse_time(stamp) <= admitted for stamp in stamps):
            api.note_assumption(f"The admission policy {policy.name} admits a copy of a pod that it has admitted.")
        else:
            summary = f"The admission policy {policy.name} may refuse new pods: no running pod shows what it admits."
            remedy = "Try such a pod with kubectl create --dry-run=server."
            api.note_unknown(Unknown(summary, (policy.ref,), remedy, id="admission-policy"))


def _denying(request: Request, api: ApiServer) -> Iterator[tuple[KubeObject, KubeObject]]:
    inventory = api.state.inventory
    for binding in inventory.all(ValidatingAdmissionPolicyBinding):
        policy = inventory.get(ValidatingAdmissionPolicy, binding.spec.policy_name)
        denies = "Deny" in binding.spec.validation_actions and binding.spec.match_resources.covers(request)
        if policy and denies and policy.spec.match_constraints.covers(request):
            yield policy, binding


def _last_admitted(pod: Template, api: ApiServer) -> float | None:
    """Return when the workload's newest pod was created, or None if the run has changed its template."""
    start, workload = api.start, api.owners.parents.get(pod.owner.ref, pod.owner.ref)
    before, now = (owners.controllers.get(workload) for owners in (start.owners, api.owners))
    if isinstance(before, WorkloadController) and isinstance(now, WorkloadController):
        old, new = before.workload, now.workload
        if now.generation > before.generation and (
            old.source is not new.source or old.spec.template != new.spec.template
        ):
            return None
    return max((each.created for each in start.owners.pods_of(workload, start.state) if workload), default=None)
