"""A rollout whose new pod waits for an old pod, which waits for it."""

from typing import ClassVar

from msgspec.structs import replace

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.operations.owners import POD_SPEC, editable, live_pods, place_in
from podplan.diagnosis.causes.operations.spare_nodes import spare_nodes
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.affinity import REQUIRED
from podplan.objects.edits import Edit
from podplan.objects.meta import IntOrPercent
from podplan.objects.selectors import from_label_selector, matches
from podplan.objects.workloads import DaemonSet, Deployment, Workload
from podplan.scheduler.evidence import AntiAffinityConflict, Rejection, TooSkewed
from podplan.simulation.controllers.daemon_set import DaemonSetController
from podplan.simulation.controllers.deployment import DeploymentController, surge_and_unavailable
from podplan.simulation.symptoms import PodsPending

# Whether all the new pods would fit is tried for this many at most.
_MOST_TRIED = 200


class RolloutCannotSurge(Cause, frozen=True):
    id: ClassVar[str] = "rollout-cannot-surge"

    replicas: int
    # As written, or None for the default; and the number of pods that it comes to.
    max_unavailable: IntOrPercent | None
    unavailable: int
    old_pod: str
    node: str
    # Why the old pod's node refuses the new pod. Without one, the old pod holds `claim` attached to that node.
    rejection: Rejection | None
    claim: str = ""


