"""Which groups count as similar, and how a scale-up is shared among them.

Upstream: processors/nodegroupset/compare_nodegroups.go and balancing_processor.go.
"""

from collections.abc import Iterator, Sequence

from podplan.autoscaler.health import NodeGroupStatus
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.differences import Difference, free_room
from podplan.autoscaler.templates.template import NodeTemplate
from podplan.objects import labels
from podplan.objects.node_groups import Increase
from podplan.objects.quantity import Amounts, amounts, format_amount
from podplan.objects.real_node import CSI_ZONE_LABELS

_ALWAYS_IGNORED = (
    labels.HOSTNAME,
    labels.ZONE,
    labels.REGION,
    labels.BETA_ZONE,
    labels.BETA_REGION,
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
)
_AZURE_POOL_LABELS = ("kubernetes.azure.com/agentpool", "agentpool")
_IGNORED_BY_PROVIDER = {
    "aws": (
        "eks.amazonaws.com/nodegroup",
        "alpha.eksctl.io/nodegroup-name",
        "alpha.eksctl.io/instance-id",
        "k8s.amazonaws.com/eniConfig",
        "lifecycle",
    ),
    "azure": (
        *_AZURE_POOL_LABELS,
        CSI_ZONE_LABELS["azure"],
        "kubernetes.azure.com/node-image-version",
        "kubernetes.azure.com/consolidated-additional-properties",
    ),
    "gce": (CSI_ZONE_LABELS["gce"],),
    "generic": (labels.PODPLAN_PREFIX + "node-group",),
}


def dissimilarities(first: NodeTemplate, second: NodeTemplate, setup: AutoscalerSetup) -> Iterator[Difference]:
    """Nothing if the groups are similar."""
    settings = setup.settings
    one, other = first.node.metadata.labels, second.node.metadata.labels
    if settings.balancing_label:
        for key in settings.balancing_label:
            if key not in one or one[key] != other.get(key):
                yield Difference("label", key, one.get(key), other.get(key))
        return
    if first.group.provider == "azure" and any(key in one and one[key] == other.get(key) for key in _AZURE_POOL_LABELS):
        return
    nodes = (first.node, second.node)
    capacities = [amounts(node.status.capacity) for node in nodes]
    yield from _apart(capacities, 0, {"memory": settings.memory_difference_ratio})
    yield from _apart([amounts(node.allocatable) for node in nodes], settings.max_allocatable_difference_ratio, {})
    free = [free_room(each.node, each.pods) for each in (first, second)]
    yield from _apart(free, settings.max_free_difference_ratio, {})
    ignored = _ignored_labels(first.group.provider, setup)
    for key in sorted(one | other):
        if key not in ignored and one.get(key) != other.get(key):
            yield Difference("label", key, one.get(key), other.get(key))


def share_out(nodes: int, groups: Sequence[NodeGroupStatus]) -> list[Increase]:
    """A node at a time to the smallest group that has room; among equals, to the one that began smaller."""
    ordered = sorted(groups, key=lambda status: status.target)
    sizes = {status.group.name: status.target for status in ordered}
    for _ in range(min(nodes, sum(status.room for status in ordered))):
        with_room = [each.group.name for each in ordered if sizes[each.group.name] < each.group.max_size]
        sizes[min(with_room, key=sizes.__getitem__)] += 1
    increases = (Increase(each.group.name, each.target, sizes[each.group.name]) for each in ordered)
    return [increase for increase in increases if increase.after > increase.before]


def _apart(both: list[Amounts], ratio: float, own_ratios: dict[str, float]) -> Iterator[Difference]:
    for name in sorted(both[0] | both[1]):
        one, other = (each.get(name) for each in both)
        if one is None or other is None or abs(one - other) > max(one, other, 0) * own_ratios.get(name, ratio):
            first, second = (None if size is None else format_amount(name, size) for size in (one, other))
            yield Difference("resource", name, first, second)


def _ignored_labels(provider: str, setup: AutoscalerSetup) -> set[str]:
    ignored = {*_ALWAYS_IGNORED, *_IGNORED_BY_PROVIDER.get(provider, ()), *setup.settings.balancing_ignore_label}
    if provider == "aws" and setup.release.balancing_ignores_ebs_zone:
        ignored.add(CSI_ZONE_LABELS["aws"])
    if provider == "aws" and setup.release.balancing_ignores_zone_id:
        ignored.add("topology.k8s.aws/zone-id")
    return ignored
