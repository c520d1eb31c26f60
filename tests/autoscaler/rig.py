"""Small clusters for the autoscaler's rules, scanned without a clock or a cloud."""

from msgspec import convert

from podplan.autoscaler.health import GroupSize
from podplan.autoscaler.observation import Observation
from podplan.autoscaler.outlook import Forecaster, sizes_as_found
from podplan.autoscaler.process import Autoscaler
from podplan.autoscaler.setup import autoscaler_setup
from podplan.cluster.building import build_state
from podplan.cluster.choices import Choices
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import KINDS
from podplan.objects.node_groups import InstanceSize, Members, NodeGroup
from podplan.objects.quantity import GIB
from podplan.objects.releases import Release
from podplan.objects.times import format_time, parse_time
from podplan.objects.versions import Version
from podplan.scheduler.config import scheduler_setup

NOW = parse_time("2025-01-15T12:00:00Z")
DAY = 86400
RELEASE = Release(Version(1, 31, 4))


def make(kind, name, *, age=DAY, labels=None, annotations=None, namespace="default", meta=None, **body):
    metadata = {
        "name": name,
        "uid": name,
        "namespace": namespace if KINDS[kind].type.namespaced else "",
        "creationTimestamp": format_time(NOW - age),
        "labels": labels or {},
        "annotations": annotations or {},
    }
    return convert({"metadata": metadata | (meta or {}), **body}, KINDS[kind].type)


def group(name="work", size=0, *, least=0, most=10, cpu=4, provider="aws", zones=("z-a",), gpus=0, **fields):
    return NodeGroup(
        name,
        provider,
        least,
        most,
        size,
        zones=zones,
        region="z",
        instance_types=("m",),
        size=InstanceSize(cpu * 1000, 16 * GIB, gpus),
        members=Members(labels={"lifecycle": name}),
        **fields,
    )


def node(name, *, ready=True, age=DAY, labels=None, annotations=None, taints=(), cordoned=False, **sizes):
    """It belongs to the group whose name is the start of its own."""
    own = {"kubernetes.io/hostname": name, "lifecycle": name.rpartition("-")[0]} | (labels or {})
    resources = {"cpu": "4", "memory": "16Gi", "pods": "110"} | sizes
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": format_time(NOW - age)}
    spec = {"unschedulable": cordoned, "taints": [{"key": key, "effect": "NoSchedule"} for key in taints]}
    status = {"capacity": resources, "allocatable": resources, "conditions": [condition]}
    return make("Node", name, age=age, labels=own, annotations=annotations, spec=spec, status=status)


def containers(cpu, **others):
    return [{"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu, **others}}}]


def pod(name, on="", *, cpu="1", owner="ReplicaSet", api="apps/v1", requests=None, spec=None, meta=None, **fields):
    """Its owner and its label `app` are the start of its name."""
    app = name.rpartition("-")[0]
    owners = [{"apiVersion": api, "kind": owner, "name": app, "uid": app, "controller": True}] if owner else []
    spec = {"nodeName": on, "priority": 0, "containers": containers(cpu, **requests or {})} | (spec or {})
    return make("Pod", name, labels={"app": app}, meta={"ownerReferences": owners} | (meta or {}), spec=spec, **fields)


def pods(app, count, **options):
    return [pod(f"{app}-{number}", **options) for number in range(count)]


def workload(kind, name, *, cpu="1", replicas=1, spec=None):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers(cpu)} | (spec or {})}
    body = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return make(kind, name, spec=body if kind == "DaemonSet" else body | {"replicas": replicas})


def budget(app, allowed, namespace="default"):
    spec = {"selector": {"matchLabels": {"app": app}}, "minAvailable": 1}
    return make("PodDisruptionBudget", app, namespace=namespace, spec=spec, status={"disruptionsAllowed": allowed})


class Rig:
    def __init__(self, groups, objects=(), flags="", version="1.31.5", choices=None):
        inventory = Inventory()
        inventory.add_all(objects)
        self.state = build_state(inventory, RELEASE, NOW)
        self.setup = autoscaler_setup(groups, inventory, RELEASE.version, flags, version)
        self.sizes = sizes_as_found(self.setup, self.state, NOW)
        self.autoscaler = Autoscaler(self.setup, choices or Choices(), NOW)

    def seen(self, after=0, **others):
        return Observation(self.state, NOW + after, self.sizes, self.state.pods_on(""), **others)

    def scan(self, after=0, **others):
        """Sizes follow the decision, but no node ever comes or goes."""
        scan = self.autoscaler.scan(self.seen(after, **others))
        for name, count in scan.abandoned.items():
            self.sizes[name] = GroupSize(self.sizes[name].target - count, self.sizes[name].unregistered[count:])
        for name, before, size in scan.scale_up.increases if scan.scale_up else ():
            self.sizes[name] = GroupSize(size, [*self.sizes[name].unregistered, *[NOW + after] * (size - before)])
        return scan

    def increases(self, after=0):
        scale_up = self.scan(after).scale_up
        return sorted(map(tuple, scale_up.increases)) if scale_up else []

    def message(self, after=0):
        (refusal,) = self.scan(after).refusals
        return refusal.message

    def template(self, name="work", after=0):
        return self.autoscaler.view(self.seen(after)).templates[name]

    def outlook(self):
        (waiting, *_) = self.state.pods_on("")
        return Forecaster(self.autoscaler, self.seen(), scheduler_setup(RELEASE)).outlook(waiting)

    def reasons(self, name):
        self.autoscaler.review_nodes(self.seen())
        return sorted(self.autoscaler.unremovable.get(name, {}))

    def removed(self, after=601):
        self.scan()
        return sorted(removal.node for removal in self.scan(after).removals)
