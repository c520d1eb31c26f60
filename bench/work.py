"""The commands that are timed, at any fraction of their full size. Each is measured once and remembered."""

import json
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench import layout
from bench.baseline import scheduler_seconds
from bench.inputs import Inputs
from bench.measure import Failed, Measurement, measure, warm
from testbed.manifests import ZONES
from testbed.product import PODPLAN
from testbed.releases import NEWEST

LARGEST_CLUSTER = 5000
PODS_TO_PLACE = 10_000
PODS_PER_NODE = 30
CHECKED_NODES = 500
UPGRADED_NODES = 60
SMALL_CLUSTER = (10, 100)  # nodes and pods
FEWEST_NODES = 6

OFFLINE = ("--complete", "--kube-version", NEWEST.version, "-o", "json")
NO_EXTRAS = ("--search", "0", "--fixes", "none")
DRAIN = ("drain", layout.Machine(4).name, "--ignore-daemonsets", "--delete-emptydir-data")
# Leaves at once, so that freeing the objects is not counted against json.load.
JSON_LOAD = "import json, os, sys; dump = json.load(open(sys.argv[1])); print(len(dump), flush=True); os._exit(0)"


@dataclass(frozen=True)
class Work:
    inputs: Inputs
    scale: float = 1.0
    fresh: bool = False
    share_of_pods: float = 1.0
    remembered: dict[tuple[str | Path, ...], Measurement] = field(default_factory=dict)

    def tenth(self) -> "Work":
        return replace(self, share_of_pods=0.1)

    def _measure(self, *command: str | Path) -> Measurement:
        if command not in self.remembered:
            self.remembered[command] = measure([warm(word) if isinstance(word, Path) else word for word in command])
        return self.remembered[command]

    def _podplan(self, cluster: Path, *words: str | Path) -> Measurement:
        return self._measure(str(PODPLAN), *words, "--from", cluster, *OFFLINE)

    def cluster(self, full_size: int = LARGEST_CLUSTER, suffix: str = ".json") -> Path:
        nodes = max(FEWEST_NODES, round(full_size * self.scale * self.share_of_pods))
        return self.inputs.cluster(nodes, nodes * PODS_PER_NODE, suffix)

    def placement_size(self) -> tuple[int, int]:
        """Nodes and pods. A hundred nodes at least, or required anti-affinity could not be met."""
        pods = round(PODS_TO_PLACE * self.scale * self.share_of_pods)
        return max(100, round(LARGEST_CLUSTER * self.scale)), max(1, pods)

    def placement_inputs(self, rule: str) -> tuple[Path, Path]:
        nodes, pods = self.placement_size()
        return self.inputs.empty_nodes(nodes), self.inputs.manifests(pods, rule)

    def place(self, rule: str) -> Measurement:
        nodes, manifests = self.placement_inputs(rule)
        result = self._podplan(nodes, "apply", "-f", manifests, "--runs", "1", *NO_EXTRAS)
        (outcome,) = json.loads(result.output)["outcomes"]
        placed = sum(sum(counts.values()) for counts in outcome["placement"].values())
        if placed != self.placement_size()[1]:
            raise Failed(f"podplan placed {placed} of {self.placement_size()[1]} pods")
        return result

    def real_scheduler(self, rule: str) -> float:
        return scheduler_seconds(self.inputs.folder, *self.placement_size(), rule, self.fresh)

    def json_load(self) -> Measurement:
        return self._measure(sys.executable, "-c", JSON_LOAD, self.cluster())

    def _explain(self, cluster: Path) -> Measurement:
        first = layout.running_workloads(layout.machines(SMALL_CLUSTER[0]), SMALL_CLUSTER[1])[0]
        # Every generated cluster has a placed pod of this name.
        return self._podplan(cluster, "explain", first.pod_name(0), "-n", first.namespace)

    def explain(self, suffix: str = ".json") -> Measurement:
        return self._explain(self.cluster(suffix=suffix))

    def drain(self) -> Measurement:
        return self._podplan(self.cluster(), *DRAIN, "--runs", "1", *NO_EXTRAS)

    def fail_zone(self) -> Measurement:
        return self._podplan(self.cluster(), "fail", "--zone", ZONES[0], "--runs", "1", *NO_EXTRAS)

    def check(self) -> Measurement:
        return self._podplan(self.cluster(CHECKED_NODES), "check", "--fixes", "none")

    def upgrade(self) -> Measurement:
        pace = ("--max-surge", "1", "--max-unavailable", "0")
        return self._podplan(
            self.cluster(UPGRADED_NODES), "upgrade", "-l", "pool=general", *pace, "--runs", "20", *NO_EXTRAS
        )

    def help(self) -> Measurement:
        return self._measure(str(PODPLAN), "--help")

    def small_explain(self) -> Measurement:
        return self._explain(self.inputs.cluster(*SMALL_CLUSTER))

    def small_drains(self) -> Measurement:
        return self._podplan(self.inputs.cluster(*SMALL_CLUSTER), *DRAIN, "--runs", "200", *NO_EXTRAS)

    def generate_inputs(self) -> None:
        for rule in layout.RULE_WEIGHTS:
            self.placement_inputs(rule)
        for full_size in (LARGEST_CLUSTER, CHECKED_NODES, UPGRADED_NODES):
            self.cluster(full_size)
        self.cluster(suffix=".yaml")
        self.inputs.cluster(*SMALL_CLUSTER)
