"""What a plugin is. A filter gives a mask over all nodes; words for a rejected node are built only on request."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.scheduler.evidence import Rejection

MAX_SCORE = 100
# From the row of a rejected node to every complaint against it.
Explainer = Callable[[int], list[Rejection]]


class Plugin:
    name: str
    # Whether its answers depend on the nodes alone, never on the pods that they hold.
    static = False
    # Whether its answer for a node depends on that node and its pods alone, whichever others are judged with it.
    local = False


class Filter(Plugin, ABC):
    # Whether it has a `pre_filter`.
    judges_whole_pods = False

    def applies_to(self, pod: Template) -> bool:
        """False if this filter can never reject such a pod."""
        return True

    def pre_filter(self, pod: Template, state: ClusterState) -> Rejection | None:
        """A reason to reject the pod whatever the node."""
        return None

    @abstractmethod
    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        """The nodes that pass, or None if all do. Callers do not write to the mask."""

    @abstractmethod
    def explainer(self, pod: Template, state: ClusterState) -> Explainer: ...


class Scorer(Plugin, ABC):
    @abstractmethod
    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        """Normalised scores of the feasible nodes in `rows`, or one number if all get the same."""
