"""Decides which nodes and workloads a generated cluster has, and where each pod sits."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from testbed.manifests import ZONES, Dice

# Three nodes in a row, one in each zone, belong to each of these pools in turn.
POOL_ORDER = ("spot", "medium", "large", "small", "medium", "large", "small", "medium", "large")
CORES = {"spot": 8, "small": 8, "medium": 16, "large": 32}
GIB_PER_CORE = 4
DAEMON_SETS = ("kube-proxy", "log-shipper", "node-exporter")
# These are scaled to fill about 55% of each node: the autoscaler keeps most nodes, and a lost zone's pods mostly fit.
MILLICORES = (50, 100, 200, 250, 500, 900)
MEBIBYTES = (256, 512, 768, 1024, 2048, 3072)
PODS_TO_FILL_A_CORE = 1.55
REPLICAS = (2, 3, 5, 10, 20, 40, 80, 150, 250)
# In a cluster of under a hundred nodes.
FEW_REPLICAS = (1, 2, 2, 3, 3, 4, 6, 10)
FULLEST = 0.8
FEWEST_NODES_WITH_ADD_ONS = 15
RULE_WEIGHTS = {
    "default-spread": 65,
    "soft-host-spread": 15,
    "preferred-anti-affinity": 12,
    "required-anti-affinity": 5,
    "hard-zone-spread": 3,
}


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def uid(text: str) -> str:
    digits = digest(text, 32)
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


@dataclass(frozen=True)
class Machine:
    number: int

    @property
    def name(self) -> str:
        return f"node-{self.number:04}"

    @property
    def zone(self) -> str:
        return ZONES[self.number % len(ZONES)]

    @property
    def pool(self) -> str:
        return POOL_ORDER[self.number // len(ZONES) % len(POOL_ORDER)]

    @property
    def cores(self) -> int:
        return CORES[self.pool]

    @property
    def address(self) -> str:
        return f"10.0.{self.number // 250}.{self.number % 250 + 4}"


@dataclass
class Workload:
    kind: str
    name: str
    namespace: str
    replicas: int
    millicores: int
    mebibytes: int
    rule: str = "default-spread"
    has_service: bool = False
    has_budget: bool = False
    has_hpa: bool = False
    # Its key in `traits.TRAITS`, if it is no plain healthy workload.
    trait: str = ""
    hosts: list[Machine] = field(default_factory=list)

    @property
    def revision(self) -> str:
        return "h" + digest(self.name, 9)

    @property
    def pod_owner(self) -> str:
        return f"{self.name}-{self.revision}" if self.kind == "Deployment" else self.name

    def pod_name(self, index: int) -> str:
        return f"{self.pod_owner}-{index}" if self.kind == "StatefulSet" else f"{self.pod_owner}-{index:05x}"


# Two nodes of the same kind. The first holds a pod whose budget blocks a drain, and the second holds no fault.
BLOCKED_NODE, HEALTHY_NODE = Machine(4), Machine(3)


def machines(count: int) -> list[Machine]:
    return [Machine(number) for number in range(count)]


def new_workloads(pods: int, rule: str) -> list[Workload]:
    """Deployments of 100 replicas, each with requests of its own."""
    sizes = [min(100, pods - first) for first in range(0, pods, 100)]
    return [
        Workload(
            "Deployment", f"app-{number:04}", "default", size, 100 + 9 * number, 128 + 37 * (number * 7 % 100), rule
        )
        for number, size in enumerate(sizes)
    ]


def running_workloads(nodes: list[Machine], pods: int) -> list[Workload]:
    """The first is always a Deployment."""
    dice, dealer = Dice(f"layout {len(nodes)} {pods}"), _Dealer(nodes)
    daemons = [Workload("DaemonSet", name, "kube-system", len(nodes), 50, 128, hosts=nodes) for name in DAEMON_SETS]
    unusual = _unusual_workloads(nodes) if len(nodes) >= FEWEST_NODES_WITH_ADD_ONS else []
    workloads: list[Workload] = []
    left = pods - sum(each.replicas for each in daemons + unusual)
    replicas = FEW_REPLICAS if len(nodes) < 100 else REPLICAS
    size = PODS_TO_FILL_A_CORE * sum(node.cores for node in nodes) / left
    while left > 0:
        workload = _workload(dice, len(workloads), replicas, min(left, len(nodes)), size)
        if workload.rule == "required-anti-affinity" and workload.replicas > len(nodes) // 3:
            workload.rule = "preferred-anti-affinity"
        workload.hosts = dealer.deal(workload)
        workloads.append(workload)
        left -= workload.replicas
    return workloads + unusual + daemons


def _unusual_workloads(nodes: list[Machine]) -> list[Workload]:
    """An autoscaler, two operators with a database and a Kafka cluster for every 100 nodes, and four faults."""

    def on(trait: str, name: str, namespace: str, *numbers: int, kind: str = "Deployment") -> Workload:
        hosts = [nodes[number % len(nodes)] for number in numbers]
        return Workload(kind, name, namespace, len(hosts), 100, 256, trait=trait, hosts=hosts)

    stores = [
        on(trait, f"{trait}-{first}", "data", first, first + 1, first + 2, kind="StatefulSet")
        for trait, offset in (("postgres", 6), ("kafka", 12))
        for first in range(offset, offset + len(nodes), 100)
    ]
    return [
        on("autoscaler", "cluster-autoscaler", "kube-system", 5),
        on("", "cloudnative-pg", "operators", 5),
        on("", "strimzi-operator", "operators", 8),
        *stores,
        on("sole-replica", "gateway", "team-01", BLOCKED_NODE.number),
        on("crashing", "coupons", "team-02", 10, 11),
        on("too-large", "forecast", "team-03", 0),
        on("bare", "debug", "team-04", 14),
    ]


def _workload(dice: Dice, number: int, usual_replicas: Sequence[int], most: int, size: float) -> Workload:
    stateful = number % 12 == 5
    replicas = min(most, dice.choice((3, 3, 5, 9) if stateful else usual_replicas))
    (rule,) = dice.choices(list(RULE_WEIGHTS), list(RULE_WEIGHTS.values()))
    return Workload(
        kind="StatefulSet" if stateful else "Deployment",
        name=f"app-{number:04}",
        namespace=f"team-{number % 40:02}",
        replicas=replicas,
        millicores=round(size * dice.choice(MILLICORES)),
        mebibytes=round(size * dice.choice(MEBIBYTES)),
        rule=rule,
        has_service=stateful or dice.chance(0.6),
        has_budget=replicas > 1 and dice.chance(0.45),
        has_hpa=not stateful and dice.chance(0.15),
    )


class _Dealer:
    """Hands pods to zones in turn, and within a zone to nodes in proportion to their size."""

    def __init__(self, nodes: list[Machine]) -> None:
        self.zones = itertools.cycle(ZONES)
        self.rings = {zone: self._ring([node for node in nodes if node.zone == zone]) for zone in ZONES}
        self.patience = 4 * len(nodes)
        self.millicores: Counter[Machine] = Counter()
        self.mebibytes: Counter[Machine] = Counter()

    @staticmethod
    def _ring(nodes: list[Machine]) -> Iterator[Machine]:
        rounds = range(0, max(CORES.values()), min(CORES.values()))
        return itertools.cycle([node for cores in rounds for node in nodes if node.cores > cores])

    def deal(self, workload: Workload) -> list[Machine]:
        hosts: list[Machine] = []
        for _ in range(workload.replicas):
            candidates = itertools.islice(self.rings[next(self.zones)], self.patience)
            barred = hosts if workload.rule == "required-anti-affinity" else []
            host = next((node for node in candidates if self._has_room(node, workload) and node not in barred), None)
            if host is None:
                raise ValueError(f"there are too few nodes for {workload.name}")
            self.millicores[host] += workload.millicores
            self.mebibytes[host] += workload.mebibytes
            hosts.append(host)
        return hosts

    def _has_room(self, node: Machine, workload: Workload) -> bool:
        cpu = (self.millicores[node] + workload.millicores) / (node.cores * 1000)
        memory = (self.mebibytes[node] + workload.mebibytes) / (node.cores * GIB_PER_CORE * 1024)
        return max(cpu, memory) <= FULLEST
