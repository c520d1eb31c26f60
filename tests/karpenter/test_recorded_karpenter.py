"""What Karpenter 1.14.1 did, with its kwok provider, against a real API server, scheduler and controllers."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

import podplan
from tests.builders import load

with gzip.open(Path(__file__).parents[1] / "data" / "karpenter.jsonl.gz", "rt") as lines:
    CATALOGUE, *CASES = map(json.loads, lines)

REASONS = {
    "Can't replace with a cheaper node": "no-cheaper-node",
    "Not all pods would schedule": "no-destination",
    "Can't remove without creating": "needs-several-nodes",
    "SpotToSpotConsolidation is disabled": "spot-to-spot-off",
    "SpotToSpotConsolidation requires": "too-few-spot-types",
    "Filtering by price": "min-values",
    "has consolidation disabled": "consolidation-off",
    "policy WhenEmpty": "not-empty",
    "Disruption is blocked through": "opted-out",
    'Pod has "karpenter.sh/do-not-disrupt"': "not-safe-to-evict",
    "Pdb prevents pod evictions": "budget-spent",
    "does not support multiple PDBs": "several-budgets",
    "No allowed disruptions": "pool-budget",
    "Failed to drain node": "draining",
}


def launched(outcome):
    return Counter((each["nodePool"], each["instanceType"], each["capacityType"]) for each in outcome["nodeClaims"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_podplan_does_what_karpenter_did(case, tmp_path):
    (types := tmp_path / "types.json").write_text(json.dumps(CATALOGUE))
    timing = {"node_startup": "4s", "pod_startup": "1s", "pod_shutdown": "0s"}
    cluster = load(case["objects"], instance_types=types, now=case["now"], **timing)
    result = podplan.simulate(cluster, runs=3, search=0, duration="10m", group_by="placement", fixes="none")
    ours, real = result.to_dict()["outcomes"][0], case["expected"]
    assert launched(ours) == launched(real)
    assert {each["zone"] for each in ours["nodeClaims"]} <= {z for each in real["nodeClaims"] for z in each["zones"]}
    assert ours["pending"] == real["pending"]
    assert [name for name in ours["removedNodes"] if "-new-" not in name] == real["removedNodes"]
    for node, events in real["unremovable"].items():
        wanted = {reason for text, reason in REASONS.items() if any(text in each for each in events)}
        assert wanted <= set(ours["unremovable"][node])
