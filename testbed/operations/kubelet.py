"""Plays every node's kubelet: starts bound pods, finishes deletions and renews node leases."""

import queue
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from testbed.api import Api, Json, object_path, tolerating
from testbed.manifests import manifest, timestamp
from testbed.operations.provisioner import provision
from testbed.operations.watch import watching

LEASE_SECONDS = 1.0
TICK_SECONDS = 0.01


@dataclass(frozen=True)
class Timing:
    startup: float
    shutdown: float


class Kubelet:
    def __init__(self, api: Api, timing: Timing) -> None:
        self.api = api
        self.timing = timing
        self.silent_nodes: set[str] = set()
        self.pods: dict[str, Json] = {}
        self.last_activity = time.monotonic()
        self.events: queue.SimpleQueue[tuple[str, Json]] = queue.SimpleQueue()
        self.loops: list[Future[None]] = []
        self._due: dict[tuple[str, str], float] = {}  # by pod UID and "start" or "stop"

    def still_for(self) -> float:
        """Seconds since a pod last changed; 0 while one is starting or stopping."""
        return 0.0 if self._due or not self.events.empty() else time.monotonic() - self.last_activity

    def has_unscheduled_pods(self) -> bool:
        return any("nodeName" not in pod["spec"] for pod in list(self.pods.values()))

    def run_pods(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            while not self.events.empty():
                self._observe(*self.events.get())
            for (uid, action), due in sorted(self._due.items(), key=lambda entry: entry[1]):
                if due <= time.monotonic():
                    self._act(self.pods.get(uid), action)
                    self.last_activity = time.monotonic()
                    del self._due[uid, action]

    def _observe(self, change: str, item: Json) -> None:
        self.last_activity = time.monotonic()
        if item["kind"] == "PersistentVolumeClaim":
            if change != "DELETED":
                provision(self.api, item)
            return
        uid = item["metadata"]["uid"]
        if change == "DELETED":
            self.pods.pop(uid, None)
            return
        self.pods[uid] = item
        if "deletionTimestamp" in item["metadata"]:
            self._due.setdefault((uid, "stop"), time.monotonic() + self.timing.shutdown)
        elif "nodeName" in item["spec"] and item["status"]["phase"] == "Pending":
            self._due.setdefault((uid, "start"), time.monotonic() + self.timing.startup)

    def _act(self, pod: Json | None, action: str) -> None:
        if pod is None or pod["spec"].get("nodeName") in self.silent_nodes:
            return
        # The UID keeps us from touching a StatefulSet's next pod of the same name.
        identity = {"uid": pod["metadata"]["uid"]}
        with tolerating(404, 409, 422):
            if action == "stop":
                self.api.send("DELETE", object_path(pod), {"gracePeriodSeconds": 0, "preconditions": identity})
            elif "deletionTimestamp" not in pod["metadata"]:
                self.api.send("PATCH", f"{object_path(pod)}/status", {"metadata": identity, "status": _running()})

    def renew_leases(self, stop: threading.Event) -> None:
        names = [node["metadata"]["name"] for node in self.api.list("v1", "Node")]
        leases = {name: manifest("coordination.k8s.io/v1", "Lease", name, "kube-node-lease") for name in names}
        for name, lease in leases.items():
            with tolerating(409):
                self.api.create(lease | _renewal(name))
        while not stop.wait(LEASE_SECONDS):
            for name in leases.keys() - self.silent_nodes:
                self.api.patch(leases[name], _renewal(name))

    def check_alive(self) -> None:
        for loop in self.loops:
            if loop.done():
                loop.result()


def _renewal(node: str) -> Json:
    return {"spec": {"holderIdentity": node, "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}}


def _running() -> Json:
    now = timestamp()
    passed = ("PodScheduled", "Initialized", "ContainersReady", "Ready")
    conditions = [{"type": name, "status": "True", "lastTransitionTime": now} for name in passed]
    return {"phase": "Running", "startTime": now, "conditions": conditions}


@contextmanager
def fake_kubelet(api: Api, timing: Timing) -> Iterator[Kubelet]:
    kubelet, stop = Kubelet(api, timing), threading.Event()

    def enqueue(change: str, item: Json) -> None:
        kubelet.events.put((change, item))

    with watching(api, "Pod", enqueue), watching(api, "PersistentVolumeClaim", enqueue), ThreadPoolExecutor(2) as pool:
        kubelet.loops = [pool.submit(loop, stop) for loop in (kubelet.run_pods, kubelet.renew_leases)]
        try:
            yield kubelet
        finally:
            stop.set()
    kubelet.check_alive()
