"""Little-used nodes stay although their pods could run for less: a rule of consolidation or of the pool forbids it."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.karpenter_settings import set_karpenter
from podplan.diagnosis.remedies.node_pools import REQUIREMENTS, allow_type, drop_min_values, pool_location
from podplan.karpenter.disruption.evidence import Why
from podplan.karpenter.disruption.planner import Planner
from podplan.karpenter.disruption.pricing import LEAST_SPOT_TYPES
from podplan.karpenter.settings import SPOT_TO_SPOT
from podplan.objects.phrases import agreeing, hourly, listed, named
from podplan.simulation.addons.karpenter.concerns import NodesUnconsolidated, cheaper_outside_pool

_REASONS = {
    Why.NO_CHEAPER_NODE: "The pool's requirements rule out {}, which would hold the pods for less.",
    Why.SPOT_TO_SPOT_OFF: f"A spot node is replaced by a cheaper one only with the feature gate {SPOT_TO_SPOT}.",
    Why.TOO_FEW_SPOT_TYPES: f"A spot node is replaced only if {LEAST_SPOT_TYPES} of the pool's types are cheaper.",
    Why.MIN_VALUES: "The cheaper types are too few for the pool's minValues.",
    Why.NEEDS_SEVERAL_NODES: "The pods would need several new nodes, and Karpenter replaces a node by one at most.",
}


class NothingCheaper(Cause, frozen=True):
    id = "consolidation-finds-nothing-cheaper"
    title = "Karpenter keeps little-used nodes, because it may not launch a cheaper one"

    why: Why
    nodes: tuple[str, ...]
    price: float
    # A type that the pool rules out.
    cheaper: str = ""

    def describe(self) -> str:
        stay = f"{agreeing(len(self.nodes), 'is', 'are')} less than half used, at {hourly(self.price)}"
        return f"{listed(self.nodes)} of {named(self.subject)} {stay}. {_REASONS[self.why].format(self.cheaper)}"


def detect_nothing_cheaper(symptom: NodesUnconsolidated, planner: Planner) -> Link:
    setup, node = planner.snapshot.setup, planner.snapshot.managed[symptom.nodes[0]]
    pool, cheaper = setup.pools[node.pool], ""
    remedies = [Remedy(f"Let {named(symptom.subject)} launch more instance families and sizes")]
    if symptom.why is Why.NO_CHEAPER_NODE and (row := cheaper_outside_pool(node, planner)) is not None:
        cheaper, remedies = pool.table.types[row].name, allow_type(pool, row) or remedies
    elif symptom.why is Why.SPOT_TO_SPOT_OFF:
        gates = [each for each in setup.settings.gates if not each.startswith(SPOT_TO_SPOT)]
        flag = f"--feature-gates={','.join([*gates, f'{SPOT_TO_SPOT}=true'])}"
        remedies = [set_karpenter(setup.settings, flag, "Pods on spot nodes are then moved more often.")]
    elif symptom.why is Why.MIN_VALUES:
        remedies = drop_min_values(pool)
    elif symptom.why is Why.NEEDS_SEVERAL_NODES:
        remedies = [Remedy(f"Delete {listed(symptom.nodes)}, and let Karpenter launch what the pods need")]
    cause = NothingCheaper(symptom.why, symptom.nodes, symptom.price, cheaper, subject=symptom.subject)
    return Link(cause, pool_location(pool, *REQUIREMENTS), remedies)
