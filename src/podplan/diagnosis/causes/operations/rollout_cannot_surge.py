"""A rollout's new pod waits for an old pod, which waits for it."""

from typing import NamedTuple

from msgspec.structs import replace

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import CONSTRAINTS, EditTarget
from podplan.diagnosis.remedies.nodes import spare_nodes
from podplan.diagnosis.remedies.rollouts import count_one_revision, match_own_revision, replace_in_place
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.rejections import detail, gist
from podplan.objects.affinity import REQUIRED
from podplan.objects.edits import Edit
from podplan.objects.meta import IntOrPercent
from podplan.objects.origin import FieldPath
from podplan.objects.phrases import counted, named, pod_name
from podplan.objects.selectors import from_label_selector, matches
from podplan.objects.workloads import Workload
from podplan.scheduler.evidence import AntiAffinityConflict, Rejection, TooSkewed
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.controllers.workload import RolloutLimits
from podplan.simulation.symptoms import PodsPending

# Whether all the new pods would fit is tried for this many at most.
_MOST_TRIED = 200


class RolloutCannotSurge(Cause, frozen=True):
    id = "rollout-cannot-surge"
    title = "A rollout's new pod waits for an old one, which waits for it"

    replicas: int
    # As written, or None for the default; and the number of pods that it comes to.
    max_unavailable: IntOrPercent | None
    unavailable: int
    old_pod: str
    node: str
    # Why the old pod's node refuses the new pod. Without one, the old pod holds `claim` attached to that node.
    rejection: Rejection | None
    claim: str = ""
    # The strategy keeps the old pods whatever maxUnavailable says.
    keeps_old_pods: bool = False

    def describe(self) -> str:
        if self.rejection is None:
            holds = f"{named(self.old_pod)} has the ReadWriteOnce claim {self.claim} attached to {self.node}"
            luck = f"It works only when the new pod happens to land on {self.node}."
            return f"The new pod cannot start: {holds}. {_old_pods_stay(self)} {luck}"
        why = f"{gist(self.rejection)} on {self.node}: {detail(self.rejection)}"
        if isinstance(self.rejection.evidence, AntiAffinityConflict):
            why = f"required anti-affinity with {pod_name(self.rejection.evidence.other)} on {self.node}"
        return f"The new pod fits only once an old pod is gone ({why}). {_old_pods_stay(self)}"


class _Rollout(NamedTuple):
    """A rolling update that runs new pods beside old ones."""

    workload: Workload
    limits: RolloutLimits
    # Those that hold a node.
    old: list[LivePod]
    new: list[LivePod]

    def link(self, holder: LivePod, node: str, rejection: Rejection | None, claim: str, remedies: list[Remedy]) -> Link:
        workload, limits = self.workload, self.limits
        allowed = limits.written_max_unavailable, limits.max_unavailable
        cause = RolloutCannotSurge(
            workload.replicas, *allowed, holder.ref, node, rejection, claim, not limits.adjustable, subject=workload.ref
        )
        return Link(cause, location_in(workload, *limits.path, "maxUnavailable"), remedies)


def detect_pending_surge(symptom: PodsPending, scene: Scene) -> list[Link]:
    """Find surge pods that are Pending, and would fit once the rollout's old pods were gone."""
    ref, rollout = symptom.subject, _rollout_of(symptom.subject, scene)
    if rollout is None:
        return []
    pod = next((pod for pod in rollout.new if pod.id in symptom.pod_ids and not pod.node), None)
    if pod is None:
        return []
    emptied = scene.state.without(rollout.old)
    fits = scene.profile_for(pod.template).feasible(pod.template, emptied)
    fitting = [node for node, row in emptied.nodes.row_of.items() if fits[row]]
    # With pods allowed to be down, it is a deadlock only if there is room for the whole new revision.
    missing = rollout.workload.replicas - sum(bool(each.node) for each in rollout.new)
    if not fitting or (rollout.limits.max_unavailable and not _all_fit(pod, missing, emptied, scene)):
        return []
    holder = next((each for each in rollout.old if each.node in fitting), rollout.old[0])
    node = holder.node if holder.node in fitting else fitting[0]
    rejections = [each for each in scene.assess(pod).rejections.get(node, ()) if each.evidence]
    if not rejections:
        return []
    remedies = [
        *replace_in_place(ref, scene),
        *_own_revision_only(EditTarget.of_workload(ref, scene), rejections),
        *([] if controller_class(ref).one_pod_per_node else spare_nodes([node], scene)),
        *_recreate(rollout, scene),
    ]
    return [rollout.link(holder, node, rejections[0], "", remedies)]


