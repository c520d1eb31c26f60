"""Measures the time that the real kube-scheduler spends deciding, without start-up, binding or API traffic."""

import json
import re
import sys
import time
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection

from bench import layout, objects
from bench.measure import Failed
from testbed import components
from testbed.api import Api, ApiError, Json, plural
from testbed.control_plane import ControlPlane, control_plane
from testbed.manifests import manifest
from testbed.processes import LOOPBACK, free_ports
from testbed.releases import NEWEST

ALGORITHM_SECONDS = "scheduler_scheduling_algorithm_duration_seconds_sum"
ATTEMPTS = "scheduler_schedule_attempts_total"
SAMPLED_WORKLOADS = 3
PUTS_IN_A_TRANSACTION = 128
# The real scheduler is cut off if it takes longer than this, and a tenth of a second for each pod.
STARTUP_SECONDS = 60


def scheduler_seconds(nodes: int, rule: str, placement: dict[str, list[str]], *, whole: bool) -> float:
    """Return its time for all the pods of `placement`.

    A pod costs more as the cluster fills. So unless it is to place the `whole`, the scheduler places a few Deployments
    from the middle of each third, with all earlier ones already where podplan put them, and its rate is scaled up.
    """
    pods = sum(map(len, placement.values()))
    workloads = layout.new_workloads(pods, rule)
    batches = [range(len(workloads))] if whole else _samples(len(workloads))
    seconds, sampled, created = 0.0, 0, 0
    print(f"Measuring kube-scheduler {NEWEST.version}: {rule}", file=sys.stderr)
    with control_plane(NEWEST) as plane:
        _store(plane, [*map(objects.node, layout.machines(nodes)), *map(objects.replica_set, workloads)])
        for batch in batches:
            earlier, due = workloads[created : batch.start], workloads[batch.start : batch.stop]
            _store(plane, [_pod(each, *at) for each in earlier for at in enumerate(placement[each.name])])
            waiting = [_pod(each, index) for each in due for index in range(each.replicas)]
            _store(plane, waiting)
            seconds += _schedule_all(plane, len(waiting))
            sampled, created = sampled + len(waiting), batch.stop
    return seconds * pods / sampled


def _samples(count: int) -> list[range]:
    firsts = (count * sixths // 6 - SAMPLED_WORKLOADS // 2 for sixths in (1, 3, 5))
    return [range(first, first + SAMPLED_WORKLOADS) for first in firsts]


def _store(plane: ControlPlane, items: list[Json]) -> None:
    """Write straight to etcd, as creating them through the API server would take most of the benchmark's time."""
    with closing(HTTPConnection(LOOPBACK, plane.etcd_port)) as etcd:
        for first in range(0, len(items), PUTS_IN_A_TRANSACTION):
            puts = [{"requestPut": _entry(item)} for item in items[first : first + PUTS_IN_A_TRANSACTION]]
            etcd.request("POST", "/v3/kv/txn", json.dumps({"success": puts}))
            answer = etcd.getresponse()
            if b'"succeeded":true' not in (body := answer.read()):
                raise Failed(f"etcd answers {answer.status}: {body[:200]!r}")


def _entry(item: Json) -> dict[str, str]:
    metadata = objects.stored(item)["metadata"]
    del metadata["resourceVersion"]
    folder = "minions" if item["kind"] == "Node" else f"{plural(item['kind'])}/{metadata['namespace']}"
    entry = {"key": f"/registry/{folder}/{metadata['name']}", "value": json.dumps(item)}
    return {field: b64encode(text.encode()).decode() for field, text in entry.items()}


def _pod(workload: layout.Workload, index: int, node: str = "") -> Json:
    template = objects.pod_template(workload, revised=True)
    spec = template["spec"] | {"nodeName": node}
    pod = manifest("v1", "Pod", workload.pod_name(index), workload.namespace, spec=spec, status={"phase": "Pending"})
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
            time.sleep(0.5)
            metrics = _metrics(server)
            if _total(metrics, ATTEMPTS, 'result="unschedulable"'):
                raise Failed("the real scheduler found no node for some pod")
            return _total(metrics, ATTEMPTS, 'result="scheduled"') >= pods

        process.wait_until(all_are_bound, "every pod to be bound", seconds=STARTUP_SECONDS + pods / 10)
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
