"""The table of add-ons."""

from collections.abc import Sequence

from podplan.objects.meta import KubeObject
from podplan.simulation.addons.addon import Addon
from podplan.simulation.addons.cluster_autoscaler.addon import CLUSTER_AUTOSCALER, ClusterAutoscaler
from podplan.simulation.addons.descheduler.addon import Descheduler
from podplan.simulation.addons.horizontal.addon import HorizontalScaling
from podplan.simulation.addons.hosted.addon import HostedScaling
from podplan.simulation.addons.karpenter.addon import Karpenter
from podplan.simulation.addons.operators.addon import Operators
from podplan.simulation.addons.placeholders.addon import Placeholders
from podplan.simulation.addons.vertical.addon import VerticalScaling
from podplan.simulation.engine.start import Start

ADDONS: list[type[Addon]] = [
    ClusterAutoscaler,
    Karpenter,
    HostedScaling,
    Descheduler,
    HorizontalScaling,
    VerticalScaling,
    Operators,
    Placeholders,
]


def find_addons(start: Start, applied: Sequence[KubeObject] = ()) -> list[Addon]:
    def find() -> list[Addon]:
        return [addon for kind in ADDONS if (addon := kind.find(start, applied))]

    return find() if applied else start.memo.once("add-ons", find)


def adds_nodes(start: Start) -> bool:
    """Whether something gives the cluster more nodes when pods need them."""
    return any(addon.adds_nodes for addon in find_addons(start))


def group_names(start: Start) -> list[str]:
    setup = start.facts.addon_settings.get(CLUSTER_AUTOSCALER)
    return [group.name for group in setup.groups] if setup else []
