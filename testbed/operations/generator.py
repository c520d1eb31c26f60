"""Generates a small cluster and one operation on it. A release, a seed and an index always give the same case."""

import copy
from collections.abc import Callable

from testbed.api import Json
from testbed.manifests import ZONE, ZONES, Dice, manifest, node, service
from testbed.operations import workloads
from testbed.operations.provisioner import DRIVER
from testbed.releases import Release

SIZES = (("2", "4Gi"), ("4", "8Gi"), ("4", "16Gi"), ("6", "12Gi"))


class Setting:
    """The objects of a case, which each operation adds to."""

    def __init__(self, dice: Dice, release: Release) -> None:
        self.dice = dice
        self.release = release
        self.nodes = [f"node-{number}" for number in range(dice.randint(3, 5))]
        zones = ZONES[: dice.randint(2, 3)]
        self.objects = [
            node(name, *dice.choice(SIZES), {ZONE: zones[number % len(zones)]})
            for number, name in enumerate(self.nodes)
        ]
        disks = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
        self.objects.append(manifest("storage.k8s.io/v1", "StorageClass", workloads.ZONAL_DISKS, **disks))
        self.objects += [workloads.bare_pod(dice, f"load-{name}", name) for name in self.nodes if dice.chance(0.4)]
        self.web = self.add(workloads.deployment(dice, "web", len(self.nodes)))
        if dice.chance(0.4):
            self.add(service("web", "default", {"app": "web"}))

    def add(self, item: Json) -> Json:
        self.objects.append(item)
        return item

    def add_database(self) -> Json:
        return self.add(workloads.stateful_set(self.dice, "db", len(self.nodes)))

    def add_agent(self) -> Json:
        return self.add(workloads.daemon_set(self.dice, "agent", self.release))

    def add_neighbours(self) -> None:
        guarded = [self.web, self.add_database()] if self.dice.chance(0.65) else [self.web]
        self.objects += [workloads.budget(self.dice, item, self.release) for item in guarded if self.dice.chance(0.6)]
        if self.dice.chance(0.6):
            self.add_agent()


def _drain(setting: Setting) -> Json:
    dice = setting.dice
    setting.add_neighbours()
    flags = [flag for flag in ("--ignore-daemonsets", "--delete-emptydir-data", "--force") if dice.chance(0.9)]
    if dice.chance(0.1):
        flags.append("--disable-eviction")
    nodes = sorted(dice.sample(setting.nodes, 2 if dice.chance(0.2) else 1))
    return {"about": "Nodes are drained.", "command": ["drain", *nodes, *flags]}


def _restart(setting: Setting) -> Json:
    return {"about": "A Deployment is restarted.", "command": ["rollout", "restart", "deployment/web"]}


def _recreate(setting: Setting) -> Json:
    setting.web["spec"]["strategy"] = {"type": "Recreate"}
    return _update(setting) | {"about": "A Deployment with the Recreate strategy gets a new template."}


def _update(setting: Setting) -> Json:
    dice, changed = setting.dice, copy.deepcopy(setting.web)
    container = changed["spec"]["template"]["spec"]["containers"][0]
    container["image"] = "example.test/app:2"
    container["resources"]["requests"]["cpu"] = dice.choice(["200m", "700m", "1500m"])
    if dice.chance(0.3):
        changed["spec"]["replicas"] += dice.choice([-1, 1])
    return {"about": "A Deployment gets a new template.", "command": ["apply"], "manifests": [changed]}


def _restart_database(setting: Setting) -> Json:
    setting.add_database()
    return {"about": "A StatefulSet is restarted.", "command": ["rollout", "restart", "statefulset/db"]}


def _restart_agent(setting: Setting) -> Json:
    setting.add_agent()
    return {"about": "A DaemonSet is restarted.", "command": ["rollout", "restart", "daemonset/agent"]}


def _scale(setting: Setting) -> Json:
    item = setting.add_database() if setting.dice.chance(0.4) else setting.web
    replicas = max(1, item["spec"]["replicas"] + setting.dice.choice([-2, -1, 1, 2, 3]))
    target = f"{item['kind'].lower()}/{item['metadata']['name']}"
    return {"about": "A workload is scaled.", "command": ["scale", target, "--replicas", str(replicas)]}


def _node_loss(setting: Setting) -> Json:
    dice = setting.dice
    setting.add_neighbours()
    for item in setting.objects:
        if item["kind"] in ("Pod", "Deployment", "StatefulSet"):
            spec = item["spec"] if item["kind"] == "Pod" else item["spec"]["template"]["spec"]
            toleration = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": dice.randint(1, 4)}
            spec["tolerations"] = [
                toleration | {"key": f"node.kubernetes.io/{key}"} for key in ("not-ready", "unreachable")
            ]
    return {"about": "A node goes silent.", "command": ["fail", dice.choice(setting.nodes)]}


KINDS: dict[str, Callable[[Setting], Json]] = {
    "drain": _drain,
    "restart": _restart,
    "fail": _node_loss,
    "update": _update,
    "scale": _scale,
    "statefulset": _restart_database,
    "recreate": _recreate,
    "daemonset": _restart_agent,
}
ROTA = (
    *("drain", "restart", "fail", "update", "drain", "scale"),
    *("statefulset", "drain", "recreate", "daemonset", "drain", "scale", "fail"),
)


def generate(release: Release, seed: int, index: int) -> Json:
    kind = ROTA[index % len(ROTA)]
    setting = Setting(Dice(f"operation {release.version} {seed} {index}"), release)
    operation = KINDS[kind](setting)
    return {
        "name": f"v{release.version}-{kind}-{seed}-{index:03}",
        "kubernetesVersion": f"v{release.version}",
        "podStartup": "3s",
        "podShutdown": "1.5s",
        **operation,
        "objects": setting.objects,
    }
