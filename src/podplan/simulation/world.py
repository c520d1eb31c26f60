"""One run's cluster. Every change goes through here, so that each component hears of it."""

from collections.abc import Collection, Hashable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from podplan.cluster.choices import Choices
from podplan.cluster.cloning import clone_node_objects
from podplan.cluster.live_pod import LivePod, pod_equivalence_key
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.volumes import prepare_claims
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.meta import KubeObject, Labels
from podplan.objects.node import Node
from podplan.simulation.engine.actor import Actor
from podplan.simulation.engine.availability import Availability
from podplan.simulation.engine.clock import Clock, Lane, Task
from podplan.simulation.engine.start import Start
from podplan.simulation.kubernetes.admission import Admission
from podplan.simulation.kubernetes.eviction import EvictionApi
from podplan.simulation.kubernetes.kubelet import Kubelet
from podplan.simulation.kubernetes.node_lifecycle import NodeLifecycle
from podplan.simulation.kubernetes.scheduling_queue import SchedulingQueue
from podplan.simulation.symptoms import Symptom

if TYPE_CHECKING:
    from podplan.simulation.addons.cluster_autoscaler.loop import AutoscalerLoop

_watches_time = attrgetter("watches_time")


class Event(Struct, gc=False):
    # Seconds since the start.
    at: float
    event: str
    subject: str
    node: str = ""
    facts: dict[str, Any] | None = None


