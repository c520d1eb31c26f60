"""Anything that takes part in a run beside the built-in components: an operation, an expectation, an add-on."""

from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.node import Node
from podplan.simulation.symptoms import Symptom


class Actor:
    """Pass one to `World.add_actor`. For something that comes or goes, `old` or `new` is None."""

    @property
    def watches_time(self) -> bool:
        """Whether it may still act differently if a pod starts or stops sooner or later."""
        return True

    @property
    def unfinished(self) -> bool:
        """Asked when the run is cut short: whether it is an operation that has more to do."""
        return False

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        pass

    def node_changed(self, old: Node | None, new: Node | None) -> None:
        pass

    def workload_changed(self, ref: str) -> None:
        """Called when a workload has been created, scaled or given another spec."""

    def objects_changed(self) -> None:
        """Called when objects other than nodes, pods and workloads have been added or removed."""

    def step_taken(self) -> None:
        """Called just before each of the rehearsal's steps."""

    def expects_room_for(self, pod: LivePod) -> bool:
        """Asked when the run is cut short: whether it is about to bring a node that this Pending pod fits."""
        return False

    def fingerprint(self) -> Hashable:
        """Equal in two runs only if it will act alike in both. By default, never equal."""
        return object()

    def symptoms(self) -> list[Symptom]:
        """What it saw go wrong. Asked at the end of the run."""
        return []

    def unknowns(self, symptoms: list[Symptom]) -> list[Unknown]:
        """What it might have done about the run's symptoms, in ways that podplan cannot rehearse."""
        return []

    def revised(self, symptom: Symptom) -> Symptom | None:
        """Return a symptom of the run as it should be reported, or None if it is this actor's normal working."""
        return symptom


class Bystander(Actor):
    """An actor that changes nothing during a run, and only speaks at its end."""

    @property
    def watches_time(self) -> bool:
        return False

    def fingerprint(self) -> Hashable:
        return None
