"""Every node that would honour a preference refuses the pod, or there is no such node."""

from podplan.diagnosis.causes.placement.preferences import SoftRuleBroken, goes_against
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.wording.phrases import domain_noun
from podplan.diagnosis.wording.rejections import refuses, short_by
from podplan.scheduler.evidence import Rejection, Shortfall


class SoftRuleNoRoom(SoftRuleBroken, frozen=True):
    id = "soft-rule-no-room"
    title = "No node that would honour a preference has room"

    # How many usable nodes would honour the rule, the one that comes closest, and why it refuses.
    nodes: int
    closest: str
    refusal: Rejection | None

    def describe(self) -> str:
        if self.refusal is None:
            return f"{goes_against(self)}: every {domain_noun(self.key)} that it can use has such a pod already."
        which = "the only node" if self.nodes == 1 else f"the closest of {self.nodes:,} nodes"
        return f"{goes_against(self)}: {self.closest}, {which} that would honour it, {refuses(self.refusal)}."


class FreeRoom(Remedy, frozen=True):
    node: str
    shortfall: Shortfall

    def describe(self) -> str:
        return f"Free {short_by(self.shortfall)} on {self.node}"
