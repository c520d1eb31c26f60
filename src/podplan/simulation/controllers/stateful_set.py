"""A StatefulSet keeps one pod for each ordinal. A name is reused only once its pod is gone, and keeps its claims.

Upstream: pkg/controller/statefulset/stateful_set_control.go.
"""

import re

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.volumes import create_claim
from podplan.objects import labels
from podplan.objects.caveats import Unknown
from podplan.objects.meta import Kinds
from podplan.objects.pod import ClaimSource, Volume
from podplan.objects.refs import make_ref
from podplan.objects.storage import ClaimSpec, PersistentVolumeClaim
from podplan.objects.workloads import StatefulSet, Workload, scaled
from podplan.simulation.controllers.base import ControllerContext, OwnerTree
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.history import HistoryController, revision_of
from podplan.simulation.symptoms import CreationRefusal


class StatefulSetController(HistoryController):
    starts_pods_in_order = True

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        self.revision = workload.status.update_revision or self.revision
        # What the ordinals below the partition are made from. No blueprint if the input lacks that revision.
        self.held_back: tuple[Blueprint | None, str] = (blueprint, workload.status.current_revision or self.revision)
        # The revision of a pod that names none.
        self._first_revision = self.revision

    def learn(self, pods: list[LivePod], state: ClusterState, now: float) -> None:
        super().learn(pods, state, now)
        blueprint: Blueprint | None = self.blueprint
        if (current := self.held_back[1]) != self.revision:
            template = self.template_of(current, state)
            blueprint = self.blueprint.revised(template, self.blueprint.owner) if template else None
            if blueprint and (sibling := next((pod for pod in pods if revision_of(pod) == current), None)):
                blueprint = blueprint.learnt_from(sibling, template, state)
        self.held_back = (blueprint, current)

    def adopts(self, pod: LivePod) -> bool:
        stem, _, ordinal = pod.name.rpartition("-")
        return stem == self.workload.name and ordinal.isdecimal() and self.selects(pod)

    @classmethod
    def kinds_behind(cls, pod: Template) -> Kinds:
        return {PersistentVolumeClaim, StatefulSet} if pod.pvc_names else set()

    def has_pending_work(self, state: ClusterState, owners: OwnerTree) -> bool:
        return not all(map(self._is_current, state.pods_of(self.ref))) or super().has_pending_work(state, owners)

    def immutable_change(self, new: Workload, *, new_template: bool) -> str | None:
        if new.spec.pod_management_policy != self.workload.spec.pod_management_policy:
            return "a StatefulSet's podManagementPolicy"
        return "a StatefulSet's volumeClaimTemplates" if _claims(new) != _claims(self.workload) else None

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        state, wanted, due = world.state, self.ordinals(world.state), self._due(world.state)
        super().update(world, workload, new_template=new_template)
        if new_template:
            return
        pods = self.by_ordinal(state)
        if any(each in pods and each not in due and not self._is_current(pods[each]) for each in self._due(state)):
            # A lower partition, or the end of OnDelete, starts the update that was held back.
            self.generation += 1
        elif wanted != self.ordinals(state) and (self._scale_in_waits(world, pods) or self._top_holds_up(world, pods)):
            self.generation, self.rolled_out = self.generation + 1, self.rolled_out + 1

    def new_revision(self) -> str:
        return f"{self.workload.name}-new{self.generation}"

    def pod_changed(self, world: ControllerContext, old: LivePod, new: LivePod | None) -> None:
        if new is None or new.terminating or (self.ref in world.waiting and old.ready != new.ready):
            world.wake(self.ref)

    def sync(self, world: ControllerContext) -> None:
        world.waiting.add(self.ref)
        ordered = self.workload.spec.pod_management_policy != "Parallel"
        pods, wanted = self.by_ordinal(world.state), self.ordinals(world.state)
        if self._clears_old_pods(world, pods):
            return
        for ordinal in wanted:
            if ordinal not in pods:
                # A pod that cannot be created ends the sync, also in a Parallel set.
                if (created := self._create_pod(world, ordinal)) is None:
                    return
                pods[ordinal] = created
            if ordered and not self.is_available(pods.get(ordinal), world):
                return
        if self._scale_in_waits(world, pods):
            return
        for ordinal in sorted(pods.keys() - set(wanted), reverse=True):
            world.delete_pod(pods[ordinal])
            if ordered:
                return
        staying = (each in pods and not pods[each].terminating for each in wanted)
        if not self._replace_outdated(world, pods) and all(staying):
            world.waiting.discard(self.ref)

    def uncreated(self, state: ClusterState) -> int:
        pods = self.by_ordinal(state)
        return sum(ordinal not in pods or pods[ordinal].terminating for ordinal in self.ordinals(state))

    def rollout(self, world: ControllerContext) -> tuple[int, int] | None:
        pods, due = self.by_ordinal(world.state), self._due(world.state)
        if self._scale_in_waits(world, pods):
            return sum(self.is_available(pods.get(each), world) for each in self.ordinals(world.state)), self.replicas
        if self._top_holds_up(world, pods):
            return len(pods), self.replicas
        if not self.updating and all(self._is_current(pods[each]) for each in due if each in pods):
            return None
        done = sum(self.is_available(pods.get(each), world) and self._is_current(pods[each]) for each in due)
        return (done, len(due)) if done < len(due) else None

    def ordinals(self, state: ClusterState) -> range:
        numbering = self.workload.spec.ordinals if state.release.stateful_set_ordinals else None
        first = numbering.start if numbering else 0
        return range(first, first + self.replicas)

    def by_ordinal(self, state: ClusterState) -> dict[int, LivePod]:
        numbered = ((re.search(r"-([0-9]{1,9})$", pod.name), pod) for pod in state.pods_of(self.ref))
        return {int(match[1]): pod for match, pod in numbered if match}

    def pod_template(self, state: ClusterState, ordinal: int) -> Template:
        """Creates the pod's claims in `state` if they are missing. Raises Refused."""
        workload, name = self.workload, f"{self.workload.name}-{ordinal}"
        blueprint, revision = self._source_of(ordinal, state)
        blueprint = blueprint or self.blueprint
        own = {labels.STATEFUL_POD_NAME: name} | ({labels.REVISION_HASH: revision} if revision else {})
        if state.release.stateful_set_pod_index:
            own[labels.POD_INDEX] = str(ordinal)
        volumes = {}
        for each in workload.spec.volume_claim_templates:
            claim = f"{each.metadata.name}-{name}"
            create_claim(claim, workload.namespace, each, state)
            volumes[each.metadata.name] = Volume(name=each.metadata.name, persistent_volume_claim=ClaimSource(claim))
        spec = blueprint.spec
        others = (volume for volume in spec.volumes if volume.name not in volumes)
        return blueprint.customised(state, name, own, replace(spec, volumes=(*volumes.values(), *others)))

    def leaves_outdated(self, pod: LivePod, state: ClusterState) -> bool:
        spec = self.workload.spec
        waits = spec.update_strategy.type == "OnDelete" or (
            spec.pod_management_policy != "Parallel" and spec.update_strategy.type != "Recreate"
        )
        if not waits or self._is_current(pod):
            return False
        ordinal = self._ordinal_of(pod, state)
        return ordinal in self.ordinals(state) and self._source_of(ordinal, state)[1] == self.revision

    def successor(self, pod: LivePod, state: ClusterState) -> Template:
        return self.pod_template(state, self._ordinal_of(pod, state))

    def _ordinal_of(self, pod: LivePod, state: ClusterState) -> int:
        return next((ordinal for ordinal, each in self.by_ordinal(state).items() if each.id == pod.id), -1)

    def _create_pod(self, world: ControllerContext, ordinal: int) -> LivePod | None:
        name = f"{self.workload.name}-{ordinal}"
        holder = world.owners.bare.get(make_ref("Pod", self.workload.namespace, name))
        if holder is not None and world.state.pods[holder]:
            self.refused(world, CreationRefusal("admission", f"a pod named {name} exists, and is not its own"))
            return None
        blueprint, _ = self._source_of(ordinal, world.state)
        if blueprint is None:
            summary = "A pod below a partition returns from an earlier revision, which the input lacks."
            remedy = "Add the output of: kubectl get controllerrevisions -A -o yaml"
            world.note_unknown(Unknown(summary, (self.ref,), remedy, id="kind-not-listed"))
        return self.create(world, name, lambda: self.pod_template(world.state, ordinal), blueprint or self.blueprint)

    def _source_of(self, ordinal: int, state: ClusterState) -> tuple[Blueprint | None, str]:
        """The blueprint and the revision that a new pod of this ordinal has."""
        strategy = self.workload.spec.update_strategy
        held = strategy.type != "OnDelete" and ordinal < self.ordinals(state).start + strategy.rolling_update.partition
        return self.held_back if held else (self.blueprint, self.revision)

    def _scale_in_waits(self, world: ControllerContext, pods: dict[int, LivePod]) -> bool:
        """In order, the top pod goes only if all that stay are available, and it is ready or the first that is not."""
        surplus = self._surplus_in_order(world.state, pods)
        if not surplus or surplus[-1].terminating:
            return False
        if not all(self.is_available(pods.get(each), world) for each in self.ordinals(world.state)):
            return True
        return not surplus[-1].ready and not all(pod.ready for pod in surplus[:-1])

    def _top_holds_up(self, world: ControllerContext, pods: dict[int, LivePod]) -> bool:
        """Whether pods have yet to be deleted behind one that is stopping, or whose node is down."""
        surplus = self._surplus_in_order(world.state, pods)
        lingers = bool(surplus) and (surplus[-1].terminating or surplus[-1].node in world.dead)
        return lingers and not all(pod.terminating for pod in surplus[:-1])

    def _surplus_in_order(self, state: ClusterState, pods: dict[int, LivePod]) -> list[LivePod]:
        """The pods that a scale-in deletes one by one, from the end. A Parallel set deletes them all at once."""
        if self.workload.spec.pod_management_policy == "Parallel":
            return []
        wanted = self.ordinals(state)
        return [pods[each] for each in sorted(pods) if each not in wanted]

    def _due(self, state: ClusterState) -> range:
        """The ordinals that an update replaces by itself."""
        strategy = self.workload.spec.update_strategy
        return self.ordinals(state)[strategy.rolling_update.partition :] if strategy.type != "OnDelete" else range(0)

    def _is_current(self, pod: LivePod) -> bool:
        return (revision_of(pod) or self._first_revision) == self.revision

    def _replace_outdated(self, world: ControllerContext, pods: dict[int, LivePod]) -> bool:
        """From the top ordinal down. False if none is left to replace."""
        due = self._due(world.state)
        if all(self._is_current(pods[each]) for each in due if each in pods):
            return False
        if world.state.release.stateful_set_max_unavailable:
            self._replace_within_budget(world, pods)
            return True
        for pod in map(pods.get, reversed(due)):
            if pod and not self._is_current(pod):
                world.delete_pod(pod)
                break
            if not self.is_available(pod, world):
                break
        return True

    def _replace_within_budget(self, world: ControllerContext, pods: dict[int, LivePod]) -> None:
        """Unavailable pods of any ordinal use up `maxUnavailable`, also those below the partition."""
        state, most = world.state, self.workload.spec.update_strategy.rolling_update.max_unavailable
        unavailable = {each for each in self.ordinals(state) if not self.is_available(pods.get(each), world)}
        room = max(1, scaled(most or 1, self.replicas, round_up=False)) - len(unavailable)
        due = (each for each in reversed(self._due(state)) if each in pods)
        for ordinal in [each for each in due if not (pods[each].terminating or self._is_current(pods[each]))]:
            if ordinal in unavailable and state.release.stateful_set_replaces_unavailable_first:
                world.delete_pod(pods[ordinal])
            elif room > 0:
                world.delete_pod(pods[ordinal])
                room -= 1

    def _clears_old_pods(self, world: ControllerContext, pods: dict[int, LivePod]) -> bool:
        """Under Recreate no pod is made until all outdated ones are gone. False if none is left to wait for."""
        if self.workload.spec.update_strategy.type != "Recreate":
            return False
        outdated = [pod for pod in pods.values() if not self._is_current(pod)]
        for pod in outdated:
            world.delete_pod(pod)
        return bool(outdated)


def _claims(workload: Workload) -> list[tuple[str, ClaimSpec]]:
    return [(claim.metadata.name, claim.spec) for claim in workload.spec.volume_claim_templates]
