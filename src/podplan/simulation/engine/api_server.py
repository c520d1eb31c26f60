"""One run's pods and nodes. Every change goes through here, so that each component hears of it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

from msgspec.structs import replace

from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod, pod_equivalence_key
from podplan.cluster.template import Template
from podplan.objects.admission_policies import ValidatingAdmissionPolicyBinding
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.custom import CustomResource
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.objects.pod import Pod
from podplan.simulation.clock import Clock, Lane, Task
from podplan.simulation.engine.availability import Availability
from podplan.simulation.engine.start import Start
from podplan.simulation.events import Event, EventName
from podplan.simulation.symptoms import ApplyRefused, Symptom


class ApiServer(ABC):
    """All that Kubernetes' own components need of a run. `World` adds the components, and says who hears of what."""

    def __init__(self, start: Start, choices: Choices) -> None:
        self.start = start
        self.choices = choices
        self.state = start.state.fork()
        self.owners = start.owners.fork()
        self.timing = start.facts.timing
        self.clock = Clock(
            start.now, choices, self.task_equivalence_key, self._is_for_others if choices.starved else None
        )
        # The nodes whose kubelets do not answer.
        self.dead = set(start.dead)
        self.timeline: list[Event] = []
        self.availability = Availability(start, self.owners, self.clock, self.timeline)
        # What went wrong in passing. What shows in the end state is found by `judging`.
        self.symptoms: list[Symptom] = []
        # The manifests of the bare pods that were applied, and the ConfigMaps and Secrets by ref.
        self.pod_manifests: dict[Template, Pod] = {}
        self.configuration: dict[str, CustomResource] = {}
        # What the run has leant on, for the result's caveats.
        self.kinds_read: Kinds = set()
        self.assumptions: dict[Assumption, None] = {}
        self.unknowns: dict[Unknown, None] = {}

    @abstractmethod
    def announce_pod(self, old: LivePod | None, new: LivePod | None) -> None:
        """Tell the components of a change that the state has already. For a pod that comes or goes, one is None."""

    @abstractmethod
    def announce_node(self, old: Node | None, new: Node | None) -> None: ...

    @abstractmethod
    def announce_unschedulable(self, pod: LivePod) -> None: ...

    @abstractmethod
    def stop_containers(self, pod: LivePod, grace: float | None) -> None: ...

    @abstractmethod
    def timing_matters(self) -> bool:
        """Whether anything could still turn on which pod starts or stops first."""

    @property
    def elapsed(self) -> float:
        return self.clock.elapsed

    @property
    def has_admission_policies(self) -> bool:
        return bool(self.state.inventory.objects.get(ValidatingAdmissionPolicyBinding.kind_key))

    def record(self, event: EventName, subject: str, node: str = "", **facts: Any) -> None:
        self.timeline.append(Event(self.clock.elapsed, event, subject, node, facts or None))

    def refuse(self, refusal: ApplyRefused) -> None:
        self.record("ApplyRefused", refusal.subject, problem=refusal.problem)
        self.symptoms.append(refusal)

    def note_assumption(self, summary: str) -> None:
        self.assumptions[Assumption(summary)] = None

    def note_unknown(self, unknown: Unknown) -> None:
        self.unknowns[unknown] = None

    def update_pod(self, old: LivePod, new: LivePod) -> None:
        self.state.update_pod(new)
        self.announce_pod(old, new)

    def delete_pod(self, pod: LivePod, event: EventName = "Deleted", grace: float | None = None, **facts: Any) -> None:
        """Start to delete a pod. A placed one holds its room until its kubelet has stopped it."""
        if pod.terminating:
            return
        self.record(event, pod.ref, pod.node, **facts)
        if pod.node not in self.state.nodes.row_of:
            self.state.remove_pod(pod)
            self.announce_pod(pod, None)
            return
        leaving = replace(pod, terminating=True, terminating_since=self.clock.now, disrupted=event != "Deleted")
        self.update_pod(pod, leaving)
        self.stop_containers(leaving, grace)

    def remove_pod(self, pod: LivePod) -> None:
        """Remove the pod's object, whatever its kubelet says."""
        self.record("Gone", pod.ref, pod.node)
        self.state.remove_pod(pod)
        self.announce_pod(pod, None)

    def add_nodes(self, nodes: Sequence[Node]) -> None:
        self.state.add_nodes(nodes)
        for node in nodes:
            self.record("NodeAdded", node.ref, node.name, zone=node.zone)
            self.announce_node(None, node)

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

    def task_equivalence_key(self, task: Task) -> Hashable:
        function, argument = task
        if isinstance(argument, int):
            pod = self.state.pods[argument]
            argument = pod and (pod_equivalence_key(pod), pod.node)
        return function.__qualname__, argument

    def _collect_pods(self, node: str) -> None:
        if node not in self.state.nodes.row_of:
            for pod in self.state.pods_on(node):
                self.remove_pod(pod)

    def _is_for_others(self, task: Task) -> bool:
        """Whether a task has nothing to do with the controller that this run starves, or with its pods."""
        _, argument = task
        pod = self.state.pods[argument] if isinstance(argument, int) else None
        return self.choices.starved is None or self.choices.starved.owner != (pod.owner if pod else argument)
