"""Nodes that were launched together expire together, whatever their pool's budgets say."""

from podplan.diagnosis.causes.base import Cause
from podplan.diagnosis.causes.operations.disruption_takes_all_replicas import TakesAllReplicas
from podplan.objects.phrases import listed


class ExpiryIgnoresBudgets(Cause, frozen=True):
    id = "expiry-ignores-budgets"
    title = "Nodes expire together, and take all of a workload's pods"

    outage: TakesAllReplicas

    def describe(self) -> str:
        return (
            f"{listed(self.outage.nodes)} expire together: expiry heeds no budget of the NodePool, and waits for no "
            f"new node. {self.outage.describe()}"
        )
