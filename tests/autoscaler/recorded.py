"""What a real cluster-autoscaler did, with its AWS provider, against a real API server and scheduler."""

import gzip
import json
import shlex
from functools import cache
from pathlib import Path

from podplan.autoscaler.setup import autoscaler_setup
from podplan.objects.kinds import KINDS
from podplan.objects.node import Node
from podplan.objects.node_groups import parse_late
from podplan.objects.releases import nearest_release
from podplan.objects.times import parse_time
from podplan.objects.versions import Version
from podplan.simulation.addons.cluster_autoscaler.addon import CLUSTER_AUTOSCALER
from podplan.simulation.engine.start import Facts, Timing, begin
from podplan.sources.files import read_cluster
from podplan.sources.groups.files import read_node_groups


@cache
def cases():
    with gzip.open(Path(__file__).parents[1] / "data" / "autoscaler.jsonl.gz", "rt") as lines:
        return {case["name"]: case for case in map(json.loads, lines)}


def write_inputs(case, folder):
    """The paths of the cluster and of its groups."""
    cluster, groups = folder / "cluster.json", folder / "groups.json"
    cluster.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": case["objects"]}))
    groups.write_text(json.dumps(case["autoScalingGroups"]))
    return cluster, groups


def late_words(case):
    boot = case.get("boot", {"then": []})
    for step in boot["then"]:
        delay = f"@{step['afterSeconds']}s"
        yield from (f"label:{key}{delay}" for key in step["patch"]["metadata"]["labels"])
        if "spec" in step["patch"]:
            taints = (taint for node in boot["nodes"].values() for taint in node["spec"]["taints"])
            yield from (f"taint:{each['key']}={each['value']}:{each['effect']}{delay}" for each in taints)


def start_of(case, folder, node_startup=600):
    cluster, groups = write_inputs(case, folder)
    inventory = read_cluster([cluster])
    inventory.listed |= set(KINDS)
    reading = read_node_groups([groups], inventory.all(Node), case["flags"])
    version = Version.parse(case["kubernetesVersion"])
    setup = autoscaler_setup(reading.groups, inventory, version, shlex.join(case["flags"]), case["autoscalerVersion"])
    facts = Facts(
        inventory,
        nearest_release(version),
        parse_time(case["now"]),
        timing=Timing(1, 0, node_startup),
        addon_settings={CLUSTER_AUTOSCALER: setup},
        late=tuple(map(parse_late, late_words(case))),
    )
    return begin(facts)
