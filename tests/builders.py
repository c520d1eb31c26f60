"""Small Kubernetes objects for tests, and a short way to put them to podplan."""

import json
import tempfile
from pathlib import Path

import podplan

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
BORN, NOW = "2025-01-01T00:00:00Z", "2025-01-02T00:00:00Z"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def thing(kind, name, api_version="v1", labels=None, **fields):
    metadata = {"name": name, "labels": labels or {}} | fields.pop("metadata", {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def node(name, cpu="4", memory="16Gi", zone=None, labels=None, status=None, **spec):
    labels = {HOSTNAME: name} | ({ZONE: zone} if zone else {}) | (labels or {})
    status = {"allocatable": {"cpu": cpu, "memory": memory, "pods": "110"}} | (status or {})
    return thing("Node", name, labels=labels, spec=spec, status=status)


def nodes(count, zones=0, **options):
    return [node(f"n{n}", zone=f"z{n % zones}" if zones else None, **options) for n in range(count)]


def container(cpu="100m", name="main", **fields):
    return {"name": name, "image": "app:1", "resources": {"requests": {"cpu": cpu}}} | fields


def pod_spec(cpu="100m", **fields):
    return {"containers": [container(cpu)]} | fields


def pod(name, on=None, labels=None, cpu="100m", metadata=None, status=None, **spec):
    spec = pod_spec(cpu, **spec) | ({"nodeName": on} if on else {})
    ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": BORN}]}
    metadata = {"creationTimestamp": BORN} | (metadata or {})
    return thing(
        "Pod", name, labels=labels, metadata=metadata, spec=spec, status=(ready if on else {}) | (status or {})
    )


def workload(kind, name, replicas=None, pods=None, **spec):
    """A manifest. `pods` is the pod spec."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pods or pod_spec()}
    if kind == "Job":
        template["spec"] = {"restartPolicy": "Never"} | template["spec"]
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template} | spec
    spec |= {} if replicas is None else {"replicas": replicas}
    return thing(kind, name, "batch/v1" if kind == "Job" else "apps/v1", spec=spec)


def owned_by(kind, name, api_version="apps/v1"):
    return {
        "ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": True}]
    }


def running(kind, name, on, pods=None, **spec):
    """A workload with one ready pod on each of the nodes in `on`."""
    top = workload(kind, name, None if kind in ("DaemonSet", "Job") else len(on), pods, **spec)
    objects, owner, labels = [top], top, {"app": name}
    if kind == "Deployment":
        labels |= {"pod-template-hash": "old"}
        owner = workload("ReplicaSet", f"{name}-old", len(on), pods, selector={"matchLabels": labels})
        owner["spec"]["template"]["metadata"]["labels"] = labels
        owner["metadata"] |= owned_by(kind, name)
        objects.append(owner)
    made_by = owned_by(owner["kind"], owner["metadata"]["name"], owner["apiVersion"])
    return objects + [pod(f"{name}-{n}", where, labels, metadata=made_by, **(pods or {})) for n, where in enumerate(on)]


def budget(name, **spec):
    return thing("PodDisruptionBudget", name, "policy/v1", spec={"selector": {"matchLabels": {"app": name}}} | spec)


def apart(app, key=HOSTNAME):
    return {"podAntiAffinity": {REQUIRED: [{"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}]}}


def spread(app, key=ZONE, when="DoNotSchedule", skew=1):
    return [
        {"maxSkew": skew, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": {"matchLabels": {"app": app}}}
    ]


def write(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1))
    return str(path)


def load(objects, manifests=None, config=None, **options):
    options = {"complete": True, "kube_version": "1.34.3", "now": NOW} | options
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if manifests:
            options["manifests"] = write(folder / "manifests.json", manifests)
        if config:
            options["scheduler_config"] = folder / "config.json"
            options["scheduler_config"].write_text(json.dumps(config))
        return podplan.load(write(folder / "cluster.json", objects), **options)


def explain(objects, target=None, **options):
    return podplan.explain(load(objects, **options), target, fixes="none")


def simulate(objects, *steps, runs=10, search=0, group_by="placement", expect=(), duration=None, **options):
    scenario = {"steps": list(steps), "expect": list(expect)}
    cluster = load(objects, **options)
    return podplan.simulate(
        cluster, scenario, runs=runs, search=search, group_by=group_by, duration=duration, fixes="none"
    )


def drain(*names, **flags):
    return {"drain": {"nodes": list(names), "ignoreDaemonsets": True} | flags}


def times(result, event):
    return [each.at for each in result.timeline if each.event == event]
