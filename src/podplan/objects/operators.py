"""The operators that podplan knows: how to recognise each, what it does on a cordon, and where its settings live.

docs/add-ons.md names the manual or source file behind each entry. `simulation/addons/operators` acts them out.
"""

from typing import NamedTuple

from podplan.objects.meta import Labels
from podplan.objects.selectors import Selector, matches, parse_selector


class Roles(NamedTuple):
    """The labels by which a database's pods show their cluster and their role."""

    cluster_key: str
    role_keys: tuple[str, ...]
    primary: str
    replica: str = "replica"


class Operator(NamedTuple):
    name: str
    # The API groups of its resources, and the last part of its image's name if a drain waits for it to act.
    groups: tuple[str, ...]
    image: str
    pods: Selector
    # What an answer counts on when it touches one of those pods.
    assumption: str
    # What to change in its resource so that a blocked drain can go on.
    fix: str
    # When it lets a pod out from under a budget that allows no eviction.
    lets_go: str = ""
    roles: Roles | None = None


CLOUDNATIVE_PG = Operator(
    "CloudNativePG",
    ("postgresql.cnpg.io",),
    "cloudnative-pg",
    parse_selector("cnpg.io/cluster,cnpg.io/instanceRole in (primary,replica)"),
    "CloudNativePG switches over to a replica when its primary's node is cordoned.",
    "Raise spec.instances, or accept downtime with spec.enablePDB: false",
    "once every instance is ready and a replica is on a schedulable node",
    Roles("cnpg.io/cluster", ("cnpg.io/instanceRole", "role"), "primary"),
)
ZALANDO = Operator(
    "Zalando's postgres-operator",
    ("acid.zalan.do",),
    "postgres-operator",
    parse_selector("application=spilo,cluster-name"),
    "Zalando's postgres-operator moves each master off a cordoned node, as it does without a node_readiness_label.",
    "Raise spec.numberOfInstances of the postgresql resource",
    "once a replica is ready",
    Roles("cluster-name", ("spilo-role",), "master"),
)
LONGHORN = Operator(
    "Longhorn",
    ("longhorn.io",),
    "longhorn-manager",
    parse_selector("longhorn.io/component=instance-manager"),
    "Longhorn lets a cordoned node's instance manager go: no volume has its last healthy replica there.",
    "Move the pods that use Longhorn's volumes off the node, or change its node-drain-policy setting",
    "once no volume is attached to the node",
)
ROOK = Operator(
    "Rook",
    ("ceph.rook.io",),
    "",
    parse_selector("app in (rook-ceph-osd,rook-ceph-mon)"),
    "Ceph is healthy, its failure domain is the host, and the node comes back to the Ceph daemons that wait for it.",
    "Drain one host at a time, or set spec.disruptionManagement.managePodBudgets: false",
)
STRIMZI = Operator(
    "Strimzi",
    ("core.strimzi.io", "kafka.strimzi.io"),
    "",
    parse_selector("strimzi.io/kind=Kafka"),
    "Strimzi recreates each evicted Kafka pod under its own name.",
    "Raise spec.kafka.template.podDisruptionBudget.maxUnavailable of the Kafka, or spec.replicas of its KafkaNodePool",
)
ECK = Operator(
    "ECK",
    ("elasticsearch.k8s.elastic.co",),
    "",
    parse_selector("elasticsearch.k8s.elastic.co/cluster-name"),
    "Elasticsearch is green again once an evicted pod is ready; until it is, ECK allows no further eviction.",
    "Get the cluster green and raise spec.nodeSets[].count above 1 for each role, or set spec.podDisruptionBudget",
)
OPERATORS = (CLOUDNATIVE_PG, ZALANDO, LONGHORN, ROOK, STRIMZI, ECK)


def operator_of_group(group: str) -> Operator | None:
    return next((each for each in OPERATORS if group in each.groups), None)


def operator_of_pod(pod_labels: Labels) -> Operator | None:
    return next((each for each in OPERATORS if matches(each.pods, pod_labels)), None)
