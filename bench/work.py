"""The commands that are timed. Each is measured once in a run, however many rows ask for it."""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench.inputs import Inputs
from bench.measure import Failed, Measurement, measure, warm
from testbed.product import PODPLAN
from testbed.releases import NEWEST

PLACEMENT_NODES, PODS_TO_PLACE = 5000, 10_000
OFFLINE = ("--complete", "--kube-version", NEWEST.version)
ONE_RUN = ("--runs", "1", "--search", "0", "--fixes", "none")
# Leaves at once, so that freeing the objects is not counted against json.load.
JSON_LOAD = "import json, os, sys; dump = json.load(open(sys.argv[1])); print(len(dump), flush=True); os._exit(0)"

# A word of a command line, or a way to make the file that it names.
Word = str | Path | Callable[[Inputs], Path]


@dataclass(frozen=True)
class Work:
    inputs: Inputs
    patience: float
    # Whether kube-scheduler places every pod, and not a sample.
    whole_baseline: bool = False
    remembered: dict[tuple[str | Path, ...], Measurement | Failed] = field(default_factory=dict)

    def measure(self, *words: Word) -> Measurement:
        command = tuple(word(self.inputs) if callable(word) else word for word in words)
        if command not in self.remembered:
            print("$", shlex.join(map(str, command)), file=sys.stderr)
            for path in (word for word in command if isinstance(word, Path)):
                warm(path)
            try:
                self.remembered[command] = measure(command, self.patience)
            except Failed as failure:
                self.remembered[command] = failure
        if isinstance(result := self.remembered[command], Failed):
            raise result
        return result


Job = Callable[[Work], Measurement]


def podplan(*words: Word) -> Job:
    return lambda work: work.measure(str(PODPLAN), *words)


@dataclass(frozen=True)
class Cluster:
    """A generated dump, with its node groups."""

    nodes: int
    pods: int
    suffix: str = ".json"

    def dump(self, inputs: Inputs) -> Path:
        return inputs.cluster(self.nodes, self.pods, self.suffix)

    def groups(self, inputs: Inputs) -> Path:
        return inputs.node_groups(self.nodes)

    def image_bump(self, inputs: Inputs) -> Path:
        return inputs.image_bump(self.nodes, self.pods)

    def job(self, *words: Word, cores: int = 1) -> Job:
        return podplan(*words, "--from", self.dump, "--node-groups", self.groups, *OFFLINE, "--jobs", str(cores))

    def json_load(self, work: Work) -> Measurement:
        return work.measure(sys.executable, "-c", JSON_LOAD, self.dump)


def placing(rule: str, pods: int = PODS_TO_PLACE) -> Job:
    def place(work: Work) -> Measurement:
        files = ("-f", work.inputs.manifests(pods, rule), "--from", work.inputs.empty_nodes(PLACEMENT_NODES))
        result = podplan("apply", *files, *OFFLINE, *ONE_RUN, "-o", "json")(work)
        placed = sum(map(len, placement_in(result).values()))
        if placed != pods:
            raise Failed(f"podplan placed {placed} of {pods} pods")
        return result

    return place


def placement_in(result: Measurement) -> dict[str, list[str]]:
    """By the name of a workload, the node of each of its pods."""
    (outcome,) = json.loads(result.output)["outcomes"]
    return {
        workload.rpartition("/")[2]: [node for node, count in counts.items() for _ in range(count)]
        for workload, counts in outcome["placement"].items()
    }
