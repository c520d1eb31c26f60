"""Generates nodes with odd sizes, missing labels, taints and cached images."""

import json

from testbed.api import Json
from testbed.manifests import IMAGE, ZONE, ZONES, node
from testbed.scheduling.draft import Draft

BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
GPU = "example.test/gpu"
POOLS = ("general", "compute", "spot")
TAINT_KEYS = ("dedicated", "fenced", "old")
IMAGE_SIZES = {
    IMAGE: 90_000_000,
    "example.test/java:17": 480_000_000,
    "example.test/huge:2019": 5_400_000_000,
    "example.test/tool:latest": 150_000_000,
    "example.test/tiny:1": 9_000_000,
}
SIZES = (("1930m", "7291Mi"), ("2", "4Gi"), ("3920m", "15Gi"), ("4", "8G"), ("8", "32Gi"), ("16", "24Gi"))


def add_nodes(draft: Draft) -> None:
    dice = draft.dice
    few = draft.theme in ("claims", "disks", "preemption")
    zoned = dice.choice([1.0, 1.0, 1.0, 0.8, 0.0 if draft.theme != "claims" else 1.0])
    sizes = SIZES[:4] if draft.theme == "preemption" else dice.some(SIZES, 4)
    for _ in range(dice.randint(2, 5) if few else dice.randint(3, 12)):
        cpu, memory = dice.choice(sizes)
        pods = dice.randint(2, 5) if draft.chance(0.04, resources=0.15) else 110
        item = node(draft.next_name("Node", "node"), cpu, memory, _labels(draft, zoned), pods)
        item["spec"] = _spec(draft)
        _add_resources(draft, item["status"])
        cached = [name for name in IMAGE_SIZES if dice.chance(0.35)]
        item["status"]["images"] = [{"names": [name], "sizeBytes": IMAGE_SIZES[name]} for name in cached]
        draft.add(item)


def _labels(draft: Draft, zoned: float) -> dict[str, str]:
    dice = draft.dice
    labels = {"pool": dice.choice(POOLS)}
    if dice.chance(0.9):
        labels["generation"] = dice.choice(["3", "5", "7", "10", "next"])
    if dice.chance(0.8):
        labels["rack"] = dice.choice(["r1", "r2", "r3", "r4", ""])
    if dice.chance(zoned):
        labels[ZONE] = dice.choice(ZONES)
        if dice.chance(0.15):
            labels[BETA_ZONE] = labels[ZONE]
    if draft.chance(0.03, nodes=0.15):
        labels["kubernetes.io/os"] = "windows"
    return labels


def _spec(draft: Draft) -> Json:
    dice = draft.dice
    taints = []
    for key in TAINT_KEYS:
        if draft.chance(0.04, nodes=0.15):
            taints.append({"key": key, "value": dice.choice(["true", "gpu"]), "effect": "NoSchedule"})
        elif draft.chance(0.015, nodes=0.05):
            taints.append({"key": key, "effect": "NoExecute"})
        if draft.chance(0.08, nodes=0.25):
            taints.append({"key": key, "value": "true", "effect": "PreferNoSchedule"})
    spec: Json = {"taints": taints} if taints else {}
    if draft.chance(0.05, nodes=0.15):
        spec["unschedulable"] = True
    return spec


def _add_resources(draft: Draft, status: Json) -> None:
    dice = draft.dice
    extra = {}
    if dice.chance(0.85):
        extra["ephemeral-storage"] = dice.choice(["20Gi", "95551679124"])
    if draft.chance(0.2, resources=0.5):
        extra[GPU] = dice.choice(["0", "1", "2", "8"])
    if draft.chance(0.1, resources=0.4):
        extra["hugepages-2Mi"] = "512Mi"
    status["capacity"] |= extra
    status["allocatable"] |= extra
    if dice.chance(0.05):
        del status["allocatable"]


def add_avoid_annotations(draft: Draft) -> None:
    """Feeds NodePreferAvoidPods, and shows that later releases ignore the annotation."""
    owners = draft.of_kind("ReplicaSet") + draft.of_kind("ReplicationController") + draft.of_kind("StatefulSet")
    for item in draft.of_kind("Node"):
        if owners and draft.chance(0.05 if draft.since(23) else 0.5):
            avoided = [
                {"podSignature": {"podController": owner_reference(one)}} for one in owners if draft.dice.chance(0.7)
            ]
            text = json.dumps({"preferAvoidPods": avoided})
            item["metadata"]["annotations"] = {"scheduler.alpha.kubernetes.io/preferAvoidPods": text}


def owner_reference(owner: Json) -> Json:
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **identity, "controller": True}
