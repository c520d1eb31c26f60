"""What an add-on is: something that is found in the input once, and then takes part in every run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from podplan.cluster.live_pod import LivePod
from podplan.objects.meta import KubeObject
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World

if TYPE_CHECKING:
    from podplan.autoscaler.outlook import Outlook


class RunOptions(NamedTuple):
    # Whether idle nodes may be removed.
    scale_down: bool
    # When the run stops at the latest, in seconds from its start.
    until: float | None
    # False for a run that only watches the cluster.
    has_steps: bool
    # See `Rehearsal.brief`.
    brief: bool = False

    @property
    def open_ended(self) -> bool:
        """The run has no time limit, so what would repeat for ever is cut short."""
        return self.until is None


class Addon(ABC):
    """It never changes, and all runs share it. What changes during a run is in the actor that it starts."""

    # Whether podplan rehearses the nodes that it adds.
    adds_nodes = False

    @classmethod
    @abstractmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        """Return the add-on if the cluster runs it, or will once these manifests are applied."""

    @abstractmethod
    def start(self, world: World, options: RunOptions) -> None:
        """Add its actor to a run."""

    def preview(self, pods: Sequence[LivePod], world: World) -> Mapping[int, Outlook]:
        """Return, by pod id, what it would do now for these pods, which fit no node. Its caveats go to `world`."""
        return {}
