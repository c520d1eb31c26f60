"""Follows a workload that is short of ready pods to what each of them waits for."""

from typing import ClassVar

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes import placement
from podplan.diagnosis.causes.operations.owners import POD_SPEC, editable, place_in_pod_spec
from podplan.diagnosis.causes.operations.refusals import refusals_of, why_refused_by
from podplan.diagnosis.causes.operations.replicas import selector_value
from podplan.diagnosis.causes.operations.rollouts import explains_pending, waits_for_old_volume
from podplan.diagnosis.causes.operations.terminating import why_still_there
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.affinity import REQUIRED
from podplan.objects.edits import Edit
from podplan.simulation.symptoms import PodsPending, PodsUncreated, PodsUnstarted, RolloutStuck

# The pods of a StatefulSet or DaemonSet all differ, and a few of them tell the story.
_MOST_FOLLOWED = 5


class VolumeAttachedElsewhere(Cause, frozen=True):
    id: ClassVar[str] = "volume-attached-elsewhere"

    pod: str
    node: str
    claim: str
    holder: str
    holder_node: str


class ShareNode(Remedy, frozen=True):
    harm: ClassVar[int] = 2

    workload: str


class UseOwnOrSharedVolume(Remedy, frozen=True):
    claim: str


def why_unready(pod: LivePod, scene: Scene) -> list[Link]:
    """Empty if the fault lies inside the pod."""
    if pod.terminating or pod.node in scene.world.dead:
        return why_still_there(pod, scene)
    ref = scene.workload_of(pod)
    if not pod.node:
        return explains_pending(PodsPending((pod.id,), subject=ref), scene) or placement.why_pending(pod, scene)
    return waits_for_old_volume(ref, scene) or _volume_elsewhere(pod, scene)


def why_stuck(symptom: RolloutStuck, scene: Scene) -> list[Link]:
    pods = scene.world.owners.pods_of(symptom.subject, scene.state)
    # A Deployment's rolling update does not wait for its terminating pods.
    workload = scene.workload(symptom.subject)
    rolls_past = workload and workload.kind == "Deployment" and workload.spec.strategy.type != "Recreate"
    down = [pod for pod in pods if (not rolls_past if pod.terminating else not pod.ready)]
    alike = {(pod.template, bool(pod.node), pod.terminating): pod for pod in reversed(down)}
    links = [link for pod in list(alike.values())[:_MOST_FOLLOWED] for link in why_unready(pod, scene)]
    return refusals_of(symptom.subject, scene) + links


def why_uncreated(symptom: PodsUncreated, scene: Scene) -> list[Link]:
    if symptom.refusal:
        return refusals_of(symptom.subject, scene) or why_refused_by(symptom.refusal, symptom.subject, None, 1, scene)
    return [] if symptom.waits_for is None else why_unready(scene.pod(symptom.waits_for), scene)


def why_unstarted(symptom: PodsUnstarted, scene: Scene) -> list[Link]:
    return why_unready(scene.pod(symptom.pod_ids[0]), scene)


def _volume_elsewhere(pod: LivePod, scene: Scene) -> list[Link]:
    held = attached_elsewhere(pod, scene.state, scene.world.dead, scene.world.clock.now)
    if held is None:
        return []
    ref, holder = scene.workload_of(pod), held.holder
    remedies: list[Remedy] = [UseOwnOrSharedVolume(held.claim)]
    workload, other = editable(ref, scene), scene.workload(scene.workload_of(holder))
    if workload and other:
        affinity = workload.spec.template.spec.affinity
        index = len(affinity.pod_affinity.required) if affinity and affinity.pod_affinity else 0
        term = {"labelSelector": selector_value(other), "topologyKey": labels.HOSTNAME}
        remedies.append(
            ShareNode(other.ref, edits=(Edit(ref, (*POD_SPEC, "affinity", "podAffinity", REQUIRED, index), term),))
        )
    cause = VolumeAttachedElsewhere(pod.ref, pod.node, held.claim, holder.ref, holder.node, subject=ref)
    return [Link(cause, place_in_pod_spec(pod, scene, "volumes"), remedies, why_still_there(holder, scene))]
