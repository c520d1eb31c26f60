"""One case's part of a stage: waits for it to come to rest, carries out its command, and records the course."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from testbed import store
from testbed.api import Json, tolerating
from testbed.control_plane import ControlPlane
from testbed.manifests import timestamp
from testbed.operations.end_state import end_state
from testbed.operations.kubelet import Kubelet, Timing
from testbed.operations.mirror import kinds_watched
from testbed.operations.reading import condition, is_live, of_kind, owner_uid, pods_wanted_by_job
from testbed.operations.stage import QUOTA_RECOUNT_SECONDS, Stage, stage

AT_ONCE = Timing(startup=0.0, shutdown=0.0)
# A case is at rest when its own timers have run out, and this many pulses have come back with nothing changed.
_QUIET_PULSES = 3
_SCHEDULER_BACKOFF_SECONDS = 10.0
_JOB_BACKOFF_SECONDS = 10.0
_DRAIN_RETRY_SECONDS = 12.0  # two of kubectl's retries
_LONGEST_TOLERATION_SECONDS = 20  # longer ones, such as the default, are not waited for
# No generated operation needs half as many, so controllers that have made more will never stop.
_MOST_NEW_PODS = 30
_TIMED_OUT = re.compile(r"Client\.Timeout|context deadline exceeded|TLS handshake timeout")
_CREATORS = ("ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job")


def perform(plane: ControlPlane, case: Json) -> Json:
    """Runs a case of your own on an emptied control plane, and returns it as recorded.

    Its `objects` may be manifests or a dump. Its `manifests`, if any, are applied first and left to settle.
    Its `command` holds kubectl's arguments, or is `apply` alone, or `fail` and node names.
    """
    with live_cluster(plane, case["objects"], case.get("schedulerConfig")) as cluster:
        cluster.kubelet.timing = Timing(*(float(case[key].removesuffix("s")) for key in ("podStartup", "podShutdown")))
        return cluster.record(case)


@contextmanager
def live_cluster(plane: ControlPlane, objects: list[Json], config: Json | None = None) -> Iterator["LiveCluster"]:
    """The objects are in place before any controller starts, so none of them sees half a dump."""
    store.wipe(plane)
    try:
        store.load(plane.api, objects)
        with stage(plane, AT_ONCE, config) as staged:
            cluster = LiveCluster(staged, "")
            cluster.settle()
            yield cluster
    finally:
        store.wipe(plane)


@dataclass
class LiveCluster:
    stage: Stage
    # What the names of its namespaces and nodes begin with. "" if it has the control plane to itself.
    name: str
    # Where the states of its pods since the command began start.
    _first_state: int = 0
    _output: str = ""

    @property
    def plane(self) -> ControlPlane:
        return self.stage.plane

    @property
    def kubelet(self) -> Kubelet:
        return self.stage.kubelet

    def objects(self, *kinds: str) -> list[Json]:
        found = self.stage.mirror.objects(self.name)
        return sorted(of_kind(found, *kinds) if kinds else found, key=lambda item: item["metadata"]["name"])

    def dump(self, *, managed_fields: bool = False) -> list[Json]:
        """What `kubectl get -o json` prints of it."""
        dropped = "" if managed_fields else "managedFields"
        return [
            item | {"metadata": {key: value for key, value in item["metadata"].items() if key != dropped}}
            for item in store.in_creation_order(self.objects())
        ]

    def record(self, case: Json) -> Json:
        """Carries out the case's command, and adds the dump that was taken before it and the course that it took."""
        verb, *arguments = case["command"]
        server_side = case.get("serverSide", False)
        before, began = self.dump(managed_fields=server_side), timestamp()
        self._first_state, self._output = len(self.stage.mirror.pod_states[self.name]), ""
        succeeded = self.apply(case["manifests"], server_side=server_side) if case.get("manifests") else True
        if verb == "drain":
            succeeded &= self.drain(arguments)
        elif verb == "fail":
            self.fail(arguments)
        elif verb != "apply":
            succeeded &= self._succeeds(verb, *arguments)
            self.settle()
        after = self.dump()
        course = {"succeeded": succeeded, "output": self._output[-1000:], "restless": self._is_restless()}
        course |= {"pods": self._pod_states(), "after": after}
        expected = end_state(after) | ({"drained": succeeded} if verb == "drain" else {})
        return case | {"objects": before, "now": began, "course": course, "expected": expected}

    def settle(self) -> None:
        self._await_rest()
        # A controller that a quota has refused retries ever more rarely. A touch stands for the wait.
        while self.objects("ResourceQuota") and not self._is_restless():
            seen = len(self._pod_states())
            for item in self.objects(*_CREATORS):
                with tolerating(404):
                    self.plane.api.patch(item, {"metadata": {"annotations": {"testbed/touched": str(time.time())}}})
            self._await_rest()
            if len(self._pod_states()) == seen:
                return

    def kubectl(self, *arguments: str) -> None:
        if not self._succeeds(*arguments):
            raise RuntimeError(f"kubectl {' '.join(arguments)} failed:\n{self._output}")

    def apply(self, manifests: list[Json], *, server_side: bool = False) -> bool:
        path = self.plane.folder / f"manifests{self.name}.json"
        # For a List, kubectl would download and parse the whole OpenAPI document.
        path.write_text("\n".join(map(json.dumps, manifests)))
        succeeded = self._succeeds("apply", "-f", str(path), *(["--server-side", "--force-conflicts"] * server_side))
        self.settle()
        return succeeded

    def drain(self, arguments: Sequence[str]) -> bool:
        """Whether kubectl exited 0. One that has tried again, and goes on waiting while nothing moves, is stopped."""
        with self.plane.run("kubectl", ["drain", *arguments], f"kubectl{self.name}") as process:

            def has_exited() -> bool:
                return process.child.poll() is not None

            self.stage.wait_until(lambda: has_exited() or "cordoned" in process.output(), "kubectl drain to start")
            began = time.monotonic()
            self.stage.wait_until(
                lambda: has_exited() or (self._is_at_rest(began, _DRAIN_RETRY_SECONDS) and self._holds_pods(arguments)),
                "kubectl drain",
            )
            drained, self._output = process.child.poll() == 0, process.output()
        if "unknown flag" in self._output:
            raise RuntimeError(f"kubectl {self.plane.release.version}: {self._output}")
        self.settle()
        return drained

    def fail(self, names: Sequence[str]) -> None:
        for node in self.objects("Node"):
            if node["metadata"]["name"] in names:
                self.kubelet.go_silent(node)

        def are_tainted() -> bool:
            lost = [node for node in self.objects("Node") if node["metadata"]["name"] in names]
            return all(any(taint["effect"] == "NoExecute" for taint in node["spec"].get("taints", [])) for node in lost)

        self.stage.wait_until(are_tainted, "the node lifecycle controller")
        self.settle()

    def clear(self) -> None:
        """Delete what would cost the other cases time. Workloads that are at rest with all pods placed cost none."""
        kinds = ["DaemonSet", "ResourceQuota", "Node"]
        kinds += [kind for kind in kinds_watched(self.plane.release) if kind.startswith(("Mutating", "Validating"))]
        if self._is_restless() or any("nodeName" not in pod["spec"] for pod in self.objects("Pod")):
            kinds = ["PodDisruptionBudget", "Deployment", *_CREATORS, *kinds]
        for kind in dict.fromkeys(kinds):
            store.remove(self.plane.api, self.objects(kind))
        store.remove(self.plane.api, [pod for pod in self.objects("Pod") if "nodeName" not in pod["spec"]])

    def _holds_pods(self, nodes: Sequence[str]) -> bool:
        """Whether a drain of these nodes has anything left to wait for."""
        daemons = {item["metadata"]["uid"] for item in self.objects("DaemonSet")}
        return any(
            pod["spec"].get("nodeName") in nodes and owner_uid(pod) not in daemons for pod in self.objects("Pod")
        )

    def _succeeds(self, *arguments: str) -> bool:
        with self.plane.run("kubectl", arguments, f"kubectl{self.name}") as process:
            self.stage.wait_until(lambda: process.child.poll() is not None, "kubectl")
            self._output = process.output()
            if _TIMED_OUT.search(self._output):
                raise TimeoutError(f"kubectl got no answer from the API server:\n{self._output}")
            return process.child.returncode == 0

    def _pod_states(self) -> list[Json]:
        return self.stage.mirror.pod_states[self.name][self._first_state :]

    def _is_restless(self) -> bool:
        return bool(self._first_state) and len({state["uid"] for state in self._pod_states()}) > _MOST_NEW_PODS

    def _await_rest(self) -> None:
        began = time.monotonic()
        self.stage.wait_until(lambda: self._is_at_rest(began) or self._is_restless(), "the cluster to come to rest")

    def _is_at_rest(self, since: float, client_timer: float = 0.0) -> bool:
        since = max(since, self.stage.mirror.changed_at[self.name])
        if self.stage.pulses_since(since) < _QUIET_PULSES or self.kubelet.is_busy(self.name):
            return False
        objects = self.objects()
        if any(map(_awaits_an_answer, objects)):
            return False
        return self.stage.pulses_since(since + max(client_timer, *self._timers(objects))) >= _QUIET_PULSES

    def _timers(self, objects: list[Json]) -> Iterator[float]:
        """For how many seconds after the last change a real component may still be waiting to act."""
        yield 0.0
        for item in of_kind(objects, "Deployment", *_CREATORS):
            yield item["spec"].get("minReadySeconds", 0)
            owned = [pod for pod in of_kind(objects, "Pod") if owner_uid(pod) == item["metadata"]["uid"]]
            if item["kind"] == "Job" and sum(map(is_live, owned)) < pods_wanted_by_job(item):
                states = self.stage.mirror.pod_states[self.name]
                mine = [state for state in states if state["owner"] == item["metadata"]["uid"]]
                lost = {state["uid"] for state in mine if state["phase"] in ("Terminating", "Failed")}
                yield _JOB_BACKOFF_SECONDS * 2 ** (len(lost) - 1) if lost else 0.0
        for pod in of_kind(objects, "Pod"):
            # From 1.33 an idle scheduler does not wait for a pod's backoff.
            if "nodeName" not in pod["spec"] and self.plane.release.minor < 33:
                yield _SCHEDULER_BACKOFF_SECONDS
            if pod["spec"].get("nodeName") not in self.kubelet.silent_nodes:
                continue
            if is_live(pod):
                waits = (each.get("tolerationSeconds", 0) for each in pod["spec"].get("tolerations", []))
                yield from (wait for wait in waits if wait <= _LONGEST_TOLERATION_SECONDS)
            elif of_kind(objects, "ResourceQuota"):
                yield 2 * pod["metadata"].get("deletionGracePeriodSeconds", 0) + QUOTA_RECOUNT_SECONDS


def _awaits_an_answer(item: Json) -> bool:
    """Whether a component is sure to write to this object still."""
    kind, metadata = item["kind"], item["metadata"]
    if kind == "Pod":
        spec = item["spec"]
        is_ours = spec["schedulerName"] == "default-scheduler" and not spec.get("schedulingGates")
        return is_ours and is_live(item) and "nodeName" not in spec and not condition(item, "PodScheduled")
    if kind == "PersistentVolumeClaim":
        is_placed = "volume.kubernetes.io/selected-node" in metadata.get("annotations", {})
        return is_placed and item["status"]["phase"] != "Bound"
    if kind == "ResourceQuota":
        return bool(item["status"].get("used", {}).keys() != item["spec"]["hard"].keys())
    # The other controllers leave the status behind when they fail to create something.
    return bool(kind == "ReplicaSet" and item["status"].get("observedGeneration") != metadata["generation"])
