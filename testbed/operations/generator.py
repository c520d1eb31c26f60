"""Builds a small cluster with a past on real controllers, and chooses one operation on it.

A release, a seed and an index fix every throw of the dice. Where the real scheduler breaks a tie, the case may differ.
"""

import copy
from collections.abc import Callable
from typing import NamedTuple

from testbed.api import Json
from testbed.manifests import ZONE, ZONES, Dice, manifest, node, service
from testbed.operations import workloads
from testbed.operations.guards import guards_for, quota_on_objects
from testbed.operations.histories import HISTORIES, SLOW_STOP_SECONDS, TRAITS
from testbed.operations.mutations import mutations_for
from testbed.operations.provisioner import DRIVER
from testbed.operations.reading import owner_uid
from testbed.operations.runner import LiveCluster
from testbed.operations.scene import Feature, Scene

SIZES = (("2", "4Gi"), ("4", "8Gi"), ("4", "16Gi"), ("6", "12Gi"))
NAMES = {"Deployment": "web", "StatefulSet": "db", "DaemonSet": "agent", "Job": "batch"}


def _drain(scene: Scene) -> Json:
    dice = scene.dice
    flags = [flag for flag in ("--ignore-daemonsets", "--delete-emptydir-data", "--force") if dice.chance(0.93)]
    if dice.chance(0.1):
        flags.append("--disable-eviction")
    if "pre stop sleep" in scene.features:
        flags.append(f"--timeout={dice.choice([SLOW_STOP_SECONDS - 3, 120])}s")
    nodes = {scene.busy_node(), *dice.sample(scene.nodes, int(dice.chance(0.2)))}
    return {"command": ["drain", *sorted(nodes), *flags]}


def _fail(scene: Scene) -> Json:
    return {"command": ["fail", scene.busy_node()]}


def _target(scene: Scene) -> list[str]:
    return [f"{scene.subject['kind'].lower()}/{scene.app}", "-n", scene.name]


def _restart(scene: Scene) -> Json:
    return {"command": ["rollout", "restart", *_target(scene)]}


def _scale(scene: Scene) -> Json:
    replicas = max(0, scene.subject["spec"]["replicas"] + scene.dice.choice([-2, -1, -1, 1, 1, 2, 3]))
    return {"command": ["scale", *_target(scene), "--replicas", str(replicas)]}


def _applying(scene: Scene) -> Json:
    manifests = [*scene.companions, scene.subject]
    return {"command": ["apply"], "manifests": manifests, "serverSide": scene.manner == "server-side apply"}


def _edit(scene: Scene) -> Json:
    if scene.subject["kind"] != "Job" and scene.dice.chance(0.15):
        scene.features.append("exported from the live object")
        scene.subject["spec"] = copy.deepcopy(scene.api.get(scene.subject)["spec"])
    scene.add_some(mutations_for(scene), scene.dice.choice([0, 1, 1, 1, 1, 1, 2, 2, 2, 3]))
    return _applying(scene)


def _adopt(scene: Scene) -> Json:
    """The workload was deleted with `--cascade=orphan`, and comes back."""
    uid = scene.api.get(scene.subject)["metadata"]["uid"]
    scene.api.delete(scene.subject)
    scene.cluster.settle()
    for item in scene.cluster.objects():
        if owner_uid(item) == uid:
            scene.api.patch(item, {"metadata": {"ownerReferences": None}})
    scene.cluster.settle()
    scene.add_some(mutations_for(scene)[:4], scene.dice.randint(0, 1))
    return _applying(scene)


def _missing_namespace(scene: Scene) -> None:
    name = scene.subject["metadata"]["namespace"] = f"{scene.name}-new"
    if scene.dice.chance(0.5):
        account = manifest("v1", "ServiceAccount", "default", name, automountServiceAccountToken=False)
        scene.companions += [manifest("v1", "Namespace", name), account]


def _terminating_namespace(scene: Scene) -> None:
    name = scene.subject["metadata"]["namespace"] = f"{scene.name}-old"
    scene.api.delete(scene.add_namespace(name))
    scene.cluster.settle()


def _removed_api_version(scene: Scene) -> None:
    scene.companions.append(
        workloads.budget(scene.dice, scene.subject, scene.release) | {"apiVersion": "policy/v1beta1"}
    )


def _limited_claim(scene: Scene) -> None:
    limits = [{"type": "PersistentVolumeClaim", "max": {"storage": "10Gi"}}]
    scene.api.create(manifest("v1", "LimitRange", "claims", scene.name, spec={"limits": limits}))
    scene.cluster.settle()
    spec = workloads.claim_spec(scene.name, scene.dice.choice(["1Gi", "50Gi"]))
    scene.companions.append(manifest("v1", "PersistentVolumeClaim", "files", scene.name, spec=spec))


