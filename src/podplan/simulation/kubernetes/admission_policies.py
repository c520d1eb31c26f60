"""Has the ValidatingAdmissionPolicies judge a manifest, a restart, a scale, a new pod or an eviction.

What stays undecided is an unknown.

Upstream: staging/src/k8s.io/apiserver/pkg/admission/plugin/policy/validating/dispatcher.go.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

from podplan.cluster.arrays import Memo
from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import Template
from podplan.objects.admission_policies import Request, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding
from podplan.objects.caveats import Unknown
from podplan.objects.cel.evaluation import Undecided
from podplan.objects.edits import set_field
from podplan.objects.kinds import KINDS
from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath
from podplan.objects.pod import Pod
from podplan.objects.policies import Namespace
from podplan.objects.policy_evaluation import Denial, Inputs, denial_by
from podplan.objects.refs import qualify_kind
from podplan.objects.selectors import from_label_selector, matches
from podplan.objects.times import format_time, parse_time
from podplan.objects.workloads import Workload
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.kubernetes import admission_inputs as documents
from podplan.simulation.symptoms import ApplyRefused, CreationRefusal
from podplan.sources.snapshot.allow_list import DENIED_BY, PODS_DENIED_BY

_REMEDY = "Try it with kubectl {} --dry-run=server."
# Every namespace has it, so an input that holds it lists the namespace's ConfigMaps.
_ROOT_CA = "kube-root-ca.crt"


class Ruling(NamedTuple):
    """A policy's denial, or else why it is undecided."""

    policy: ValidatingAdmissionPolicy
    binding: ValidatingAdmissionPolicyBinding
    denial: Denial | None
    doubt: str = ""

    def problem(self, what: str = "it") -> str:
        message = f": {self.denial.message}" if self.denial and self.denial.message else ""
        return f"the admission policy {self.policy.name} denies {what}{message}"

    def unknown(self, what: str, verb: str, *subjects: str) -> Unknown:
        summary = f"The admission policy {self.policy.name} may refuse {what}: {self.doubt}."
        return Unknown(summary, (self.policy.ref, *subjects), _REMEDY.format(verb), id="admission-policy")


def object_refusal(obj: KubeObject, live: KubeObject | None, api: ApiServer) -> ApplyRefused | None:
    if isinstance(obj, ValidatingAdmissionPolicy | ValidatingAdmissionPolicyBinding):
        return None
    request = documents.request_on(obj, live, api)

    def inputs() -> Inputs:
        old = documents.stored_document(live) if live else None
        return documents.inputs_for(request, documents.stored_document(obj), old, api)

    for ruling in _rulings(request, inputs, (id(obj), id(live)), (obj, live), _recorded(obj, DENIED_BY), api):
        if ruling.denial and not api.elapsed and api.start.state.inventory.find(ruling.binding.ref) is None:
            ruling = ruling._replace(
                denial=None, doubt="it comes with the manifests, and takes a moment to take effect"
            )
        if ruling.denial:
            return ApplyRefused("policy", ruling.problem(), ruling.denial.path, by=ruling.policy.ref, subject=obj.ref)
        api.note_unknown(ruling.unknown("a manifest", "apply", obj.ref))
    return None


def restart_refusal(live: Workload, stamped: FieldPath, api: ApiServer) -> ApplyRefused | None:
    """A restart is an update that writes the time into the field `stamped`."""
    request = documents.request_on(live, live, api)

    def inputs() -> Inputs:
        if restarted := documents.stored_document(live):
            set_field(restarted, stamped, format_time(api.start.now))
        return documents.inputs_for(request, restarted, documents.stored_document(live), api)

    return _command_refusal(_rulings(request, inputs, (id(live), stamped), live, None, api), "restart", live, api)


def scale_refusal(live: Workload, before: int, after: int, api: ApiServer) -> ApplyRefused | None:
    """A policy on the workload itself does not see this request, which is to its subresource."""
    request = documents.request_on_scale(live, api)

    def inputs() -> Inputs:
        new, old = (documents.scale_document(request, replicas) for replicas in (after, before))
        return documents.inputs_for(request, new, old, api)

    return _command_refusal(_rulings(request, inputs, (live.ref, before, after), None, None, api), "scale", live, api)


def _command_refusal(rulings: list[Ruling], what: str, live: Workload, api: ApiServer) -> ApplyRefused | None:
    for ruling in rulings:
        if ruling.denial:
            problem = ruling.problem(f"the {what}")
            return ApplyRefused("policy", problem, ruling.denial.path, by=ruling.policy.ref, subject=live.ref)
        api.note_unknown(ruling.unknown(f"a {what}", "patch" if what == "restart" else what, live.ref))
    return None


def pod_refusal(pod: Template, api: ApiServer, *, is_mutated: bool) -> CreationRefusal | None:
    """`is_mutated` says that a mutating webhook sees the pod first."""
    for ruling in pod_rulings(pod, api, is_mutated=is_mutated):
        if ruling.denial:
            return CreationRefusal(ruling.policy.ref, ruling.problem())
        if _has_admitted_its_like(ruling, pod, api):
            api.note_assumption(
                f"The admission policy {ruling.policy.name} admits a copy of a pod that it has admitted."
            )
        else:
            api.note_unknown(ruling.unknown("new pods", "create"))
    return None


