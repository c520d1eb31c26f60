"""A case in the making: its dice, its part of the real cluster, and the workload that the operation aims at."""

import copy
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from testbed.api import Api, Json, object_path
from testbed.manifests import Dice, manifest
from testbed.operations.reading import is_live
from testbed.operations.runner import LiveCluster
from testbed.operations.workloads import BUILDERS
from testbed.releases import Release

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
ANY_KIND = tuple(BUILDERS)
ROLLED = ("Deployment", "StatefulSet", "DaemonSet")
REPLICATED = ("Deployment", "StatefulSet")


class Feature(NamedTuple):
    """Something that a case may have. The report counts it under the name of its function."""

    add: Callable[["Scene"], None]
    kinds: tuple[str, ...] = ANY_KIND
    weight: float = 1.0
    since: int = 0  # the first minor release that has it


@dataclass
class Scene:
    dice: Dice
    cluster: LiveCluster
    # How its workloads are written: with kubectl's `apply`, `apply --server-side` or `create`.
    manner: str
    # The manifest of the workload that the operation aims at, as its author has it now.
    subject: Json = field(default_factory=dict)
    # The manifests of it that have been sent, oldest first.
    revisions: list[Json] = field(default_factory=list)
    # What an apply sends before it.
    companions: list[Json] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    # Whether admission may refuse a pod by now.
    is_guarded: bool = False

    @property
    def name(self) -> str:
        """Also that of its namespace."""
        return self.cluster.name

    @property
    def api(self) -> Api:
        return self.cluster.plane.api

    @property
    def release(self) -> Release:
        return self.cluster.plane.release

    @property
    def app(self) -> str:
        return str(self.subject["metadata"]["name"])

    def add_some(self, options: Sequence[Feature], count: int) -> None:
        fitting = [each for each in options if self.subject["kind"] in each.kinds and each.since <= self.release.minor]
        fitting = [each for each in fitting if each.weight]
        for _ in range(min(count, len(fitting))):
            [chosen] = self.dice.choices(fitting, [each.weight for each in fitting])
            fitting.remove(chosen)
            self.features.append(chosen.add.__name__.strip("_").replace("_", " "))
            chosen.add(self)

    def add_namespace(self, name: str) -> Json:
        namespace = self.api.create(manifest("v1", "Namespace", name))
        self.add_account("default", name)
        return namespace

    def add_account(self, name: str, namespace: str) -> None:
        # Before 1.21 a mounted token needs a controller that does not run here.
        mounts = self.release.minor >= 21
        self.api.create(manifest("v1", "ServiceAccount", name, namespace, automountServiceAccountToken=mounts))

    def send_subject(self) -> None:
        """Leaves what kubectl would, at a fraction of the cost. A history only ever adds or changes fields."""
        item = copy.deepcopy(self.subject)
        if self.manner == "apply":
            item["metadata"]["annotations"] = {LAST_APPLIED: json.dumps(self.subject)}
        if self.manner == "server-side apply":
            path = f"{object_path(item)}?fieldManager=kubectl&force=true"
            self.api.send("PATCH", path, item, "application/apply-patch+yaml")
        elif self.revisions:
            self.patch(item)
        else:
            self.api.create(item)
        self.revisions.append(copy.deepcopy(self.subject))

    def patch(self, change: Json) -> None:
        """As `kubectl patch` does to the live workload, behind its author's back."""
        path = f"{object_path(self.subject)}?fieldManager=kubectl-patch"
        self.api.send("PATCH", path, change, "application/strategic-merge-patch+json")

    def pods(self) -> list[Json]:
        """The subject's placed pods. Their order does not depend on their random names."""
        mine = (pod for pod in self.cluster.objects("Pod") if pod["metadata"].get("labels", {}).get("app") == self.app)
        placed = (pod for pod in mine if is_live(pod) and "nodeName" in pod["spec"])
        return sorted(placed, key=lambda pod: pod["spec"]["nodeName"])

    def pick(self, options: Sequence[Json]) -> list[Json]:
        """One of the live objects, or none if there is none. It takes one throw, however many there are."""
        position = int(self.dice.random() * len(options))
        return list(options[position : position + 1])

    def busy_node(self) -> str:
        return next((pod["spec"]["nodeName"] for pod in self.pick(self.pods())), self.nodes[0])
