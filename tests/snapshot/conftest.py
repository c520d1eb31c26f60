import pytest

SECRET = "hunter2-planted"


def container(name, image, cpu):
    return {
        "name": name,
        "image": image,
        "command": ["/bin/serve", SECRET],
        "args": [f"--token={SECRET}"],
        "env": [{"name": "PASSWORD", "value": SECRET}],
        "resources": {"requests": {"cpu": cpu}},
    }


def metadata(name, namespace=None, labels=None, **more):
    fields = {"name": name, "namespace": namespace, "labels": labels or {}, "uid": f"acme-uid-{name}", **more}
    return fields | {"annotations": {"acme.io/note": SECRET}, "finalizers": [f"acme.io/{SECRET}"]}


def node(name, zone, rack):
    labels = {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone, "acme.io/rack": rack}
    return {
        "kind": "Node",
        "metadata": metadata(name, labels=labels | {"eks.amazonaws.com/nodegroup": f"{zone}-pool"}),
        "spec": {
            "providerID": f"aws:///{zone}/i-{name}",
            "taints": [{"key": "acme.io/team", "effect": "PreferNoSchedule"}],
        },
        "status": {
            "allocatable": {"cpu": "4", "memory": "8Gi", "pods": "20", "acme.io/dongle": "1"},
            "conditions": [{"type": "Ready", "status": "True", "message": SECRET}],
            "images": [{"names": ["acme.io/db:latest"], "sizeBytes": 900_000_000}] if rack == "7" else [],
        },
    }


def database():
    """A StatefulSet of one pod, with the zonal disks of two."""
    labels, spec = {"acme-app": "acme-db"}, {"containers": [container("acme-main", "acme.io/db", "1")]}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    owner = {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet",
        "name": "acme-db",
        "uid": "acme-uid-acme-db",
        "controller": True,
    }
    volumes = [{"name": "acme-data", "persistentVolumeClaim": {"claimName": "acme-data-acme-db-0"}}]
    yield {
        "kind": "StatefulSet",
        "metadata": metadata("acme-db", "acme-shop"),
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels, "annotations": {"checksum": SECRET}}, "spec": spec},
            "volumeClaimTemplates": [{"metadata": {"name": "acme-data", "annotations": {"a": SECRET}}, "spec": claim}],
        },
    }
    yield {
        "kind": "Pod",
        "metadata": metadata("acme-db-0", "acme-shop", labels, ownerReferences=[owner]),
        "spec": spec
        | {"nodeName": "acme-a", "volumes": [*volumes, {"name": SECRET, "secret": {"secretName": SECRET}}]},
    }
    for ordinal, zones in enumerate(("acme-east", "acme-west__acme-north")):
        name, bound = f"acme-data-acme-db-{ordinal}", {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        volume = f"acme-pv-{ordinal}"
        yield {
            "kind": "PersistentVolumeClaim",
            "metadata": metadata(name, "acme-shop") | bound,
            "spec": claim | {"volumeName": volume},
        }
        yield {
            "kind": "PersistentVolume",
            "metadata": metadata(volume, labels={"topology.kubernetes.io/zone": zones}),
            "spec": {
                "capacity": {"storage": "1Gi"},
                "csi": {
                    "driver": "csi.acme.io",
                    "volumeHandle": f"acme-{ordinal}",
                    "volumeAttributes": {"key": SECRET},
                },
            },
        }


def pending_pod(name, cpu, **spec):
    message = "0/3 nodes are available: 3 Insufficient cpu. preemption: acme has its reasons."
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    return {
        "kind": "Pod",
        "metadata": metadata(name, "acme-shop"),
        "spec": {"containers": [container("acme-main", "acme.io/db", cpu)], **spec},
        "status": {"phase": "Pending", "conditions": [condition]},
    }


def autoscaler():
    flags = ["--expander=priority", f"--token={SECRET}", "--kubeconfig", SECRET, "--startup-taint=acme.io/booting"]
    spec = {"containers": [container("acme-ca", "acme.io/cluster-autoscaler:v1.31.5-acme", "0") | {"args": flags}]}
    template = {"metadata": {"labels": {"acme-app": "acme-ca"}}, "spec": spec}
    yield {"kind": "Deployment", "metadata": metadata("acme-ca", "kube-system"), "spec": {"template": template}}
    data = {"priorities": "10: ['.*']\n20: ['^acme-w.*l$']", "other": SECRET}
    yield {
        "kind": "ConfigMap",
        "metadata": metadata("cluster-autoscaler-priority-expander", "kube-system"),
        "data": data,
    }


@pytest.fixture
def secret():
    return SECRET


@pytest.fixture
def acme():
    """A cluster with `acme` in every name, and a secret wherever one may stand."""
    rule = {"matchExpressions": [{"key": "acme.io/rack", "operator": "Gt", "values": ["5"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [rule]}}}
    return [
        node("acme-a", "acme-east", "3"),
        node("acme-b", "acme-west", "12"),
        node("acme-c", "acme-east", "7"),
        *database(),
        pending_pod("acme-racked", "1", affinity=affinity),
        pending_pod("acme-huge", "9"),
        *autoscaler(),
        {"kind": "Secret", "metadata": metadata("acme-key", "acme-shop"), "stringData": {"key": SECRET}},
        {"kind": "ConfigMap", "metadata": metadata("acme-settings", "acme-shop"), "data": {"key": SECRET}},
    ]
