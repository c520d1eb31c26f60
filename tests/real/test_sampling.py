"""Above 100 nodes the scheduler scores only some of them, in a race, so the two are compared by distribution."""

from collections import Counter

import pytest

from testbed import components, store
from testbed.manifests import ZONE, ZONES, manifest, node, pod_spec
from testbed.product import podplan_on
from testbed.releases import NEWEST

pytestmark = pytest.mark.real

# The large nodes are the best for every pod, and stand together, so that many samples hold none of them.
SIZES = {"a-large": (30, 64), "b-medium": (60, 8), "c-small": (210, 4)}
NODES = [
    node(f"{size}-{number:03}", str(cores), f"{4 * cores}Gi", {ZONE: ZONES[number % len(ZONES)]})
    for size, (count, cores) in SIZES.items()
    for number in range(count)
]
# Bare pods, because default spreading would blur what sampling does.
PODS = [manifest("v1", "Pod", f"pod-{number:03}", "default", spec=pod_spec("1", "4Gi")) for number in range(200)]
TOLERANCE = 0.05 * len(PODS)


def size_of(node_name):
    return node_name.rpartition("-")[0]


def real_counts(plane):
    def hosts():
        return [pod["spec"].get("nodeName") for pod in plane.api.list("v1", "Pod")]

    try:
        store.load(plane.api, NODES + PODS)
        with components.scheduler(plane) as scheduler:
            scheduler.wait_until(lambda: all(hosts()), "every pod to be bound")
        return Counter(map(size_of, hosts()))
    finally:
        store.wipe(plane)


def podplan_counts(config=None):
    """The mean over the runs."""
    case = {"kubernetesVersion": NEWEST.version, "objects": NODES, "manifests": PODS, "schedulerConfig": config}
    result = podplan_on(case, "apply", "--runs", "10", "--search", "0", "--group-by", "placement", "--fixes", "none")
    counts = Counter()
    for outcome in result["outcomes"]:
        for hosts in outcome["placement"].values():
            for name, pods in hosts.items():
                counts[size_of(name)] += pods * outcome["share"]
    return counts


def distance(one, other):
    return max(abs(one[size] - other[size]) for size in SIZES)


def test_pods_divide_among_node_sizes_as_with_the_real_scheduler(plane_of):
    real = real_counts(plane_of(NEWEST))
    every_node = components.default_configuration(NEWEST) | {"percentageOfNodesToScore": 100}

    assert distance(real, podplan_counts()) <= TOLERANCE, real
    assert distance(real, podplan_counts(every_node)) > 3 * TOLERANCE, "this cluster does not show sampling"
