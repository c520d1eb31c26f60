"""What a plugin is: kube-scheduler's extension points, with all nodes judged at once.

A filter gives a mask over the nodes, and builds the words for a rejected node only on request.
Upstream: pkg/scheduler/framework/interface.go.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import partial

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.scheduler.evidence import Rejection

MAX_SCORE = 100

# From the row of a rejected node to every complaint against it.
Explainer = Callable[[int], list[Rejection]]
# From some rows to a plugin's answer for them, with all that it can look up beforehand at hand. They stay right as pods
# move, until the nodes or `ClusterState.epoch` change.
RowFilter = Callable[[Ints], Mask | None]
RowScorer = Callable[[Ints], Ints | int]


class Plugin(ABC):
    name: str
    # Whether its answers depend on the nodes alone, never on the pods that they hold.
    static = False
    # Whether its answer for a node depends on that node and its pods alone, whichever others are judged with it.
    local = False

    @abstractmethod
    def node_key(self, node: Node, state: ClusterState) -> object:
        """Return all that the plugin reads of a node beside its labels, taints and pods, as plain data.

        A search tries only one of the nodes whose keys are equal, so whatever is left out here can hide an outcome.
        """

    def kinds_read(self, pod: Template, state: ClusterState) -> Kinds:
        """Return the kinds, beside nodes and pods, that the input must list for the answer on this pod to be sure."""
        return set()


class Filter(Plugin):
    has_pre_filter = False
    can_fail = False

    def applies_to(self, pod: Template) -> bool:
        """False if this filter can never reject such a pod."""
        return True

    def reads_other_nodes(self, pod: Template, state: ClusterState) -> bool:
        """False if its answer for a node follows from that node, its pods and the stored objects."""
        return not (self.static or self.local)

    def surroundings(self, pod: Template, state: ClusterState) -> Hashable | None:
        """Return what it reads of the present nodes and pods when it judges one more node, or None if it cannot say.

        Two states with equal surroundings reject a new node for the same reasons, if not with the same evidence.
        """
        return None if self.reads_other_nodes(pod, state) else ()

    def pre_filter(self, pod: Template, state: ClusterState) -> Rejection | None:
        """Return a reason to reject the pod whatever the node."""
        return None

    def failures(self, pod: Template, state: ClusterState) -> dict[int, Rejection]:
        """Return by row the errors in which it ends. One on a node that passes the earlier filters ends the attempt."""
        return {}

    @abstractmethod
    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        """Return the nodes that pass, or None if all do. Callers do not write to the mask."""

    def row_filters(self, pod: Template, state: ClusterState) -> list[RowFilter]:
        """Return `filter` in a form for many like pods in a row. A node passes if it passes each of these."""
        return [lambda rows: None if (mask := self.filter(pod, state)) is None else mask.take(rows)]

    @abstractmethod
    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        """Return a function that says why `filter` rejected a node."""


class Scorer(Plugin):
    @abstractmethod
    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        """Return the normalised scores of the feasible nodes in `rows`, or one number if all get the same."""

    def row_scorer(self, pod: Template, state: ClusterState) -> RowScorer | None:
        """Return `score` in a form for many like pods in a row, or None if all nodes will always get the same."""
        if self.static and isinstance(self.score(pod, state, state.nodes.all_rows), int):
            return None
        return partial(self.score, pod, state)


class Reserver(Plugin):
    @abstractmethod
    def reserve(self, pod: LivePod, row: int, state: ClusterState) -> LivePod:
        """Set aside what the pod takes on this node beside its requests: in `state`, or on the pod that it returns."""
