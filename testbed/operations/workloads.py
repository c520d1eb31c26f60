"""Generates the workloads that an operation moves about."""

from testbed.api import Json
from testbed.manifests import HOSTNAME, PREFERRED, REQUIRED, ZONE, Dice, manifest, pod_spec
from testbed.releases import Release
from testbed.store import api_versions

ZONAL_DISKS = "zonal"


def _workload(kind: str, name: str, pod: Json, **spec: object) -> Json:
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod}
    return manifest(
        "apps/v1", kind, name, "default", spec={"selector": {"matchLabels": labels}, "template": template, **spec}
    )


def _replica(dice: Dice, name: str) -> Json:
    spec = pod_spec(dice.choice(["100m", "250m", "500m", "900m"]), dice.choice(["128Mi", "512Mi", "1Gi"]))
    term = {"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": HOSTNAME}
    spread = term | {"maxSkew": 1, "topologyKey": dice.choice([HOSTNAME, ZONE])}
    rules: list[Json] = [
        {},
        {},
        {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}},
        {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": term}]}}},
        {"topologySpreadConstraints": [spread | {"whenUnsatisfiable": "DoNotSchedule"}]},
        {"topologySpreadConstraints": [spread | {"whenUnsatisfiable": "ScheduleAnyway"}]},
    ]
    return spec | dice.choice(rules)


def _replicas(dice: Dice, pod: Json, nodes: int, most: int) -> int:
    one_a_node = REQUIRED in pod.get("affinity", {}).get("podAntiAffinity", {})
    return dice.randint(2, min(nodes, most) if one_a_node else most)


def deployment(dice: Dice, name: str, nodes: int) -> Json:
    pod = _replica(dice, name)
    if dice.chance(0.15):
        pod["volumes"] = [{"name": "scratch", "emptyDir": {}}]
    item = _workload("Deployment", name, pod, replicas=_replicas(dice, pod, nodes, 5))
    if dice.chance(0.5):
        surge, unavailable = dice.choice([(1, 0), (0, 1), (2, 1), ("50%", "50%"), ("100%", 0)])
        item["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    if dice.chance(0.15):
        item["spec"]["minReadySeconds"] = 2
    return item


def stateful_set(dice: Dice, name: str, nodes: int) -> Json:
    pod = _replica(dice, name)
    policy = dice.choice(["OrderedReady", "OrderedReady", "Parallel"])
    replicas = _replicas(dice, pod, nodes, 3)
    item = _workload("StatefulSet", name, pod, replicas=replicas, serviceName=name, podManagementPolicy=policy)
    if dice.chance(0.7):
        claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": ZONAL_DISKS}
        template = {"metadata": {"name": "data"}, "spec": claim | {"resources": {"requests": {"storage": "5Gi"}}}}
        item["spec"]["volumeClaimTemplates"] = [template]
    return item


def daemon_set(dice: Dice, name: str, release: Release) -> Json:
    options: list[Json] = [{"maxUnavailable": 1}, {"maxUnavailable": "50%"}]
    if release.minor >= 22:
        options.append({"maxUnavailable": 0, "maxSurge": 1})
    strategy = {"rollingUpdate": dice.choice(options)}
    return _workload("DaemonSet", name, pod_spec("100m", "64Mi"), updateStrategy=strategy)


def bare_pod(dice: Dice, name: str, node: str) -> Json:
    spec = pod_spec(dice.choice(["200m", "600m", "1"]), dice.choice(["256Mi", "2Gi"]))
    return manifest("v1", "Pod", name, "default", spec=spec | {"nodeName": node})


def budget(dice: Dice, workload: Json, release: Release) -> Json:
    replicas, kind = workload["spec"]["replicas"], "PodDisruptionBudget"
    options: list[Json] = [
        {"maxUnavailable": 1},
        {"maxUnavailable": 1},
        {"maxUnavailable": "30%"},
        {"minAvailable": "50%"},
        {"minAvailable": replicas - 1},
        {"minAvailable": replicas},
    ]
    spec = dice.choice(options) | {"selector": workload["spec"]["selector"]}
    return manifest(api_versions(release)[kind], kind, workload["metadata"]["name"], "default", spec=spec)
