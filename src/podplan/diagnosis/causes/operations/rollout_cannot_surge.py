"""A rollout's new pod waits for an old pod, which waits for it."""

from msgspec.structs import replace

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import POD_SPEC, editable, live_pods
from podplan.diagnosis.remedies.nodes import spare_nodes
from podplan.diagnosis.remedies.rollouts import (
    AvoidOwnRevision,
    CountOwnRevision,
    replace_in_place,
    rolling_update_path,
)
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import counted, named
from podplan.diagnosis.wording.rejections import detail, gist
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

    def describe(self) -> str:
        old = named(self.old_pod)
        if self.rejection is None:
            opening = (
                f"The new pod cannot start: {old} has the ReadWriteOnce claim {self.claim} attached to {self.node}."
            )
            return f"{opening} {_old_pods_stay(self)} It works only when the new pod happens to land on {self.node}."
        why = f"{gist(self.rejection)} on {self.node}: {detail(self.rejection)}"
        if isinstance(self.rejection.evidence, AntiAffinityConflict):
            why = f"required anti-affinity with {named('Pod/' + self.rejection.evidence.other)} on {self.node}"
        return f"The new pod fits only once an old pod is gone ({why}). {_old_pods_stay(self)}"


class Recreate(Remedy, frozen=True):
    harm = Harm.DOWNTIME

    def describe(self) -> str:
        return "Use the Recreate strategy"

    def costs(self) -> list[str]:
        return ["Each rollout stops all pods before it starts any."]


def detect_pending_surge(symptom: PodsPending, scene: Scene) -> list[Link]:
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


def detect_old_volume(ref: str, scene: Scene) -> list[Link]:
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
    return Link(cause, location_in(workload, *rolling_update_path(workload), "maxUnavailable"), remedies)


def _recreate(workload: Workload, scene: Scene) -> list[Remedy]:
    if not (isinstance(workload, Deployment) and editable(workload.ref, scene)):
        return []
    edits = (
        Edit(workload.ref, ("spec", "strategy", "type"), "Recreate"),
        Edit(workload.ref, rolling_update_path(workload)),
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


def _old_pods_stay(cause: RolloutCannotSurge) -> str:
    written = "25% (the default)" if cause.max_unavailable is None else cause.max_unavailable
    if cause.unavailable:
        return (
            f"No more old pods go, since the {counted(cause.unavailable, 'pod')} that maxUnavailable allows is used up."
        )
    limit = "is 0" if written == 0 else f"{written} of {cause.replicas} rounds down to 0"
    return f"No old pod goes until it is ready, since maxUnavailable {limit}."
