"""The built-in checks that refuse a new pod for what its namespace holds or demands.

Upstream: plugin/pkg/admission, serviceaccount and security/podsecurity.
"""

from podplan.cluster.template import Template
from podplan.objects.phrases import listed
from podplan.objects.pod_security import ENFORCE, violations
from podplan.objects.policies import Namespace, ServiceAccount
from podplan.objects.refs import make_ref
from podplan.objects.workloads import name_leaves_no_room
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.symptoms import CreationRefusal


def built_in_refusal(pod: Template, api: ApiServer) -> CreationRefusal | None:
    namespace = api.state.inventory.get(Namespace, pod.namespace)
    if namespace and namespace.terminating:
        return CreationRefusal("admission", f"namespace {pod.namespace} is being deleted")
    if name_leaves_no_room(pod.owner.ref) and not api.start.state.pods_of(pod.owner.ref):
        return CreationRefusal(
            "admission", "with so long a name, the label controller-revision-hash exceeds 63 characters"
        )
    return _missing_account(pod, api) or (_insecure(pod, namespace, api) if namespace else None)


def _missing_account(pod: Template, api: ApiServer) -> CreationRefusal | None:
    name, found = pod.spec.service_account_name, api.start.facts.inventory
    if name in ("", "default") or api.state.inventory.get(ServiceAccount, name, pod.namespace):
        return None
    # Every namespace has an account, so an input that lists a namespace's accounts holds one.
    listed_in = {namespace for namespace, _ in found.objects.get(ServiceAccount.kind_key, ())}
    is_new = found.get(Namespace, pod.namespace) is None and api.state.inventory.get(Namespace, pod.namespace)
    if pod.namespace in listed_in or (is_new and listed_in and found.is_listed(ServiceAccount)):
        ref = make_ref(ServiceAccount.kind_key, pod.namespace, name)
        return CreationRefusal(ref, f"namespace {pod.namespace} has no ServiceAccount {name}")
    workload = api.owners.parents.get(pod.owner.ref, pod.owner.ref)
    siblings = api.start.owners.pods_of(workload, api.start.state)
    if all(each.template.spec.service_account_name != name for each in siblings):
        api.note_assumption("The ServiceAccounts that new pods name exist; the input does not list them.")
    return None


def _insecure(pod: Template, namespace: Namespace, api: ApiServer) -> CreationRefusal | None:
    labels, release = namespace.metadata.labels, api.state.release
    # Pasted text does not show a securityContext.
    if ENFORCE not in labels or api.state.inventory.partial:
        return None
    needs = violations(pod.spec, labels, release)
    controller = api.owners.controllers.get(pod.owner.ref)
    if needs and isinstance(controller, WorkloadController):
        sibling, written = controller.blueprint.sibling, controller.blueprint.sibling_written
        if sibling and written:
            # What a live pod has beyond its template, a webhook gives to the next one too.
            mended = {*violations(written.spec, labels, release)} - {
                *violations(sibling.template.spec, labels, release)
            }
            needs = [each for each in needs if each not in mended]
    if not needs:
        return None
    demand = f"namespace {namespace.name} enforces the Pod Security level {labels[ENFORCE]}"
    return CreationRefusal(namespace.ref, f"{demand}, which needs {listed(needs, None)}")
