"""The operators as an add-on. A budget that an unfamiliar one owns is an unknown, never a certain hang."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.meta import KubeObject, owner_ref
from podplan.objects.operators import CLOUDNATIVE_PG, LONGHORN, OPERATORS, ROOK, ZALANDO, Operator, operator_of_group
from podplan.objects.phrases import named
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.refs import parse_ref
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.addons.operators.postgres import MasterMover, Switchover
from podplan.simulation.addons.operators.reconciler import Installation, Reconciler, find_installation
from podplan.simulation.addons.operators.storage import CephDaemons, InstanceManagers
from podplan.simulation.engine.actor import Bystander
from podplan.simulation.engine.start import Start
from podplan.simulation.symptoms import DrainBlocked, Symptom
from podplan.simulation.world import World

# An operator without an entry here leaves a drain to its budget.
_RECONCILERS: dict[Operator, type[Reconciler]] = {
    CLOUDNATIVE_PG: Switchover,
    ZALANDO: MasterMover,
    LONGHORN: InstanceManagers,
    ROOK: CephDaemons,
}


@dataclass(frozen=True)
class Operators(Addon):
    installations: tuple[Installation, ...]

    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        return start.memo.once(cls, lambda: cls._installed(start))

    @classmethod
    def _installed(cls, start: Start) -> Self | None:
        found = tuple(filter(None, (find_installation(each, start) for each in OPERATORS)))
        budgets = start.state.inventory.all(PodDisruptionBudget)
        return cls(found) if found or any(map(_unfamiliar_owner, budgets)) else None

    def start(self, world: World, options: RunOptions) -> None:
        world.add_actor(_UnfamiliarOperators(world))
        for each in self.installations:
            world.add_actor(_RECONCILERS.get(each.operator, Reconciler)(world, each))


def will_let_go(pod: LivePod, world: World) -> bool:
    """Whether an operator would get this pod past its budget if its node were cordoned."""
    return any(isinstance(each, Reconciler) and each.manages(pod) and each.will_let_go(pod) for each in world.actors)


class _UnfamiliarOperators(Bystander):
    def __init__(self, world: World) -> None:
        self._world = world

    def unknowns(self, symptoms: list[Symptom]) -> list[Unknown]:
        blocking = dict.fromkeys(each.budget for each in symptoms if isinstance(each, DrainBlocked) and each.budget)
        budgets = filter(None, map(self._world.state.inventory.find, blocking))
        return [
            Unknown(
                f"{named(budget.ref)} holds the drain, but the operator of {named(owner)} may lift it on a cordon.",
                (budget.ref,),
                "Its manual says what it does when a node is drained.",
                id="operator-may-act",
            )
            for budget in budgets
            if (owner := _unfamiliar_owner(budget))
        ]


def _unfamiliar_owner(budget: KubeObject) -> str:
    refs = (owner_ref(owner, budget.namespace) for owner in budget.metadata.owner_references)
    return next((ref for ref in refs if (group := parse_ref(ref).group) and not operator_of_group(group)), "")
