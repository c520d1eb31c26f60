"""Builds one running pod for a whole workload, with marks where its pods differ from each other."""

from bench.layout import Workload, digest, uid
from bench.objects import image, owner_reference, pod_template
from testbed.api import Json
from testbed.manifests import expression, manifest

# Each mark looks like the value that replaces it, so that YAML quotes both or neither.
MARKS = {
    "name": "mark-name",
    "uid": "mark-uid",
    "node": "mark-node",
    "host_ip": "mark-host-ip",
    "pod_ip": "mark-pod-ip",
    "container": "mark-container",
    "token": "mark-token",
    "version": "918273645546",
    "time": "2001-02-03T04:05:06Z",
}
CONDITIONS = ("Initialized", "Ready", "ContainersReady", "PodScheduled")


def values(workload: Workload, index: int, serial: int) -> dict[str, str]:
    name, host = workload.pod_name(index), workload.hosts[index]
    identity = digest(name, 64)
    second = int(identity[:6], 16) % 86400
    return {
        "name": name,
        "uid": uid(f"Pod {name}"),
        "node": host.name,
        "host_ip": host.address,
        "pod_ip": f"10.{64 + serial // 62500}.{serial // 250 % 250}.{serial % 250 + 2}",
        "container": identity,
        "token": identity[-5:],
        "version": str(20_000_000 + serial),
        "time": f"2026-01-06T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z",
    }


def marked_pod(workload: Workload) -> Json:
    template = pod_template(workload, revised=workload.kind == "Deployment")
    owner_kind = "ReplicaSet" if workload.kind == "Deployment" else workload.kind
    spec, status = _admitted(workload, template["spec"]), _status(workload)
    pod = manifest("v1", "Pod", MARKS["name"], workload.namespace, spec=spec, status=status)
    pod["metadata"] |= {
        "creationTimestamp": MARKS["time"],
        "generateName": f"{workload.pod_owner}-",
        "labels": template["metadata"]["labels"],
        "managedFields": _managed_fields(),
        "ownerReferences": [owner_reference(owner_kind, workload.pod_owner)],
        "resourceVersion": MARKS["version"],
        "uid": MARKS["uid"],
    }
    if workload.kind != "Deployment":
        pod["metadata"]["labels"]["controller-revision-hash"] = workload.revision
    if workload.kind == "StatefulSet":
        pod["metadata"]["labels"]["statefulset.kubernetes.io/pod-name"] = MARKS["name"]
    return pod


def _admitted(workload: Workload, spec: Json) -> Json:
    token = f"kube-api-access-{MARKS['token']}"
    mount = {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": token, "readOnly": True}
    spec["containers"][0]["volumeMounts"] = [mount]
    spec["volumes"] = [{"name": token, "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}]
    keys = [f"node.kubernetes.io/{state}" for state in ("not-ready", "unreachable")]
    tolerations: list[Json] = [{"effect": "NoExecute", "key": key, "operator": "Exists"} for key in keys]
    if workload.kind == "DaemonSet":
        tolerations.append({"effect": "NoSchedule", "key": "node.kubernetes.io/unschedulable", "operator": "Exists"})
        pinned = {"nodeSelectorTerms": [{"matchFields": [expression("metadata.name", "In", MARKS["node"])]}]}
        spec["affinity"] = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": pinned}}
    else:
        tolerations = [toleration | {"tolerationSeconds": 300} for toleration in tolerations]
    if workload.kind == "StatefulSet":
        spec["volumes"].insert(0, {"name": "data", "persistentVolumeClaim": {"claimName": f"data-{MARKS['name']}"}})
    return spec | {
        "nodeName": MARKS["node"],
        "priority": 0,
        "serviceAccountName": "default",
        "tolerations": tolerations,
    }


def _status(workload: Workload) -> Json:
    container = {
        "containerID": f"containerd://{MARKS['container']}",
        "image": image(workload.name),
        "imageID": f"registry.example.test/{workload.name}@sha256:{digest(workload.name, 64)}",
        "lastState": {},
        "name": "main",
        "started": True,
        "ready": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": MARKS["time"]}},
    }
    return {
        "conditions": [{"lastTransitionTime": MARKS["time"], "status": "True", "type": name} for name in CONDITIONS],
        "containerStatuses": [container],
        "hostIP": MARKS["host_ip"],
        "phase": "Running",
        "podIP": MARKS["pod_ip"],
        "qosClass": "Burstable",
        "startTime": MARKS["time"],
    }


def _managed_fields() -> list[Json]:
    def fields(*names: str) -> Json:
        return {f"f:{name}": {} for name in names}

    container: Json = {'k:{"name":"main"}': {".": {}} | fields("env", "image", "ports", "readinessProbe", "resources")}
    written = {"f:metadata": fields("generateName", "labels", "ownerReferences"), "f:spec": {"f:containers": container}}
    reported = {"f:status": fields("conditions", "containerStatuses", "hostIP", "phase", "podIP", "startTime")}
    entry = {"apiVersion": "v1", "fieldsType": "FieldsV1", "operation": "Update", "time": MARKS["time"]}
    return [
        entry | {"fieldsV1": written, "manager": "kube-controller-manager"},
        entry | {"fieldsV1": reported, "manager": "kubelet", "subresource": "status"},
    ]
