"""Builds nodes, workloads and their companions as an API server would return them."""

from collections import Counter

from bench.layout import GIB_PER_CORE, Machine, Workload, digest, uid
from testbed.api import Json
from testbed.manifests import HOSTNAME, PREFERRED, REQUIRED, ZONE, manifest, service, volume_affinity
from testbed.releases import NEWEST

BORN = "2026-01-05T08:00:00Z"
DRIVER = "disk.example.test"
PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure")


def stored(item: Json) -> Json:
    identity = f"{item['kind']} {item['metadata']['name']}"
    version = str(int(digest(identity, 6), 16))
    item["metadata"] |= {"creationTimestamp": BORN, "resourceVersion": version, "uid": uid(identity)}
    if item["kind"] in ("DaemonSet", "PodDisruptionBudget") and "status" in item:
        item["metadata"]["generation"] = item["status"]["observedGeneration"] = 1
    return item


def owner_reference(kind: str, name: str) -> Json:
    identity = {"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid(f"{kind} {name}")}
    return identity | {"blockOwnerDeletion": True, "controller": True}


def node(machine: Machine) -> Json:
    kibibytes = machine.cores * GIB_PER_CORE * 2**20
    capacity = {
        "cpu": str(machine.cores),
        "memory": f"{kibibytes}Ki",
        "ephemeral-storage": "104845292Ki",
        "pods": "110",
    }
    conditions = [{"type": name, "status": "False", "lastTransitionTime": BORN} for name in PRESSURES]
    conditions.append({"type": "Ready", "status": "True", "reason": "KubeletReady", "lastTransitionTime": BORN})
    cached = [f"app-{(machine.number * 7 + offset * 131) % 2000:04}" for offset in range(6)]
    status = {
        "addresses": [{"address": machine.address, "type": "InternalIP"}],
        "allocatable": capacity | {"cpu": f"{machine.cores * 1000 - 90}m", "memory": f"{kibibytes - 1_500_000}Ki"},
        "capacity": capacity,
        "conditions": conditions,
        "images": [
            {"names": [image(name)], "sizeBytes": 40_000_000 + 10 * int(digest(name, 6), 16)} for name in cached
        ],
        "nodeInfo": {"architecture": "amd64", "kubeletVersion": f"v{NEWEST.version}", "operatingSystem": "linux"},
    }
    item = manifest("v1", "Node", machine.name, spec={"providerID": f"example:///{machine.name}"}, status=status)
    item["metadata"]["labels"] = {
        HOSTNAME: machine.name,
        ZONE: machine.zone,
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": f"general-{machine.cores}",
        "topology.kubernetes.io/region": "region-1",
        "pool": machine.pool,
    }
    return stored(item)


def node_groups(machines: list[Machine]) -> Json:
    """A group for each pool in each zone, with room to grow by half."""
    sizes = Counter((machine.pool, machine.zone) for machine in machines)
    groups = [
        {
            "name": f"{pool}-{zone}",
            "minSize": 1,
            "maxSize": size + size // 2 + 1,
            "zones": [zone],
            "labels": {"pool": pool},
            "nodeSelector": {"pool": pool, ZONE: zone},
        }
        for (pool, zone), size in sizes.items()
    ]
    return {"apiVersion": "podplan/v1", "kind": "NodeGroups", "groups": groups}


def image(name: str) -> str:
    return f"registry.example.test/{name}:1.34.2"


def _placement_rule(workload: Workload) -> Json:
    term = {"labelSelector": {"matchLabels": {"app": workload.name}}, "topologyKey": HOSTNAME}
    hard_zone = term | {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    rules: dict[str, Json] = {
        "default-spread": {},
        "hard-zone-spread": {"topologySpreadConstraints": [hard_zone]},
        "soft-host-spread": {
            "topologySpreadConstraints": [term | {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}]
        },
        "preferred-anti-affinity": {
            "affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": term}]}}
        },
        "required-anti-affinity": {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}},
    }
    return rules[workload.rule]


