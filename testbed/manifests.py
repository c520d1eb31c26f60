"""Builders and label names that the generators share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from random import Random
from typing import TypeVar

from testbed.api import Json

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
ZONES = ("zone-a", "zone-b", "zone-c")
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
IMAGE = "example.test/app:1"

T = TypeVar("T")


class Dice(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def some(self, options: Sequence[T], most: int) -> list[T]:
        """At least one of the options."""
        return self.sample(options, self.randint(1, min(most, len(options))))


def manifest(api_version: str, kind: str, name: str, namespace: str | None = None, /, **fields: object) -> Json:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def node(name: str, cpu: str, memory: str, labels: dict[str, str] | None = None, pods: int = 110) -> Json:
    resources = {"cpu": cpu, "memory": memory, "pods": str(pods)}
    ready = {"type": "Ready", "status": "True"}
    status = {"capacity": resources, "allocatable": dict(resources), "conditions": [ready]}
    item = manifest("v1", "Node", name, spec={}, status=status)
    item["metadata"]["labels"] = {HOSTNAME: name, "kubernetes.io/os": "linux", **(labels or {})}
    return item


def pod_spec(cpu: str, memory: str) -> Json:
    return {"containers": [{"name": "main", "image": IMAGE, "resources": {"requests": {"cpu": cpu, "memory": memory}}}]}


def service(name: str, namespace: str, selector: dict[str, str]) -> Json:
    spec = {"clusterIP": "None", "selector": selector, "ports": [{"port": 80}]}
    return manifest("v1", "Service", name, namespace, spec=spec)


def expression(key: str, operator: str, *values: str) -> Json:
    return {"key": key, "operator": operator, "values": list(values)} if values else {"key": key, "operator": operator}


def volume_affinity(key: str, *values: str) -> Json:
    return {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression(key, "In", *values)]}]}}


def qualified_name(item: Json) -> str:
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
