"""Measures the time that the real kube-scheduler spends deciding, without start-up, binding or API traffic."""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bench import layout, objects
from bench.measure import Failed
from testbed import components, store
from testbed.api import Api, ApiError, Json
from testbed.control_plane import ControlPlane, control_plane
from testbed.manifests import manifest
from testbed.processes import free_ports
from testbed.releases import NEWEST

ALGORITHM_SECONDS = "scheduler_scheduling_algorithm_duration_seconds_sum"
ATTEMPTS = "scheduler_schedule_attempts_total"


def scheduler_seconds(folder: Path, nodes: int, pods: int, rule: str, fresh: bool) -> float:
    path = folder / f"baseline-{NEWEST.version}-{rule}-{nodes}-{pods}.json"
    if fresh or not path.exists():
        print(f"Measuring kube-scheduler {NEWEST.version}: {rule}, {pods} pods on {nodes} nodes", file=sys.stderr)
        with control_plane(NEWEST) as plane:
            _create_cluster(plane.api, nodes, layout.new_workloads(pods, rule))
            path.write_text(json.dumps({"seconds": _schedule_all(plane, pods)}))
    return float(json.loads(path.read_text())["seconds"])


def _create_cluster(api: Api, nodes: int, workloads: list[layout.Workload]) -> None:
    items = [objects.node(machine) for machine in layout.machines(nodes)]
    for workload in workloads:
        items += [objects.replica_set(workload), *(_pod(workload, index) for index in range(workload.replicas))]
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(lambda item: store.put(api, item), items):
            pass


def _pod(workload: layout.Workload, index: int) -> Json:
    template = objects.pod_template(workload, revised=True)
    pod = manifest("v1", "Pod", workload.pod_name(index), workload.namespace, spec=template["spec"])
    pod["metadata"] |= template["metadata"]
    pod["metadata"]["ownerReferences"] = [objects.owner_reference("ReplicaSet", workload.pod_owner)]
    return pod


def _schedule_all(plane: ControlPlane, pods: int) -> float:
    (port,) = free_ports(1)
    flags = [
        f"--secure-port={port}",
        f"--tls-cert-file={plane.certificate}",
        f"--tls-private-key-file={plane.key}",
        "--authorization-always-allow-paths=/metrics",
    ]
    with components.scheduler(plane, flags=flags) as process, closing(Api(port, plane.certificate, "")) as server:

        def all_are_bound() -> bool:
            time.sleep(1)
            metrics = _metrics(server)
            if _total(metrics, ATTEMPTS, 'result="unschedulable"'):
                raise Failed("the real scheduler found no node for some pod")
            return _total(metrics, ATTEMPTS, 'result="scheduled"') >= pods

        process.wait_until(all_are_bound, "every pod to be bound", seconds=3600)
        return _total(_metrics(server), ALGORITHM_SECONDS)


def _metrics(server: Api) -> str:
    try:
        return server.send("GET", "/metrics").decode()
    except ConnectionRefusedError:
        return ""
    except ApiError as error:
        raise Failed(f"the scheduler's metrics: {error}") from error


def _total(metrics: str, name: str, label: str = "") -> float:
    samples = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", metrics, re.MULTILINE)
    return sum(float(value) for labels, value in samples if label in labels)