def pod_template(workload: Workload, revised: bool = False) -> Json:
    memory = f"{workload.mebibytes}Mi"
    container = {
        "env": [
            {"name": "SERVICE_NAME", "value": workload.name},
            {"name": "LISTEN_PORT", "value": "8080"},
            {"name": "LOG_LEVEL", "value": "info"},
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "status.podIP"}}},
        ],
        "image": image(workload.name),
        "imagePullPolicy": "IfNotPresent",
        "name": "main",
        "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "resources": {"limits": {"memory": memory}, "requests": {"cpu": f"{workload.millicores}m", "memory": memory}},
    }
    spec = {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": 30,
    }
    labels = {"app": workload.name} | ({"pod-template-hash": workload.revision} if revised else {})
    return {"metadata": {"labels": labels}, "spec": spec | _placement_rule(workload)}


def controller(workload: Workload) -> Json:
    """The manifest that a user would apply."""
    spec: Json = {"selector": {"matchLabels": {"app": workload.name}}, "template": pod_template(workload)}
    if workload.kind != "DaemonSet":
        spec["replicas"] = workload.replicas
    if workload.kind == "StatefulSet":
        spec |= {
            "serviceName": workload.name,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": _claim_spec()}],
        }
    return manifest("apps/v1", workload.kind, workload.name, workload.namespace, spec=spec)


def replica_set(workload: Workload) -> Json:
    template = pod_template(workload, revised=True)
    spec = {
        "replicas": workload.replicas,
        "selector": {"matchLabels": template["metadata"]["labels"]},
        "template": template,
    }
    item = manifest("apps/v1", "ReplicaSet", workload.pod_owner, workload.namespace, spec=spec)
    item["metadata"] |= {
        "annotations": {"deployment.kubernetes.io/revision": "1"},
        "labels": template["metadata"]["labels"],
        "ownerReferences": [owner_reference("Deployment", workload.name)],
    }
    return item


def companions(workload: Workload) -> list[Json]:
    """Everything of a running workload but its pods."""
    count = workload.replicas
    status = {"replicas": count, "readyReplicas": count, "availableReplicas": count}
    if workload.kind == "DaemonSet":
        status = {"desiredNumberScheduled": count, "currentNumberScheduled": count, "numberReady": count}
    items = [controller(workload) | {"status": status}]
    if workload.kind == "Deployment":
        items.append(replica_set(workload) | {"status": status})
    if workload.kind == "StatefulSet":
        items += [item for index in range(count) for item in _disk(workload, index)]
    if workload.has_service:
        items.append(service(workload.name, workload.namespace, {"app": workload.name}))
    if workload.has_budget:
        items.append(budget(workload, {"maxUnavailable": "25%"}, count, count * 3 // 4))
    if workload.has_hpa:
        items.append(_hpa(workload))
    return [stored(item) for item in items]


def budget(workload: Workload, rule: Json, healthy: int, desired: int, labels: Json | None = None) -> Json:
    spec = rule | {"selector": {"matchLabels": labels or {"app": workload.name}}}
    status = {
        "currentHealthy": healthy,
        "desiredHealthy": desired,
        "disruptionsAllowed": max(0, healthy - desired),
        "expectedPods": healthy or workload.replicas,
    }
    return manifest("policy/v1", "PodDisruptionBudget", workload.name, workload.namespace, spec=spec, status=status)


def _hpa(workload: Workload) -> Json:
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": workload.kind, "name": workload.name},
        "minReplicas": min(2, workload.replicas),
        "maxReplicas": 2 * workload.replicas,
    }
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", workload.name, workload.namespace, spec=spec)


def storage_class() -> Json:
    fields = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
    return stored(manifest("storage.k8s.io/v1", "StorageClass", "zonal", **fields))


def _claim_spec() -> Json:
    return {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "20Gi"}},
        "storageClassName": "zonal",
    }


def _disk(workload: Workload, index: int) -> list[Json]:
    claim_name = f"data-{workload.pod_name(index)}"
    volume_name = f"pvc-{uid(claim_name)}"
    bound = {"phase": "Bound"}
    claim_spec = _claim_spec() | {"volumeName": volume_name}
    claim = manifest("v1", "PersistentVolumeClaim", claim_name, workload.namespace, spec=claim_spec, status=bound)
    claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    volume_spec = {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "20Gi"},
        "claimRef": {"name": claim_name, "namespace": workload.namespace},
        "csi": {"driver": DRIVER, "volumeHandle": volume_name},
        "nodeAffinity": volume_affinity(ZONE, workload.hosts[index].zone),
        "storageClassName": "zonal",
    }
    return [claim, manifest("v1", "PersistentVolume", volume_name, spec=volume_spec, status=bound)]
