"""RemoveDuplicates: no node keeps more than its even share of one controller's pods."""

import math
from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.objects.refs import parse_ref
from podplan.simulation.addons.descheduler.evictor import Evictor


def remove_duplicates(evictor: Evictor) -> None:
    excluded = evictor.strategy.args.exclude_owner_kinds
    families: dict[Hashable, dict[str, list[LivePod]]] = {}
    for pod in evictor.all_pods():
        kind = parse_ref(pod.owner).kind
        if pod.owner and kind not in excluded and evictor.may_take(pod):
            images = tuple(sorted(container.image for container in pod.template.spec.containers))
            families.setdefault((pod.owner, images), {}).setdefault(pod.node, []).append(pod)
    for by_node in families.values():
        crowds = [pods for pods in by_node.values() if len(pods) > 1]
        targets = int(evictor.suits(crowds[0][0]).sum()) if crowds else 0
        if targets > 1:
            share = math.ceil(sum(map(len, by_node.values())) / targets)
            for pod in (pod for pods in crowds for pod in pods[share:]):
                evictor.evict(pod)
