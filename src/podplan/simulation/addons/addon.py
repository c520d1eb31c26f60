"""What an add-on is: something that is found in the input once, and then takes part in every run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, Self

from podplan.cluster.live_pod import LivePod
from podplan.objects.meta import KubeObject
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.base import Operation
from podplan.simulation.world import World


class Preview(Protocol):
    """What an add-on would do for a waiting pod, as its own evidence. `report/building/scale_up.py` words it."""

    @property
    def helps(self) -> bool:
        """Whether a node that the pod can use will come."""


class OwnTrial(NamedTuple):
    """Something that an add-on does of its own accord, for `check` to try."""

    kind: Literal["consolidation", "expiry"]
    target: str
    operation: Operation


class RunOptions(NamedTuple):
    # Whether idle nodes may be removed.
    scale_down: bool
    # When the run stops at the latest, in seconds from its start.
    until: float | None
    # False for a run that only watches the cluster.
    has_steps: bool
    # See `Rehearsal.brief`.
    brief: bool = False
    # See `Rehearsal.own_trials`.
    own_trials: bool = False

    @property
    def open_ended(self) -> bool:
        """The run has no time limit, so what would repeat for ever is cut short."""
        return self.until is None


class Addon(ABC):
    """It never changes, and all runs share it. What changes during a run is in the actor that it starts."""

    @property
    def adds_nodes(self) -> bool:
        """Whether podplan rehearses the nodes that it adds."""
        return False

    @classmethod
    @abstractmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        """Return the add-on if the cluster runs it, or will once these manifests are applied."""

    @abstractmethod
    def start(self, world: World, options: RunOptions) -> None:
        """Add its actor to a run."""

    def preview(self, pods: Sequence[LivePod], world: World) -> Mapping[int, Preview]:
        """Return, by pod id, what it would do now for these pods, which fit no node. Its caveats go to `world`."""
        return {}

    def trials(self, start: Start) -> list[OwnTrial]:
        return []