def _counted_objects(scene: Scene) -> None:
    if "quota on objects" not in scene.features:
        quota_on_objects(scene)
        scene.cluster.settle()


def _create(scene: Scene) -> Json:
    kind = scene.dice.choice(["Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job"])
    scene.subject = workloads.BUILDERS[kind](scene.dice, scene.name, "fresh", scene.release)
    hurdles = (_missing_namespace, _terminating_namespace, _removed_api_version, _limited_claim, _counted_objects)
    scene.add_some([Feature(each) for each in hurdles], int(scene.dice.chance(0.75)))
    return _applying(scene)


class Operation(NamedTuple):
    choose: Callable[[Scene], Json]
    # The kinds of workload that it aims at, the likelier ones more than once.
    kinds: tuple[str, ...]


_SCALED = ("Deployment",) * 4 + ("StatefulSet",) * 3
OPERATIONS = {
    "drain": Operation(_drain, (*_SCALED, "Job", "Job")),
    "fail": Operation(_fail, (*_SCALED, "Job")),
    "restart": Operation(_restart, (*_SCALED, "DaemonSet", "DaemonSet")),
    "scale": Operation(_scale, _SCALED),
    "edit": Operation(_edit, (*_SCALED, "Deployment", "DaemonSet", "DaemonSet", "Job")),
    "adopt": Operation(_adopt, (*_SCALED, "DaemonSet")),
    "create": Operation(_create, ("Deployment",)),
}
ROTA = (
    *("drain", "edit", "restart", "scale", "fail", "edit", "drain", "create", "adopt", "edit"),
    *("drain", "edit", "restart", "scale", "drain", "edit", "drain", "create", "edit", "edit"),
)


def _add_cluster(scene: Scene) -> None:
    dice, name = scene.dice, scene.name
    scene.add_namespace(name)
    zones = ZONES[: dice.randint(2, 3)]
    scene.nodes = [f"{name}-node-{number}" for number in range(dice.randint(3, 4))]
    for number, each in enumerate(scene.nodes):
        labels = {ZONE: f"{name}-{zones[number % len(zones)]}", workloads.CASE_LABEL: name}
        scene.api.create(node(each, *dice.choice(SIZES), labels))
    disks = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
    scene.api.create(manifest("storage.k8s.io/v1", "StorageClass", name, **disks))


def _add_workloads(scene: Scene, kind: str, *, moves_pods: bool) -> None:
    dice = scene.dice
    scene.subject = workloads.BUILDERS[kind](dice, scene.name, NAMES[kind], scene.release)
    scene.add_some(TRAITS, dice.choice([0, 0, 1, 1, 2]))
    scene.send_subject()
    if kind in _SCALED and dice.chance(0.5):
        scene.api.create(service(scene.app, scene.name, {"app": scene.app, "tier": "front"}))
    if moves_pods and dice.chance(0.55 if kind in _SCALED else 0.15):
        scene.api.create(workloads.budget(dice, scene.subject, scene.release))
    if dice.chance(0.45 if moves_pods else 0.15):
        other = dice.choice(["Deployment", "StatefulSet", "DaemonSet"])
        scene.api.create(workloads.BUILDERS[other](dice, scene.name, "other", scene.release))
    scene.cluster.settle()


def generate(cluster: LiveCluster, seed: int, index: int) -> Json:
    """Returns the case, with the cluster at rest and ready for its command."""
    version, verb = cluster.plane.release.version, ROTA[index % len(ROTA)]
    dice, operation = Dice(f"operation {version} {seed} {index}"), OPERATIONS[verb]
    kind = dice.choice(operation.kinds)
    scene = Scene(dice, cluster, dice.choice(["apply"] * 6 + ["create", "server-side apply"]))
    scene.features += [verb, kind, *([f"made by {scene.manner}"] if verb == "edit" else [])]
    _add_cluster(scene)
    _add_workloads(scene, kind, moves_pods=verb in ("drain", "fail"))
    scene.add_some(HISTORIES, dice.choice([0, 1, 1, 1, 2]) if verb != "create" else 0)
    if dice.chance(0.35):
        scene.add_some(guards_for(scene), 1)
        scene.is_guarded = True
        cluster.settle()
    timing = cluster.kubelet.timing
    return {
        "name": f"v{version}-{verb}-{seed}-{index:03}",
        "kubernetesVersion": f"v{version}",
        "podStartup": f"{timing.startup:g}s",
        "podShutdown": f"{timing.shutdown:g}s",
        **operation.choose(scene),
        "features": scene.features,
    }
