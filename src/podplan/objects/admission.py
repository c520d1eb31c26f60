"""What the API server and its admission plugins add to a new pod or claim, and what they refuse.

Upstream: priority, runtimeclass and defaulttolerationseconds in plugin/pkg/admission.
"""

from msgspec.structs import replace

from podplan.objects import labels
from podplan.objects.affinity import Affinity, PodAffinity, PodAffinityTerm, Toleration
from podplan.objects.errors import FieldProblem
from podplan.objects.inventory import Inventory
from podplan.objects.limit_ranges import claim_violation, limit_range_violation, with_default_resources
from podplan.objects.meta import Labels, Requirement
from podplan.objects.object_quotas import overdraft
from podplan.objects.pod import PodSpec
from podplan.objects.policies import LimitRange, PriorityClass, ResourceQuota, RuntimeClass
from podplan.objects.quantity import amounts
from podplan.objects.releases import Release
from podplan.objects.storage import PersistentVolumeClaim, StorageClass

BUILT_IN_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}
DEFAULT_TOLERATION_SECONDS = 300


class Refused(FieldProblem):
    """Admission would not let the pod or claim be created. `path` starts at its spec."""


def admit(spec: PodSpec, pod_labels: Labels, namespace: str, inventory: Inventory, release: Release) -> PodSpec:
    ranges = [each for each in inventory.all(LimitRange) if each.namespace == namespace]
    spec = with_default_resources(spec, ranges)
    if violation := limit_range_violation(spec, ranges, release):
        raise Refused(*violation)
    spec = _with_runtime_class(_with_priority(spec, inventory), inventory)
    if spec.affinity and release.affinity_match_label_keys:
        spec = replace(spec, affinity=_with_label_keys(spec.affinity, pod_labels))
    return with_default_tolerations(spec)


def with_default_tolerations(spec: PodSpec) -> PodSpec:
    missing = tuple(
        Toleration(key, "Exists", "", "NoExecute", DEFAULT_TOLERATION_SECONDS)
        for key in (labels.NOT_READY, labels.UNREACHABLE)
        if not any(each.key in (key, "") and each.effect in ("NoExecute", "") for each in spec.tolerations)
    )
    return replace(spec, tolerations=spec.tolerations + missing) if missing else spec


def admit_claim(claim: PersistentVolumeClaim, inventory: Inventory, release: Release) -> PersistentVolumeClaim:
    """Raises Refused."""
    claim = with_default_class(claim, inventory, release)
    ranges = [each for each in inventory.all(LimitRange) if each.namespace == claim.namespace]
    others = inventory.objects.get(claim.kind_key, {}).values()
    if problem := claim_violation(claim, ranges) or overdraft(claim, others, inventory.all(ResourceQuota)):
        raise Refused(("resources", "requests", "storage"), f"claim {claim.name}: {problem}")
    return claim


def with_default_class(claim: PersistentVolumeClaim, inventory: Inventory, release: Release) -> PersistentVolumeClaim:
    """Raises Refused. Upstream: plugin/pkg/admission/storage/storageclass/setdefault/admission.go."""
    if claim.spec.storage_class_name is not None or claim.class_name or claim.spec.volume_name:
        return claim
    defaults = [
        each
        for each in sorted(inventory.all(StorageClass), key=lambda each: each.name)
        if any(each.metadata.annotations.get(key) == "true" for key in labels.DEFAULT_CLASS)
    ]
    if not defaults:
        return claim
    if len(defaults) > 1 and not release.newest_default_class_wins:
        raise Refused(("storageClassName",), f"claim {claim.name}: {len(defaults)} default StorageClasses were found")
    newest = max(defaults, key=lambda each: each.metadata.creation_timestamp or "~")
    return replace(claim, spec=replace(claim.spec, storage_class_name=newest.name))


def _with_priority(spec: PodSpec, inventory: Inventory) -> PodSpec:
    name = spec.priority_class_name
    if name in BUILT_IN_PRIORITIES:
        chosen: PriorityClass | None = PriorityClass(value=BUILT_IN_PRIORITIES[name])
    elif name:
        chosen = inventory.get(PriorityClass, name)
    else:
        defaults = [each for each in inventory.all(PriorityClass) if each.global_default]
        chosen = min(defaults, key=lambda each: each.value, default=None)
    if chosen is None:
        # A stated priority is kept, since such a pod was copied from a cluster whose classes we may not have.
        if name and spec.priority is None and inventory.knows(PriorityClass):
            raise Refused(("priorityClassName",), f"no PriorityClass with name {name} was found")
        return replace(spec, priority=spec.priority or 0)
    if name and spec.priority not in (None, chosen.value):
        raise Refused(("priority",), f"{spec.priority} differs from {chosen.value}, the value of PriorityClass {name}")
    return replace(
        spec,
        priority=chosen.value if spec.priority is None else spec.priority,
        priority_class_name=name or chosen.name,
        preemption_policy=spec.preemption_policy or chosen.preemption_policy,
    )


def _with_runtime_class(spec: PodSpec, inventory: Inventory) -> PodSpec:
    if not spec.runtime_class_name or not inventory.knows(RuntimeClass):
        return spec
    runtime = inventory.get(RuntimeClass, spec.runtime_class_name)
    if runtime is None:
        raise Refused(("runtimeClassName",), f'RuntimeClass "{spec.runtime_class_name}" not found')
    if spec.overhead and amounts(spec.overhead) != amounts(runtime.overhead.pod_fixed):
        raise Refused(("overhead",), f"differs from the overhead of RuntimeClass {runtime.name}")
    for key, value in runtime.scheduling.node_selector.items():
        if spec.node_selector.get(key, value) != value:
            raise Refused(("nodeSelector", key), f"conflicts with {key}={value} of RuntimeClass {runtime.name}")
    return replace(
        spec,
        overhead=runtime.overhead.pod_fixed,
        node_selector=spec.node_selector | runtime.scheduling.node_selector,
        tolerations=tuple(dict.fromkeys(spec.tolerations + runtime.scheduling.tolerations)),
    )


def _with_label_keys(affinity: Affinity, pod_labels: Labels) -> Affinity:
    def merged(term: PodAffinityTerm) -> PodAffinityTerm:
        if term.label_selector is None:
            return term
        added = tuple(
            Requirement(key, operator, (pod_labels[key],))
            for operator, keys in (("In", term.match_label_keys), ("NotIn", term.mismatch_label_keys))
            for key in keys
            if key in pod_labels
        )
        expressions = term.label_selector.match_expressions + added
        return replace(term, label_selector=replace(term.label_selector, match_expressions=expressions))

    def all_merged(rules: PodAffinity | None) -> PodAffinity | None:
        return rules and PodAffinity(
            tuple(map(merged, rules.required)),
            tuple(replace(each, pod_affinity_term=merged(each.pod_affinity_term)) for each in rules.preferred),
        )

    return Affinity(affinity.node_affinity, all_merged(affinity.pod_affinity), all_merged(affinity.pod_anti_affinity))