def detect_old_volume(ref: str, scene: Scene) -> list[Link]:
    """Find a new pod that is placed, while an old one has its volume attached to another node."""
    rollout = _rollout_of(ref, scene)
    if rollout is None:
        return []
    for pod in rollout.new:
        held = attached_elsewhere(pod, scene.state)
        if held and held.holder in rollout.old:
            remedies = [*_recreate(rollout, scene), *replace_in_place(ref, scene)]
            return [rollout.link(held.holder, held.holder.node, None, held.claim, remedies)]
    return []


def _all_fit(pod: LivePod, count: int, state: ClusterState, scene: Scene) -> bool:
    """Whether `count` copies of the pod fit. They are left in `state`."""
    profile = scene.profile_for(pod.template)
    for _ in range(min(count, _MOST_TRIED)):
        fits = profile.feasible(pod.template, state)
        if not fits.any():
            return False
        profile.assume(replace(pod, id=-1), int(fits.argmax()), state)
    return True


def _recreate(rollout: _Rollout, scene: Scene) -> list[Remedy]:
    target, path = EditTarget.of_workload(rollout.workload.ref, scene), rollout.limits.path
    if not (target.editable and controller_class(target.ref).can_recreate):
        return []
    cost = "Each rollout stops all pods before it starts any."
    edits = (Edit(target.ref, (*path[:-1], "type"), "Recreate"), Edit(target.ref, path))
    return [Remedy("Use the Recreate strategy", harm=Harm.DOWNTIME, costs=(cost,), edits=edits)]


def _old_pods_stay(cause: RolloutCannotSurge) -> str:
    if cause.keeps_old_pods:
        return "No old pod goes until it is ready, since the strategy runs the new pods on top of the stable ones."
    written = "25% (the default)" if cause.max_unavailable is None else cause.max_unavailable
    if cause.unavailable:
        allowed = counted(cause.unavailable, "pod")
        return f"No more old pods go, since the {allowed} that maxUnavailable allows is used up."
    limit = "is 0" if written == 0 else f"{written} of {cause.replicas} rounds down to 0"
    return f"No old pod goes until it is ready, since maxUnavailable {limit}."


def _rollout_of(ref: str, scene: Scene) -> _Rollout | None:
    controller = scene.controller(ref)
    if controller is None:
        return None
    old, new = controller.pods_by_revision(scene.world)
    limits = controller.rollout_limits()
    return _Rollout(controller.workload, limits, old, new) if old and limits else None


def _own_revision_only(target: EditTarget, rejections: list[Rejection]) -> list[Remedy]:
    """Have the rule that rejects the new pod pass over the pods of other revisions."""
    if not (target.workload and target.editable and target.owns_replica_sets):
        return []
    met = {type(each.evidence) for each in rejections}
    anti = target.spec.affinity.pod_anti_affinity if target.spec.affinity else None
    if AntiAffinityConflict in met and anti and target.release.affinity_match_label_keys:
        own_labels = target.workload.spec.template.metadata.labels
        terms: list[FieldPath] = [
            ("affinity", "podAntiAffinity", REQUIRED, index)
            for index, term in enumerate(anti.required)
            if matches(from_label_selector(term.label_selector), own_labels) and not term.match_label_keys
        ]
        return [_avoid_own_revision(target, terms)] if terms else []
    constraints: list[FieldPath] = [
        (CONSTRAINTS, index)
        for index, each in enumerate(target.spec.topology_spread_constraints)
        if each.when_unsatisfiable == "DoNotSchedule" and not each.match_label_keys
    ]
    return count_one_revision(target, constraints) if TooSkewed in met else []


def _avoid_own_revision(target: EditTarget, terms: list[FieldPath]) -> Remedy:
    summary = f"Add matchLabelKeys [{target.revision_label}] to the anti-affinity rule"
    costs = (
        "Old and new pods may share a node during a rollout.",
        "Pods that already run with the old rule still repel new ones: replacing those takes maxUnavailable 1.",
    )
    # The rollout that brings the rule must take the old pods down first.
    return Remedy(summary, harm=Harm.DOWNTIME, costs=costs, edits=match_own_revision(target, terms))