class ReplaceInPlace(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    replicas: int


class ReplaceOnlyPod(ReplaceInPlace, frozen=True):
    harm: ClassVar[int] = 2


class Recreate(Remedy, frozen=True):
    harm: ClassVar[int] = 2


class CountOwnRevision(Remedy, frozen=True):
    harm: ClassVar[int] = 1


class AvoidOwnRevision(Remedy, frozen=True):
    # Pods that run with the old rule still repel new ones, so the rollout that brings it must take them down first.
    harm: ClassVar[int] = 2


def explains_pending(symptom: PodsPending, scene: Scene) -> list[Link]:
    """rollout-cannot-surge, if these are the surge pods of a rollout and would fit once its old pods were gone."""
    old, new = _revisions(symptom.subject, scene)
    waiting = [pod for pod in new if pod.id in symptom.pod_ids and not pod.node]
    workload = scene.workload(symptom.subject)
    if not (workload and old and waiting):
        return []
    pod, emptied = waiting[0], scene.state.without(old)
    profile = scene.world.start.setup.profile_for(pod.template)
    fits = profile.feasible(pod.template, emptied)
    if not fits.any():
        return []
    # With pods allowed to be down, it is a deadlock only if there is room for the whole new revision.
    missing = workload.replicas - sum(bool(each.node) for each in new)
    if _unavailable(workload) and not _all_fit(pod, missing, emptied, scene):
        return []
    row_of = emptied.nodes.row_of
    holder = next((each for each in old if each.node in row_of and fits[row_of[each.node]]), old[0])
    node = holder.node if holder.node in row_of and fits[row_of[holder.node]] else list(row_of)[int(fits.argmax())]
    rejections = [each for each in scene.assess(pod).rejections.get(node, ()) if each.evidence]
    if not rejections:
        return []
    remedies = [
        *replace_in_place(workload, scene),
        *_own_revision_only(workload, rejections, scene),
        *(spare_nodes([node], scene) if isinstance(workload, Deployment) else ()),
        *_recreate(workload, scene),
    ]
    return [_link(workload, holder, node, rejections[0], "", remedies)]


def waits_for_old_volume(ref: str, scene: Scene) -> list[Link]:
    """rollout-cannot-surge, if a new pod is placed but an old one has its volume attached to another node."""
    old, new = _revisions(ref, scene)
    workload, world = scene.workload(ref), scene.world
    for pod in new if old else ():
        held = attached_elsewhere(pod, scene.state, world.dead, world.clock.now)
        if workload and held and held.holder in old:
            remedies = [*_recreate(workload, scene), *replace_in_place(workload, scene)]
            return [_link(workload, held.holder, held.holder.node, None, held.claim, remedies)]
    return []


def is_surging(ref: str, scene: Scene) -> bool:
    return bool(_revisions(ref, scene)[0])


def replace_in_place(workload: Workload, scene: Scene) -> list[Remedy]:
    already = isinstance(workload, Deployment) and surge_and_unavailable(workload) == (0, 1)
    if already or not editable(workload.ref, scene):
        return []
    path = _rolling_update(workload)
    edits = (Edit(workload.ref, (*path, "maxUnavailable"), 1), Edit(workload.ref, (*path, "maxSurge"), 0))
    replicas = scene.world.owners.controllers[workload.ref].replicas
    return [(ReplaceInPlace if replicas > 1 else ReplaceOnlyPod)(replicas, edits=edits)]


def _revisions(ref: str, scene: Scene) -> tuple[list[LivePod], list[LivePod]]:
    """The old pods that hold a node, and the new pods. Both are empty unless a rolling update is under way."""
    controller, pods = scene.world.owners.controllers.get(ref), live_pods(ref, scene)
    if isinstance(controller, DeploymentController) and controller.rollout(scene.world):
        new = {pod.id: pod for pod in pods if pod.owner == controller.newest}
    elif isinstance(controller, DaemonSetController) and controller.rolling:
        if controller.workload.spec.update_strategy.rolling_update.max_surge in (None, 0, "0%"):
            return [], []
        new = {pod.id: pod for pod in pods if pod.template.labels.get(labels.REVISION_HASH) == controller.revision}
    else:
        return [], []
    return [pod for pod in pods if pod.node and pod.id not in new], list(new.values())


def _unavailable(workload: Workload) -> int:
    return surge_and_unavailable(workload)[1] if isinstance(workload, Deployment) else 0


def _all_fit(pod: LivePod, count: int, state: ClusterState, scene: Scene) -> bool:
    """Fills `state` with copies of the pod."""
    profile = scene.world.start.setup.profile_for(pod.template)
    for _ in range(min(count, _MOST_TRIED)):
        fits = profile.feasible(pod.template, state)
        if not fits.any():
            return False
        profile.assume(replace(pod, id=-1), int(fits.argmax()), state)
    return True


def _link(
    workload: Workload, holder: LivePod, node: str, rejection: Rejection | None, claim: str, remedies: list[Remedy]
) -> Link:
    written = 0 if isinstance(workload, DaemonSet) else workload.spec.strategy.rolling_update.max_unavailable
    cause = RolloutCannotSurge(
        workload.replicas, written, _unavailable(workload), holder.ref, node, rejection, claim, subject=workload.ref
    )
    return Link(cause, place_in(workload, *_rolling_update(workload), "maxUnavailable"), remedies)


def _rolling_update(workload: Workload) -> tuple[str, ...]:
    return "spec", "updateStrategy" if isinstance(workload, DaemonSet) else "strategy", "rollingUpdate"


def _recreate(workload: Workload, scene: Scene) -> list[Remedy]:
    if not (isinstance(workload, Deployment) and editable(workload.ref, scene)):
        return []
    edits = (
        Edit(workload.ref, ("spec", "strategy", "type"), "Recreate"),
        Edit(workload.ref, _rolling_update(workload)),
    )
    return [Recreate(edits=edits)]


def _own_revision_only(workload: Workload, rejections: list[Rejection], scene: Scene) -> list[Remedy]:
    if not (isinstance(workload, Deployment) and editable(workload.ref, scene)):
        return []
    template, release = workload.spec.template, scene.state.release
    met = {type(each.evidence) for each in rejections}
    paths: list[tuple[str | int, ...]] = []
    anti = template.spec.affinity.pod_anti_affinity if template.spec.affinity else None
    if AntiAffinityConflict in met and anti and release.affinity_match_label_keys:
        for index, term in enumerate(anti.required):
            if (
                matches(from_label_selector(term.label_selector), template.metadata.labels)
                and not term.match_label_keys
            ):
                paths.append(("affinity", "podAntiAffinity", REQUIRED, index))
    elif TooSkewed in met and release.spread_match_label_keys:
        for index, each in enumerate(template.spec.topology_spread_constraints):
            if each.when_unsatisfiable == "DoNotSchedule" and not each.match_label_keys:
                paths.append(("topologySpreadConstraints", index))
    edits = (Edit(workload.ref, (*POD_SPEC, *path, "matchLabelKeys"), [labels.POD_TEMPLATE_HASH]) for path in paths)
    if not paths:
        return []
    return [(AvoidOwnRevision if paths[0][0] == "affinity" else CountOwnRevision)(edits=tuple(edits))]
