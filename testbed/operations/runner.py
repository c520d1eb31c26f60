"""Sets a case up on a control plane, carries out its command, and reports how it ended."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from testbed import components, store
from testbed.api import Json, tolerating
from testbed.control_plane import ControlPlane
from testbed.manifests import manifest, pod_spec, timestamp
from testbed.operations.end_state import end_state
from testbed.operations.kubelet import Kubelet, Timing, fake_kubelet
from testbed.processes import Process, wait_until
from testbed.product import as_list

AT_ONCE = Timing(startup=0.0, shutdown=0.0)
# How long nothing must happen before the cluster counts as still.
QUIET_SECONDS = 3.0
LONGEST_BACKOFF_SECONDS = 10.0
BLOCKED_DRAIN_SECONDS = 12.0  # two of kubectl's retries
SHORT_NODE_TIMERS = ("--node-monitor-period=1s", "--node-monitor-grace-period=8s")
# Outside node loss, a busy machine that renews a lease late must not look like one.
LONG_NODE_TIMERS = ("--node-monitor-period=1s", "--node-monitor-grace-period=1h")
LONGEST_TOLERATION_SECONDS = 20  # longer ones, such as the default, are not waited for


@dataclass
class Operation:
    before: list[Json]  # a dump of the cluster, taken when it was still and before the command
    began: str  # pods' ages at this moment bear on the order of a scale-down
    end: Json  # `placement`, `pending`, and after a drain `drained`


def perform(plane: ControlPlane, case: Json) -> Operation:
    """Runs a case on an emptied control plane.

    Its `objects` may be manifests or a dump. Its `manifests`, if any, are applied first and left to settle.
    Its `command` holds kubectl's arguments, or is `apply` alone, or `fail` and node names.
    """
    verb, *arguments = case["command"]
    timers = SHORT_NODE_TIMERS if verb == "fail" else LONG_NODE_TIMERS
    with live_cluster(plane, case["objects"], case.get("schedulerConfig"), timers) as cluster:
        before, began = store.dump(plane), timestamp()
        cluster.kubelet.timing = Timing(_seconds(case["podStartup"]), _seconds(case["podShutdown"]))
        if case.get("manifests"):
            cluster.apply(case["manifests"])
        result: Json = {}
        if verb == "drain":
            result["drained"] = cluster.drain(arguments)
        elif verb == "fail":
            cluster.fail(arguments)
        elif verb != "apply":
            cluster.kubectl(verb, *arguments)
            cluster.settle()
        return Operation(before, began, end_state(store.dump(plane)) | result)


def _seconds(duration: str) -> float:
    return float(duration.removesuffix("s"))


@contextmanager
def live_cluster(
    plane: ControlPlane, objects: list[Json], config: Json | None = None, timers: Sequence[str] = LONG_NODE_TIMERS
) -> Iterator["LiveCluster"]:
    """The objects are in place before any controller starts, so none of them sees half a dump."""
    with ExitStack() as stack:
        store.wipe(plane)
        stack.callback(store.wipe, plane)
        store.load(plane.api, objects)
        kubelet = stack.enter_context(fake_kubelet(plane.api, AT_ONCE))
        scheduler = stack.enter_context(components.scheduler(plane, config))
        manager = stack.enter_context(components.controller_manager(plane, timers))
        cluster = LiveCluster(plane, kubelet, [scheduler, manager])
        cluster.wait_for_components()
        cluster.settle()
        yield cluster


@dataclass
class LiveCluster:
    plane: ControlPlane
    kubelet: Kubelet
    processes: list[Process]

    def wait_for_components(self) -> None:
        """They are up once the scheduler has refused a probe pod and every workload and budget has been seen."""
        api = self.plane.api
        spec = pod_spec("0", "0") | {"nodeSelector": {"testbed/probe": "nowhere"}}
        probe = api.create(manifest("v1", "Pod", "probe", "kube-public", spec=spec))
        self._wait_until(lambda: api.get(probe)["status"].get("conditions"), "the scheduler")
        with tolerating(404):
            api.delete(probe)
        self._wait_until(self._controllers_have_caught_up, "the controllers")

    def _wait_until(self, condition: Callable[[], object], what: str) -> None:
        def holds() -> object:
            self.kubelet.check_alive()
            for process in self.processes:
                process.check_alive()
            return condition()

        wait_until(holds, what)

    def _controlled(self) -> list[Json]:
        versions = store.api_versions(self.plane.release)
        kinds = ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "PodDisruptionBudget")
        return [item for kind in kinds for item in self.plane.api.list(versions[kind], kind)]

    def _controllers_have_caught_up(self) -> bool:
        return all(
            item["status"].get("observedGeneration") == item["metadata"]["generation"] for item in self._controlled()
        )

    def settle(self, extra_seconds: float = 0.0) -> None:
        slowest_readiness = max((item["spec"].get("minReadySeconds", 0) for item in self._controlled()), default=0)
        began = time.monotonic()

        def is_still() -> bool:
            needed = LONGEST_BACKOFF_SECONDS + 1 if self.kubelet.has_unscheduled_pods() else QUIET_SECONDS
            quiet = min(self.kubelet.still_for(), time.monotonic() - began)
            return quiet >= needed + slowest_readiness + extra_seconds and self._controllers_have_caught_up()

        self._wait_until(is_still, "the cluster to be still")

    def kubectl(self, *arguments: str) -> None:
        with self.plane.run("kubectl", arguments) as process:
            self._wait_until(lambda: process.child.poll() is not None, "kubectl")
            if process.child.returncode != 0:
                raise RuntimeError(f"kubectl {' '.join(arguments)} failed:\n{process.output()}")

    def apply(self, manifests: list[Json]) -> None:
        path = self.plane.folder / "manifests.json"
        path.write_text(json.dumps(as_list(manifests)))
        self.kubectl("apply", "--validate=false", "-f", str(path))
        self.settle()

    def drain(self, arguments: Sequence[str]) -> bool:
        """Whether kubectl exited 0. One that keeps retrying in a cluster where nothing moves is stopped."""
        with self.plane.run("kubectl", ["drain", *arguments]) as process:

            def is_over() -> bool:
                is_blocked = (
                    self.kubelet.still_for() > BLOCKED_DRAIN_SECONDS and process.output().count("will retry") > 2
                )
                return is_blocked or process.child.poll() is not None

            self._wait_until(is_over, "kubectl drain")
            drained = process.child.poll() == 0
            if "unknown flag" in process.output():
                raise RuntimeError(f"kubectl {self.plane.release.version}: {process.output()}")
        self.settle()
        return drained

    def fail(self, names: Sequence[str]) -> None:
        self.kubelet.silent_nodes = set(names)

        def are_tainted() -> bool:
            lost = [node for node in self.plane.api.list("v1", "Node") if node["metadata"]["name"] in names]
            return all(any(taint["effect"] == "NoExecute" for taint in node["spec"].get("taints", [])) for node in lost)

        self._wait_until(are_tainted, "the node lifecycle controller")
        tolerations = [one for pod in self.plane.api.list("v1", "Pod") for one in pod["spec"].get("tolerations", [])]
        waits = [one.get("tolerationSeconds", 0) for one in tolerations]
        self.settle(max((wait for wait in waits if wait <= LONGEST_TOLERATION_SECONDS), default=0))
