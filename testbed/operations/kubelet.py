"""Plays every node's kubelet: admits and starts bound pods, and finishes deletions."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from testbed.api import Api, Json, object_path, tolerating
from testbed.manifests import timestamp
from testbed.operations.mirror import Mirror, case_of
from testbed.operations.provisioner import provision
from testbed.operations.reading import is_serving, of_kind

# Every other image works. The last crashes unless its container has the variable CURE.
UNPULLABLE, CRASHING, MISCONFIGURED = (f"example.test/app:{tag}" for tag in ("1.1", "1.2", "1.3"))
CURE = "DATABASE_URL"
SIGTERM_EXIT = 143
_TICK_SECONDS = 0.1
_REJECTION_SECONDS = 0.2


@dataclass(frozen=True)
class Timing:
    """A probe's delay and a preStop sleep lengthen these, and a grace period cuts the second short."""

    startup: float
    shutdown: float


class Kubelet:
    def __init__(self, api: Api, mirror: Mirror, timing: Timing) -> None:
        self.api = api
        self.timing = timing
        self.silent_nodes: set[str] = set()
        self._mirror = mirror
        self._lock = threading.Lock()
        self._planned: set[tuple[str, str]] = set()
        # By case, UID and action: when it is due, and how it is done.
        self._due: dict[tuple[str, str, str], tuple[float, Callable[[], None]]] = {}
        mirror.listeners.append(self._observe)

    def is_busy(self, case: str) -> bool:
        with self._lock:
            return any(key[0] == case for key in self._due)

    def run_pods(self, stop: threading.Event) -> None:
        with ThreadPoolExecutor(4) as pool:
            while not stop.wait(_TICK_SECONDS):
                with self._lock:
                    ready = sorted((due, key) for key, (due, _) in self._due.items() if due <= time.monotonic())
                list(pool.map(self._act, [key for _, key in ready]))

    def go_silent(self, node: Json) -> None:
        """Also writes what the node controller would once the lease is overdue, which saves renewing every lease."""
        name, change = node["metadata"]["name"], {"type": "Ready", "lastTransitionTime": timestamp()}
        self.silent_nodes.add(name)
        self.api.set_status(node, {"conditions": [change | {"status": "Unknown"}]})
        for pod in filter(is_serving, of_kind(self._mirror.objects(case_of(node)), "Pod")):
            if pod["spec"]["nodeName"] == name:
                others = [each for each in pod["status"]["conditions"] if each["type"] != "Ready"]
                self.report(pod, {"conditions": [*others, change | {"status": "False"}]})

    def report(self, pod: Json, status: Json) -> None:
        # The UID keeps us from touching a StatefulSet's next pod of the same name.
        change = {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}
        self.api.send("PATCH", f"{object_path(pod)}/status", change)

    def _observe(self, item: Json) -> None:
        if item["kind"] == "PersistentVolumeClaim" and item["metadata"].get("annotations"):
            self._plan(item, item["metadata"]["resourceVersion"], 0.0, partial(provision, self.api, item))
        if item["kind"] != "Pod" or "nodeName" not in item["spec"]:
            return
        containers = item["spec"]["containers"]
        if "deletionTimestamp" in item["metadata"]:
            sleeps = (each.get("lifecycle", {}).get("preStop", {}).get("sleep", {}) for each in containers)
            needed = max(self.timing.shutdown, *(sleep.get("seconds", 0) for sleep in sleeps))
            grace = item["metadata"].get("deletionGracePeriodSeconds", 0)
            self._plan(item, "stop", min(needed, grace), partial(self._stop, item))
        elif item["status"]["phase"] == "Pending":
            delays = (each.get("readinessProbe", {}).get("initialDelaySeconds", 0) for each in containers)
            if reason := self._objection(item):
                self._plan(
                    item, "start", _REJECTION_SECONDS, partial(self.report, item, {"phase": "Failed", "reason": reason})
                )
            else:
                self._plan(item, "start", max(self.timing.startup, *delays), partial(self._start, item, timestamp()))

    def _plan(self, item: Json, action: str, delay: float, act: Callable[[], None]) -> None:
        uid = item["metadata"]["uid"]
        with self._lock:
            if (uid, action) not in self._planned and item["spec"].get("nodeName") not in self.silent_nodes:
                self._planned.add((uid, action))
                self._due[case_of(item), uid, action] = (time.monotonic() + delay, act)

    def _act(self, key: tuple[str, str, str]) -> None:
        with tolerating(404, 409, 422):
            self._due[key][1]()
        with self._lock:
            self._mirror.changed_at[key[0]] = time.monotonic()
            del self._due[key]

    def _objection(self, pod: Json) -> str:
        """The reason for which the pod's kubelet rejects it, or ""."""
        spec, neighbours = pod["spec"], self._mirror.objects(case_of(pod))
        for node in (
            each for each in neighbours if (each["kind"], each["metadata"]["name"]) == ("Node", spec["nodeName"])
        ):
            if "os" in spec and spec["os"]["name"] != node["metadata"]["labels"].get("kubernetes.io/os"):
                return "PodOSNotSupported"
            tolerated = {each.get("key") for each in spec.get("tolerations", [])}
            for taint in node["spec"].get("taints", []):
                if taint["effect"] == "NoExecute" and tolerated.isdisjoint({taint["key"], None}):
                    return "TaintToleration"
        return ""

    def _start(self, pod: Json, since: str) -> None:
        latest = self._mirror.latest(pod)
        if latest and "deletionTimestamp" not in latest["metadata"]:
            self.report(pod, started(pod, _trouble(pod), since) | {"startTime": since})

    def _stop(self, pod: Json) -> None:
        if "job-name" in pod["metadata"].get("labels", {}) and pod["status"]["phase"] in ("Pending", "Running"):
            self.report(pod, exited(self._mirror.latest(pod) or pod, SIGTERM_EXIT))
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        self.api.send("DELETE", object_path(pod), options)


