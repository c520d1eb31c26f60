"""Plays a CSI driver for zonal disks: a claim gets its volume in the zone of the node chosen for its pod."""

from testbed.api import Api, Json, tolerating
from testbed.manifests import ZONE, manifest, volume_affinity

DRIVER = "disk.example.test"


def provision(api: Api, claim: Json) -> None:
    metadata, spec = claim["metadata"], claim["spec"]
    node_name = metadata.get("annotations", {}).get("volume.kubernetes.io/selected-node")
    if node_name is None or spec.get("volumeName"):
        return
    name = f"{metadata['namespace']}-pvc-{metadata['uid']}"
    volume: Json = {
        "capacity": spec["resources"]["requests"],
        "accessModes": spec["accessModes"],
        "storageClassName": spec["storageClassName"],
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
    }
    if zone := api.get(manifest("v1", "Node", node_name))["metadata"]["labels"].get(ZONE):
        volume["nodeAffinity"] = volume_affinity(ZONE, zone)
    with tolerating(409):
        api.create(manifest("v1", "PersistentVolume", name, spec=volume))