def pod_rulings(pod: Template, api: ApiServer, *, is_mutated: bool) -> list[Ruling]:
    source = documents.source_of(pod, api)
    request = documents.request_on_pod(pod, source.name if isinstance(source, Pod) else "", api)

    def inputs() -> Inputs:
        return documents.inputs_for(request, documents.pod_document(pod, request, api), None, api)

    recorded = _recorded(source, PODS_DENIED_BY)
    rulings = _rulings(request, inputs, (pod, id(source and source.source)), source, recorded, api)
    if (
        rulings
        and is_mutated
        and recorded is None
        and not (documents.is_copy(pod, api) and documents.live_sibling(pod, api))
    ):
        doubt = "{}, unless a mutating webhook mends that"
        return [
            each._replace(denial=None, doubt=doubt.format(each.denial.message)) if each.denial else each
            for each in rulings
        ]
    return rulings


def note_eviction(pod: LivePod, api: ApiServer) -> None:
    """A drain gives up on a denied eviction, which is not simulated."""
    request = documents.request_on_pod(pod.template, pod.name, api, evicting=True)

    def inputs() -> Inputs:
        return documents.inputs_for(request, documents.eviction_document(request), None, api)

    for ruling in _rulings(request, inputs, pod.ref, None, None, api):
        doubt = ruling.denial.message if ruling.denial else ruling.doubt
        api.note_unknown(ruling._replace(doubt=doubt).unknown("an eviction", "drain"))


def _rulings(
    request: Request, inputs: Callable[[], Inputs], key: Hashable, held: object, recorded: str | None, api: ApiServer
) -> list[Ruling]:
    """Return the denials, and then the doubts. `key` names the inputs, and `held` keeps the ids in it from reuse."""
    inventory, inputs = api.state.inventory, cache(inputs)
    known = api.start.memo.once("policy rulings", Memo)
    namespace, rulings = inventory.get(Namespace, request.namespace), []
    for binding in inventory.all(ValidatingAdmissionPolicyBinding):
        policy = inventory.get(ValidatingAdmissionPolicy, binding.spec.policy_name)
        if not (
            policy and policy.spec.match_constraints.covers(request) and binding.spec.match_resources.covers(request)
        ):
            continue
        if recorded is not None and not policy.spec.validations:
            rulings += [Ruling(policy, binding, Denial(""))] if recorded == policy.name else []
            continue
        params = _params(policy, binding, request.namespace, api)
        read = (policy, binding, namespace, *(params or ()))
        if (whole_key := (key, *map(id, read))) not in known:
            known[whole_key] = held, read, _ruling(policy, binding, params, inputs)
        rulings += filter(None, [known[whole_key][2]])
    return sorted(rulings, key=lambda each: each.denial is None)


def _ruling(
    policy: ValidatingAdmissionPolicy,
    binding: ValidatingAdmissionPolicyBinding,
    params: list[KubeObject | None] | None,
    inputs: Callable[[], Inputs],
) -> Ruling | None:
    reference, doubt = binding.spec.param_ref, ""
    # A binding that lacks its parameter denies, whatever its actions are.
    if params == [] and reference and reference.parameter_not_found_action == "Deny":
        denial = Denial(f"its binding {binding.name} finds no parameter", ("spec", "paramKind"))
        return None if policy.spec.failure_policy == "Ignore" else Ruling(policy, binding, denial)
    if "Deny" not in binding.spec.validation_actions:
        return None
    if params is None:
        return Ruling(policy, binding, None, "the input lacks its parameter")
    for param in params:
        document = documents.stored_document(param) if param else None
        try:
            if found := denial_by(policy.spec, inputs() | ({"params": document} if document or not param else {})):
                return Ruling(policy, binding, found)
        except Undecided as undecided:
            doubt = str(undecided)
    return Ruling(policy, binding, None, doubt) if doubt else None


def _params(
    policy: ValidatingAdmissionPolicy, binding: ValidatingAdmissionPolicyBinding, namespace: str, api: ApiServer
) -> list[KubeObject | None] | None:
    """Return the parameters that the policy is evaluated with, one at a time. None if the input may lack them."""
    of, reference, inventory = policy.spec.param_kind, binding.spec.param_ref, api.state.inventory
    if of is None or reference is None:
        return [None]
    kind, namespace = qualify_kind(of.kind, of.api_version), reference.namespace or namespace
    if kind in KINDS and kind != "ConfigMap":
        objects, is_listed = inventory.all(KINDS[kind].type), inventory.knows(KINDS[kind].type)
    else:
        untyped = inventory.custom | inventory.configuration | api.configuration
        objects = [each for each in untyped.values() if each.qualified_kind == kind]
        is_listed = any(kind != "ConfigMap" or (each.namespace, each.name) == (namespace, _ROOT_CA) for each in objects)
    selector = from_label_selector(reference.selector)
    found: list[KubeObject | None] = [
        each
        for each in objects
        if each.namespace in ("", namespace) and reference.name in ("", each.name)
        if matches(selector, each.metadata.labels)
    ]
    return found if found or is_listed else None


def _recorded(obj: KubeObject | None, annotation: str) -> str | None:
    """Return the name of the policy that a snapshot saw deny the request, or "" if all of them admitted it."""
    if obj is None or annotation not in obj.metadata.annotations or (obj.origin and obj.origin.document()):
        return None
    return obj.metadata.annotations[annotation]


def _has_admitted_its_like(ruling: Ruling, pod: Template, api: ApiServer) -> bool:
    """A running pod speaks for its copy only if the policy was there to judge it."""
    sibling = documents.live_sibling(pod, api) if documents.is_copy(pod, api) else None
    stamps = [each and each.metadata.creation_timestamp for each in (sibling, ruling.policy, ruling.binding)]
    times = [parse_time(stamp) for stamp in stamps if stamp]
    return len(times) == len(stamps) and times[0] == max(times)