def _trouble(pod: Json) -> str:
    for container in pod["spec"]["containers"]:
        if container["image"] == UNPULLABLE:
            return "ImagePullBackOff"
        cured = any(variable["name"] == CURE for variable in container.get("env", []))
        if container["image"] == CRASHING or (container["image"] == MISCONFIGURED and not cured):
            return "CrashLoopBackOff"
    return ""


def started(pod: Json, trouble: str, since: str) -> Json:
    """The status of a pod that is ready, or whose containers wait for this reason."""
    now, crashes = timestamp(), trouble == "CrashLoopBackOff"
    state = {"waiting": {"reason": trouble}} if trouble else {"running": {"startedAt": since}}
    conditions = [
        {"type": name, "status": "True", "lastTransitionTime": since} for name in ("PodScheduled", "Initialized")
    ]
    conditions += [
        {"type": name, "status": str(not trouble), "lastTransitionTime": now} for name in ("ContainersReady", "Ready")
    ]
    return {
        "phase": "Pending" if trouble and not crashes else "Running",
        "conditions": conditions,
        "containerStatuses": _containers(pod, state, restarts=3 * crashes),
    }


def exited(pod: Json, code: int) -> Json:
    now = timestamp()
    others = [each for each in pod["status"].get("conditions", []) if not each["type"].endswith("Ready")]
    return {
        "phase": "Failed" if code else "Succeeded",
        "conditions": [*others, {"type": "Ready", "status": "False", "lastTransitionTime": now}],
        "containerStatuses": _containers(pod, {"terminated": {"exitCode": code, "finishedAt": now}}, restarts=0),
    }


def _containers(pod: Json, state: Json, restarts: int) -> list[Json]:
    common = {"state": state, "ready": "running" in state, "restartCount": restarts, "imageID": ""}
    return [{key: each[key] for key in ("name", "image", "resources")} | common for each in pod["spec"]["containers"]]
