"""Generates a pod's volumes with the claims, PersistentVolumes, limits and capacities behind them."""

from testbed.api import Json
from testbed.manifests import HOSTNAME, ZONE, ZONES, manifest, volume_affinity
from testbed.scheduling.draft import Draft
from testbed.scheduling.foundation import DISK_DRIVER, POOL_DRIVER
from testbed.scheduling.nodes import BETA_ZONE
from testbed.store import api_versions

SIZES = ("1Gi", "5Gi", "20Gi", "80Gi")


def add_storage(draft: Draft) -> None:
    """What exists before any pod asks for it."""
    if draft.theme not in ("claims", "disks", "mixed", "preemption"):
        return
    dice = draft.dice
    for item in draft.of_kind("Node"):
        name = item["metadata"]["name"]
        if dice.chance(0.9):
            drivers = [_csi_driver(draft, driver, name) for driver in (DISK_DRIVER, POOL_DRIVER)]
            draft.add(manifest("storage.k8s.io/v1", "CSINode", name, spec={"drivers": drivers}))
    for _ in range(dice.randint(0, 5)):
        volume = _add_volume(draft, "local", dice.choice(["Available"] * 5 + ["Released"]))
        volume["metadata"]["labels"] = {"speed": dice.choice(["fast", "slow"])}
        volume["spec"]["nodeAffinity"] = volume_affinity(HOSTNAME, draft.node_name())
    if draft.since(21):
        for zone in dice.some(ZONES, 3):
            _add_capacity(draft, zone)


def _csi_driver(draft: Draft, driver: str, node_name: str) -> Json:
    entry: Json = {"name": driver, "nodeID": node_name}
    if draft.chance(0.4, disks=0.9):
        entry["allocatable"] = {"count": draft.dice.choice([1, 1, 1, 2, 3] if draft.theme == "disks" else [2, 4, 25])}
    return entry


def _add_capacity(draft: Draft, zone: str) -> None:
    kind = "CSIStorageCapacity"
    fields = {"storageClassName": "pooled", "nodeTopology": {"matchLabels": {ZONE: zone}}}
    item = draft.add(manifest(api_versions(draft.release)[kind], kind, zone, "default", **fields))
    item["capacity"] = draft.dice.choice(SIZES)
    if draft.dice.chance(0.3):
        item["maximumVolumeSize"] = draft.dice.choice(SIZES)


def add_volumes(draft: Draft, pod: Json, placed: bool) -> None:
    dice = draft.dice
    sources: list[Json] = []
    if draft.chance(0.0, disks=0.75 if placed else 0.6, mixed=0.2, preemption=0.2):
        sources.append(_inline_disk(draft))
    if draft.chance(0.0, claims=0.4 if placed else 0.95, disks=0.6, mixed=0.25, preemption=0.12):
        names = {_claim_name(draft, pod["metadata"]["namespace"], placed) for _ in range(dice.choice([1, 1, 2]))}
        sources += [{"persistentVolumeClaim": {"claimName": name}} for name in sorted(names)]
    if sources:
        pod["spec"]["volumes"] = [{"name": f"v{index}", **source} for index, source in enumerate(sources)]


def _inline_disk(draft: Draft) -> Json:
    read_only = draft.dice.chance(0.3)
    iscsi = {"targetPortal": "192.0.2.9:3260", "iqn": "iqn.2020-01.test.example:disk", "lun": 0}
    options: list[Json] = [
        {"awsElasticBlockStore": {"volumeID": "vol-0a1", "readOnly": read_only}},
        {"gcePersistentDisk": {"pdName": "shared", "readOnly": read_only}},
        {"iscsi": iscsi | {"readOnly": read_only}},
        {"rbd": {"monitors": ["192.0.2.8:6789"], "image": "shared", "readOnly": read_only}},
    ]
    # Favour one kind in each case, or clashes would be rare.
    favourite = options[len(draft.of_kind("Node")) % len(options)]
    return favourite if draft.dice.chance(0.85) else draft.dice.choice(options)


def _claim_name(draft: Draft, namespace: str, placed: bool) -> str:
    dice = draft.dice
    claims = draft.of_kind("PersistentVolumeClaim")
    existing = [claim for claim in claims if claim["metadata"]["namespace"] == namespace]
    if existing and dice.chance(0.1 if placed else 0.25):
        return str(dice.choice(existing)["metadata"]["name"])
    if not placed and dice.chance(0.02):
        return "missing"
    claim = _add_claim(draft, namespace)
    if placed or dice.chance(0.45):
        _bind(draft, claim)
    else:
        _leave_unbound(draft, claim)
    return str(claim["metadata"]["name"])


def _add_claim(draft: Draft, namespace: str) -> Json:
    exclusive = draft.since(27) and draft.chance(0.1, disks=0.35)
    spec = {
        "accessModes": ["ReadWriteOncePod" if exclusive else "ReadWriteOnce"],
        "resources": {"requests": {"storage": draft.dice.choice(SIZES)}},
    }
    name = draft.next_name("PersistentVolumeClaim", "claim")
    return draft.add(manifest("v1", "PersistentVolumeClaim", name, namespace, spec=spec))


def _add_volume(draft: Draft, storage_class: str, phase: str) -> Json:
    name = draft.next_name("PersistentVolume", "volume")
    spec = {
        "capacity": {"storage": draft.dice.choice(SIZES)},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "csi": {"driver": DISK_DRIVER, "volumeHandle": name},
    }
    return draft.add(manifest("v1", "PersistentVolume", name, spec=spec, status={"phase": phase}))


def _reserve(volume: Json, claim: Json) -> None:
    volume["spec"]["claimRef"] = {key: claim["metadata"][key] for key in ("namespace", "name")}
    volume["spec"]["accessModes"] = claim["spec"]["accessModes"]


def _bind(draft: Draft, claim: Json) -> None:
    dice = draft.dice
    volume = _add_volume(draft, "standard", "Bound")
    _reserve(volume, claim)
    if draft.chance(0.6, disks=0.1):
        volume["metadata"]["labels"] = {
            dice.choice([ZONE, ZONE, BETA_ZONE]): "__".join(dice.sample(ZONES, dice.choice([1, 1, 2])))
        }
    elif draft.chance(0.7, disks=0.1):
        volume["spec"]["nodeAffinity"] = volume_affinity(ZONE, *dice.some(ZONES, 2))
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    claim["spec"] |= {"storageClassName": "standard", "volumeName": volume["metadata"]["name"]}
    claim["status"] = {"phase": "Lost" if dice.chance(0.02) else "Bound"}


def _leave_unbound(draft: Draft, claim: Json) -> None:
    dice = draft.dice
    weights = {"local": 6, "pooled": 6, "two-zones": 3, "standard": 1, None: 2, "immediate": 0.5, "": 0.5}
    (storage_class,) = dice.choices(list(weights), list(weights.values()))
    if storage_class is not None:
        claim["spec"]["storageClassName"] = storage_class
    if storage_class != "local":
        if dice.chance(0.12):
            claim["metadata"]["annotations"] = {"volume.kubernetes.io/selected-node": draft.node_name()}
    elif dice.chance(0.25):
        claim["spec"]["selector"] = {"matchLabels": {"speed": "fast"}}
    elif dice.chance(0.2):
        volume = _add_volume(draft, "local", "Available")
        volume["spec"]["nodeAffinity"] = volume_affinity(HOSTNAME, draft.node_name())
        _reserve(volume, claim)
