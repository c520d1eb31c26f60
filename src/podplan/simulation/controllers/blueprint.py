"""From a workload's pod template to the pod that is really created, with what admission gave its live siblings."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from podplan.cluster.arrays import Memo
from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import ObjectStore
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Owner, Template
from podplan.objects import labels
from podplan.objects.admission import admit
from podplan.objects.affinity import Affinity
from podplan.objects.meta import Labels
from podplan.objects.pod import Container, PodSpec, PodTemplateSpec
from podplan.objects.policies import LimitRange, PriorityClass, RuntimeClass
from podplan.simulation.controllers.injected_resources import lasting_spec

# Controllers and the API server set these on each pod; they are not a webhook's doing.
_OWN_LABELS = frozenset(
    {labels.POD_TEMPLATE_HASH, labels.REVISION_HASH, labels.STATEFUL_POD_NAME, labels.POD_INDEX}
    | {labels.ROLLOUT_HASH, labels.ZONE, labels.REGION, labels.POD_TEMPLATE_GENERATION}
)


@dataclass(eq=False)
class Blueprint:
    namespace: str
    written: PodTemplateSpec
    owner: Owner
    # A live pod, and the template that it was made from. What differs between the two was injected.
    sibling: LivePod | None = None
    sibling_written: PodTemplateSpec | None = None
    # The sibling's spec, less what will not happen to a new pod. None if that is nothing.
    lasting: PodSpec | None = None
    _made: Memo = field(default_factory=Memo, repr=False)
    _latest: tuple[ObjectStore, Template] | None = field(default=None, init=False, repr=False)

    def revised(self, written: PodTemplateSpec, owner: Owner) -> "Blueprint":
        return Blueprint(self.namespace, written, owner, self.sibling, self.sibling_written, self.lasting)

    def learnt_from(self, sibling: LivePod, made_from: PodTemplateSpec | None, state: ClusterState) -> "Blueprint":
        lasting = lasting_spec(sibling, made_from.spec, state) if made_from else None
        return Blueprint(self.namespace, self.written, self.owner, sibling, made_from, lasting)

    @property
    def labels(self) -> Labels:
        if self.sibling is None or self.sibling_written is None:
            return self.written.metadata.labels
        known = _OWN_LABELS.union(self.sibling_written.metadata.labels)
        return {k: v for k, v in self.sibling.template.labels.items() if k not in known} | self.written.metadata.labels

    @property
    def annotations(self) -> Labels:
        return self.written.metadata.annotations

    @property
    def spec(self) -> PodSpec:
        """Before admission."""
        if self.sibling is None or self.sibling_written is None:
            return self.written.spec
        return _with_injected(self.written.spec, self.sibling_written.spec, self.lasting or self.sibling.template.spec)

    def template(self, state: ClusterState, pod_name: str = "") -> Template:
        """Raises Refused."""
        if self._latest and self._latest[0] is state.store:
            return self._latest[1]
        if any(volume.ephemeral for volume in self.written.spec.volumes):
            return self.customised(state, pod_name, {}, self.spec)
        template = self.once(state, None, lambda: self.customised(state, "", {}, self.spec))
        self._latest = (state.store, template)
        return template

    def once(self, state: ClusterState, which: Hashable, make: Callable[[], Template]) -> Template:
        """Make a template once for all the runs in which admission does the same to it."""
        epoch = state.store.epoch
        return self._made.once((which, epoch(LimitRange), epoch(PriorityClass), epoch(RuntimeClass)), make)

    def customised(self, state: ClusterState, pod_name: str, more_labels: Labels, spec: PodSpec) -> Template:
        """For controllers whose pods differ from each other. Raises Refused."""
        pod_labels = self.labels | more_labels
        like = self.sibling.template.spec if self.sibling else None
        same_class = like and spec.priority_class_name in ("", like.priority_class_name)
        if like and same_class and not state.inventory.knows(PriorityClass):
            spec = replace(spec, priority=like.priority, preemption_policy=like.preemption_policy)
        spec = admit(spec, pod_labels, self.namespace, state.inventory, state.release)
        return state.catalog.template(self.namespace, pod_labels, spec, self.owner, pod_name)


def _with_injected(written: PodSpec, old: PodSpec, live: PodSpec) -> PodSpec:
    keys = {each.key for each in written.tolerations}
    tolerations = tuple(each for each in live.tolerations if each not in old.tolerations and each.key not in keys)
    injected: dict[str, Any] = {
        "containers": _containers(written.containers, old.containers, live.containers),
        "init_containers": _containers(written.init_containers, old.init_containers, live.init_containers),
        "node_selector": {k: v for k, v in live.node_selector.items() if k not in old.node_selector}
        | written.node_selector,
        "tolerations": written.tolerations + tolerations,
    }
    named = {volume.name for volume in (*old.volumes, *written.volumes)}
    injected["volumes"] = written.volumes + tuple(
        volume for volume in live.volumes if volume.name not in named and not volume.persistent_volume_claim
    )
    for name in ("affinity", "topology_spread_constraints", "runtime_class_name", "resource_claims"):
        if not getattr(written, name) and not getattr(old, name) and getattr(live, name) != Affinity():
            injected[name] = getattr(live, name)
    if written.scheduler_name == old.scheduler_name:
        injected["scheduler_name"] = live.scheduler_name
    if written.runtime_class_name == old.runtime_class_name and live.overhead:
        injected["overhead"] = live.overhead
    return replace(written, **injected)


def _containers(
    written: tuple[Container, ...], old: tuple[Container, ...], live: tuple[Container, ...]
) -> tuple[Container, ...]:
    """Injected containers stay, and so do injected resources and images where the template has not changed them."""
    before = {each.name: each for each in old}
    running = {each.name: each for each in live}

    def kept(container: Container) -> Container:
        was, now = before.get(container.name), running.get(container.name)
        if was is None or now is None:
            return container
        resources = now.resources if container.resources == was.resources else container.resources
        image = now.image if container.image == was.image else container.image
        return replace(container, resources=resources, image=image)

    names = {*before, *(each.name for each in written)}
    return (*map(kept, written), *(each for each in live if each.name not in names))
