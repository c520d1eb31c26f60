"""Turns a plain healthy workload into an add-on, an operator's pods, or a fault."""

from collections.abc import Callable

from bench import objects
from bench.layout import Workload
from testbed.api import Json

# From a workload, its pods and its other objects, to all that stands in their place.
Trait = Callable[[Workload, list[Json], list[Json]], list[Json]]


def _main_containers(items: list[Json]) -> list[Json]:
    specs = (item["spec"]["template"]["spec"] if "template" in item["spec"] else item["spec"] for item in items)
    return [spec["containers"][0] for spec in specs if "containers" in spec]


def _autoscaler(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    for container in _main_containers(pods + others):
        container["command"] = ["./cluster-autoscaler", "--balance-similar-node-groups", "--expander=least-waste"]
    return pods + others


def _operated(api_version: str, kind: str, workload: Workload, items: list[Json], others: list[Json]) -> list[Json]:
    """The operator's resource owns the pods and budgets. Of the StatefulSet, only the disks are left."""
    for item in items:
        item["metadata"]["ownerReferences"] = [
            objects.owner_reference(kind, workload.name) | {"apiVersion": api_version}
        ]
    return items + [item for item in others if item["kind"] != "StatefulSet"]


def _postgres(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    budgets = []
    for role, members in (("primary", pods[:1]), ("replica", pods[1:])):
        labels = {"cnpg.io/cluster": workload.name, "cnpg.io/instanceRole": role}
        for pod in members:
            pod["metadata"]["labels"] = labels
        budget = objects.budget(workload, {"minAvailable": 1}, len(members), 1, labels)
        budget["metadata"]["name"] += f"-{role}"
        budgets.append(objects.stored(budget))
    return _operated("postgresql.cnpg.io/v1", "Cluster", workload, pods + budgets, others)


def _kafka(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    labels = {"strimzi.io/cluster": workload.name, "strimzi.io/kind": "Kafka"}
    for pod in pods:
        pod["metadata"]["labels"] = labels
    budget = objects.stored(objects.budget(workload, {"minAvailable": 2}, 3, 2, labels))
    return _operated("core.strimzi.io/v1beta2", "StrimziPodSet", workload, [*pods, budget], others)


def _sole_replica(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    return [*pods, *others, objects.stored(objects.budget(workload, {"minAvailable": 1}, 1, 1))]


def _crashing(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    for pod in pods:
        for condition in pod["status"]["conditions"]:
            condition["status"] = str("Ready" not in condition["type"])
        waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
        pod["status"]["containerStatuses"][0] |= {"ready": False, "restartCount": 40, "state": waiting}
    return [*pods, *_unready(others), objects.stored(objects.budget(workload, {"minAvailable": 1}, 0, 1))]


def _too_large(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    for container in _main_containers(pods + others):
        container["resources"] = {"requests": {"cpu": "1", "memory": "160Gi"}}
    for pod in pods:
        del pod["spec"]["nodeName"]
        pod["status"] = {"phase": "Pending"}
    return pods + _unready(others)


def _bare(workload: Workload, pods: list[Json], others: list[Json]) -> list[Json]:
    for pod in pods:
        del pod["metadata"]["ownerReferences"]
    return pods


def _unready(controllers: list[Json]) -> list[Json]:
    return [item | {"status": {"replicas": item["spec"]["replicas"]}} for item in controllers]


TRAITS: dict[str, Trait] = {
    "autoscaler": _autoscaler,
    "postgres": _postgres,
    "kafka": _kafka,
    "sole-replica": _sole_replica,
    "crashing": _crashing,
    "too-large": _too_large,
    "bare": _bare,
}