class World:
    def __init__(self, start: Start, choices: Choices) -> None:
        self.start = start
        self.choices = choices
        self.state = start.state.fork()
        self.owners = start.owners.fork()
        self.timing = start.facts.timing
        self.clock = Clock(start.now, choices, self.task_equivalence_key)
        self.dead = set(start.dead)
        self.actors: list[Actor] = []
        # Those that are done, and need hear of nothing more.
        self.retired: list[Actor] = []
        # The autoscaler and its cloud, if the cluster has node groups. It is one of the actors too.
        self.scaling: AutoscalerLoop | None = None
        self.timeline: list[Event] = []
        # What went wrong in passing. What shows in the end state is found by `judging`.
        self.symptoms: list[Symptom] = []
        self.changed_pods: dict[int, None] = {}
        self.changed_nodes: dict[str, None] = {}
        # What the run has leant on, for the result's caveats.
        self.kinds_read: set[type[KubeObject]] = set()
        self.assumptions: dict[Assumption, None] = {}
        self.unknowns: dict[Unknown, None] = {}
        # The state just before each watched pod was placed, by pod id. Diagnosis sets these in a replay.
        self.watched: Collection[int] = ()
        self.decisions: dict[int, ClusterState] = {}
        # The controllers that wait for some pod to start or stop.
        self.waiting: set[str] = set()
        self._woken: set[str] = set()
        self._alarms: set[tuple[float, str]] = set()
        self.availability = Availability(self)
        self.evictions = EvictionApi(self)
        self.admission = Admission(self)
        self.kubelet = Kubelet(self)
        self.lifecycle = NodeLifecycle(self)
        self.queue = SchedulingQueue(self)

    @property
    def elapsed(self) -> float:
        return self.clock.elapsed

    def resume(self) -> None:
        """Carry on with what was under way when the cluster was read."""
        self.kubelet.resume()
        self.queue.resume()
        for ref in self.owners.unsettled:
            self.wake(ref)

    def record(self, event: str, subject: str, node: str = "", **facts: Any) -> None:
        self.timeline.append(Event(self.clock.elapsed, event, subject, node, facts or None))

    def timing_matters(self) -> bool:
        """Whether anything could still turn on which pod starts or stops first."""
        busy = self.waiting or self.queue.unschedulable or self.lifecycle.busy or self.clock.polling
        return bool(busy) or any(map(_watches_time, self.actors))

    def retire(self, actor: Actor) -> None:
        self.actors = [each for each in self.actors if each is not actor]
        self.retired.append(actor)

    def wake(self, ref: str) -> None:
        if ref not in self._woken:
            self._woken.add(ref)
            self.clock.soon(Lane.CONTROLLER, self._sync, ref)

    def wake_after(self, delay: float, ref: str) -> None:
        alarm = (round(self.clock.now + delay, 3), ref)
        if alarm not in self._alarms:
            self._alarms.add(alarm)
            self.clock.after(delay, Lane.CONTROLLER, self.wake, ref)

    def create_pod(self, name: str, template: Template, annotations: Labels, node: str = "") -> LivePod:
        """The caller has passed `admission`. A pod that names its node goes straight to the kubelet."""
        if template.pvc_names:
            prepare_claims(template, self.state, self.choices)
        pod = self.state.add_pod(LivePod(name, template, annotations, self.clock.now))
        if not pod.owner:
            self.owners.bare[pod.ref] = pod.id
        self.record("Created", pod.ref)
        self.announce_pod(None, pod)
        if node:
            self.kubelet.admit_unscheduled(pod, node)
        else:
            self.queue.add(pod)
        return pod

    def update_pod(self, old: LivePod, new: LivePod) -> None:
        self.state.update_pod(new)
        self.announce_pod(old, new)

    def delete_pod(self, pod: LivePod, event: str = "Deleted", grace: float | None = None, **facts: Any) -> None:
        """A placed pod holds its room until its kubelet has stopped it."""
        if pod.terminating:
            return
        self.record(event, pod.ref, pod.node, **facts)
        if pod.node not in self.state.nodes.row_of:
            self.state.remove_pod(pod)
            self.announce_pod(pod, None)
            return
        leaving = replace(pod, terminating=True, terminating_since=self.clock.now)
        self.update_pod(pod, leaving)
        self.kubelet.stop(leaving, grace)

    def remove_pod(self, pod: LivePod) -> None:
        """The object goes, whatever its kubelet says."""
        self.record("Gone", pod.ref, pod.node)
        self.state.remove_pod(pod)
        self.announce_pod(pod, None)

    def add_nodes(self, nodes: Sequence[Node]) -> None:
        self.state.add_nodes(nodes)
        for node in nodes:
            self.record("NodeAdded", node.ref, node.name, zone=node.zone)
            self.announce_node(None, node)

    def register_nodes(self, nodes: Sequence[Node], like: str) -> None:
        """Add nodes, each with the drivers of the node that they are `like`."""
        if objects := [obj for node in nodes for obj in clone_node_objects(like, node.name, self.state)]:
            self.change_objects(objects)
        self.add_nodes(nodes)

    def update_nodes(self, nodes: Sequence[Node]) -> None:
        before = self.state.nodes
        self.state.update_nodes(nodes)
        for node in nodes:
            self.announce_node(before[node.name], node)

    def remove_nodes(self, names: Sequence[str], pods_linger: float = 0.0) -> None:
        """The pods that are still on them are collected `pods_linger` seconds later."""
        before = self.state.nodes
        self.state.remove_nodes(names)
        for name in names:
            self.record("NodeRemoved", before[name].ref, name)
            self.announce_node(before[name], None)
            self.clock.after(pods_linger, Lane.CONTROLLER, self._collect_pods, name)

    def change_objects(self, added: Sequence[KubeObject] = (), removed: Sequence[KubeObject] = ()) -> None:
        """For kinds other than nodes, pods and workloads."""
        self.state.store = self.state.store.changed(added, removed)
        self.admission.forget()
        self.queue.retry_all()
        self.clock.stir()

    def task_equivalence_key(self, task: Task) -> Hashable:
        function, argument = task
        if isinstance(argument, int):
            pod = self.state.pods[argument]
            argument = pod and (pod_equivalence_key(pod), pod.node)
        return function.__qualname__, argument

    def _sync(self, ref: str) -> None:
        self._woken.discard(ref)
        if controller := self.owners.get(ref):
            controller.sync(self)

    def _collect_pods(self, node: str) -> None:
        for pod in self.state.pods_on(node) if node not in self.state.nodes.row_of else ():
            self.remove_pod(pod)

    def announce_pod(self, old: LivePod | None, new: LivePod | None) -> None:
        pod = new or old
        assert pod is not None
        self.changed_pods[pod.id] = None
        self.availability.pod_changed(pod, old, new)
        if old is None or new is None:
            self.admission.pod_counted(pod, 1 if new else -1)
        if old is not None:
            if self.queue.unschedulable:
                self.queue.pod_changed(old, new)
            if controller := self.owners.get(pod.template.owner.ref):
                controller.pod_changed(self, old, new)
        for actor in self.actors:
            actor.pod_changed(old, new)
        self.clock.stir()

    def announce_node(self, old: Node | None, new: Node | None) -> None:
        node = new or old
        assert node is not None
        self.changed_nodes[node.name] = None
        self.lifecycle.node_changed(old, new)
        self.queue.node_changed(old, new)
        for ref in self.owners.daemon_sets:
            if controller := self.owners.get(ref):
                controller.node_changed(self, old, new)
        for actor in self.actors:
            actor.node_changed(old, new)
        self.clock.stir()
