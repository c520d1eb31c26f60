"""Generates the workloads that an operation moves about."""

from testbed.api import Json
from testbed.manifests import HOSTNAME, PREFERRED, REQUIRED, ZONE, Dice, manifest, pod_spec
from testbed.releases import Release
from testbed.store import api_versions

# Each node has this label, with the name of its case. Each pod selects it, which keeps the cases apart.
CASE_LABEL = "testbed/case"
GRACE_SECONDS = 2
HARDENED = {
    "allowPrivilegeEscalation": False,
    "runAsNonRoot": True,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
ROLLING_LIMITS = ((1, 0), (0, 1), (2, 1), ("50%", "50%"), ("100%", 0), (0, "100%"))


def pod_of(workload: Json) -> Json:
    spec: Json = workload["spec"]["template"]["spec"]
    return spec


def container_of(workload: Json) -> Json:
    container: Json = pod_of(workload)["containers"][0]
    return container


def plain_pod(case: str, cpu: str, memory: str = "64Mi") -> Json:
    """It stops soon, and leaves a lost node soon."""
    patience = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 2}
    return pod_spec(cpu, memory) | {
        "nodeSelector": {CASE_LABEL: case},
        "terminationGracePeriodSeconds": GRACE_SECONDS,
        "tolerations": [patience | {"key": f"node.kubernetes.io/{key}"} for key in ("not-ready", "unreachable")],
    }


def placement_rule(dice: Dice, name: str) -> Json:
    term = {"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": HOSTNAME}
    spread = term | {"maxSkew": 1, "topologyKey": dice.choice([HOSTNAME, ZONE])}
    rules: list[Json] = [
        {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}},
        {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": term}]}}},
        {"topologySpreadConstraints": [spread | {"whenUnsatisfiable": "DoNotSchedule"}]},
        {"topologySpreadConstraints": [spread | {"whenUnsatisfiable": "ScheduleAnyway"}]},
    ]
    return dice.choice(rules)


def _workload(kind: str, case: str, name: str, pod: Json, **spec: object) -> Json:
    metadata = {"labels": {"app": name, "tier": "front"}, "annotations": {"example.test/scrape": "true"}}
    spec |= {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": metadata, "spec": pod}}
    return manifest("apps/v1", kind, name, case, spec=spec)


def _replica(dice: Dice, case: str, name: str) -> Json:
    spec = plain_pod(case, dice.choice(["100m", "250m", "500m", "900m"]), dice.choice(["128Mi", "512Mi", "1Gi"]))
    return spec | (placement_rule(dice, name) if dice.chance(0.5) else {})


def deployment(dice: Dice, case: str, name: str, release: Release) -> Json:
    item = _workload("Deployment", case, name, _replica(dice, case, name), replicas=dice.choice([1, 2, 2, 3, 3, 4]))
    if dice.chance(0.4):
        item["spec"]["strategy"] = deployment_strategy(dice)
    return item


def deployment_strategy(dice: Dice) -> Json:
    surge, unavailable = dice.choice(ROLLING_LIMITS)
    rolling = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    return {"type": "Recreate"} if dice.chance(0.2) else rolling


def stateful_set(dice: Dice, case: str, name: str, release: Release) -> Json:
    policy = dice.choice(["OrderedReady", "OrderedReady", "Parallel"])
    spec = {"replicas": dice.randint(2, 3), "serviceName": name, "podManagementPolicy": policy}
    item = _workload("StatefulSet", case, name, _replica(dice, case, name), **spec)
    if dice.chance(0.5):
        item["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim_spec(case, "5Gi")}]
    return item


def claim_spec(case: str, size: str) -> Json:
    """Each case has a StorageClass of zonal disks under its own name."""
    return {"accessModes": ["ReadWriteOnce"], "storageClassName": case, "resources": {"requests": {"storage": size}}}


def daemon_set(dice: Dice, case: str, name: str, release: Release) -> Json:
    return _workload("DaemonSet", case, name, plain_pod(case, "100m"), updateStrategy=daemon_strategy(dice, release))


def daemon_strategy(dice: Dice, release: Release) -> Json:
    options: list[Json] = [{"maxUnavailable": 1}, {"maxUnavailable": "50%"}, {"maxUnavailable": "100%"}]
    if release.minor >= 22:
        options.append({"maxUnavailable": 0, "maxSurge": 1})
    return {"type": "RollingUpdate", "rollingUpdate": dice.choice(options)}


def job(dice: Dice, case: str, name: str, release: Release) -> Json:
    on_disruption = {"onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
    indexed = {"completionMode": "Indexed", "completions": 3, "parallelism": 3}
    options: list[Json] = [{}, {"backoffLimit": 0}, {"backoffLimit": 1, "completions": 4}]
    if release.minor >= 29:
        options += [
            {"podFailurePolicy": {"rules": [{"action": "FailJob"} | on_disruption]}},
            {"podFailurePolicy": {"rules": [{"action": "Ignore"} | on_disruption]}, "backoffLimit": 0},
            {
                "podFailurePolicy": {
                    "rules": [
                        {"action": "FailJob", "onExitCodes": {"operator": dice.choice(["In", "NotIn"]), "values": [42]}}
                    ]
                }
            },
            {"podReplacementPolicy": "Failed"},
            indexed | {"backoffLimitPerIndex": dice.randint(0, 1)},
            indexed | {"backoffLimitPerIndex": 0, "maxFailedIndexes": dice.randint(1, 2)},
        ]
    pod = plain_pod(case, dice.choice(["250m", "900m"])) | {"restartPolicy": "Never"}
    spec = {"parallelism": dice.randint(1, 2), "template": {"metadata": {"labels": {"app": name}}, "spec": pod}}
    return manifest("batch/v1", "Job", name, case, spec=spec | dice.choice(options))


BUILDERS = {"Deployment": deployment, "StatefulSet": stateful_set, "DaemonSet": daemon_set, "Job": job}


def bare_pod(case: str, name: str, node: str, cpu: str) -> Json:
    return manifest("v1", "Pod", name, case, spec=plain_pod(case, cpu) | {"nodeName": node})


def budget(dice: Dice, workload: Json, release: Release) -> Json:
    replicas, kind, metadata = workload["spec"].get("replicas", 2), "PodDisruptionBudget", workload["metadata"]
    options: list[Json] = [
        {"maxUnavailable": 1},
        {"maxUnavailable": 1},
        {"maxUnavailable": "30%"},
        {"minAvailable": "50%"},
        {"minAvailable": replicas - 1},
        {"minAvailable": replicas - 1},
        {"minAvailable": replicas},
    ]
    spec = dice.choice(options) | {"selector": {"matchLabels": {"app": metadata["name"]}}}
    if release.minor >= 27 and dice.chance(0.2):
        spec["unhealthyPodEvictionPolicy"] = "AlwaysAllow"
    return manifest(api_versions(release)[kind], kind, metadata["name"], metadata["namespace"], spec=spec)
