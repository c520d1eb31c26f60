"""Rules that a cluster gets after its pods were admitted. Some refuse the next pod or manifest, and some do not."""

from testbed.api import Json
from testbed.manifests import manifest, service
from testbed.operations.histories import cpu_of
from testbed.operations.reading import is_live
from testbed.operations.scene import Feature, Scene

_ADMISSION = "admissionregistration.k8s.io/v1"
_POD_RULES = (
    "object.spec.containers.all(c, c.image.startsWith('example.test/'))",
    "object.spec.containers.all(c, has(c.resources.limits))",
    "has(object.metadata.labels) && 'tier' in object.metadata.labels",
    "!has(object.spec.volumes) || object.spec.volumes.all(v, !has(v.emptyDir))",
)
_WORKLOAD_RULES = (
    "!has(object.spec.replicas) || object.spec.replicas <= 3",
    "object.spec.template.spec.containers.all(c, !c.image.endsWith(':9'))",
    "has(object.metadata.labels) && 'team' in object.metadata.labels",
)


def _only_here(scene: Scene) -> Json:
    return {"matchLabels": {"kubernetes.io/metadata.name": scene.name}}


def _quota_on_pods(scene: Scene) -> None:
    pods, spare = scene.cluster.objects("Pod"), scene.dice.choice([0, 0, 1, 2, 4])
    live = list(filter(is_live, pods))
    options = [
        {"pods": str(len(live) + spare)},
        {"count/pods": str(len(pods) + spare)},
        {"requests.cpu": f"{sum(map(cpu_of, live)) + 500 * spare}m"},
        {"pods": str(len(live) + spare)},
        {"limits.memory": "64Gi"},
    ]
    scene.api.create(manifest("v1", "ResourceQuota", "pods", scene.name, spec={"hard": scene.dice.choice(options)}))


def quota_on_objects(scene: Scene) -> None:
    kinds = {
        "Deployment": "count/deployments.apps",
        "StatefulSet": "count/statefulsets.apps",
        "Job": "count/jobs.batch",
    }
    kinds |= {"PersistentVolumeClaim": "persistentvolumeclaims", "ReplicaSet": "count/replicasets.apps"}
    hard = {key: str(len(scene.cluster.objects(kind)) + scene.dice.choice([0, 0, 5])) for kind, key in kinds.items()}
    scene.api.create(manifest("v1", "ResourceQuota", "objects", scene.name, spec={"hard": hard}))


def _limit_range(scene: Scene) -> None:
    options: list[Json] = [
        {"type": "Container", "defaultRequest": {"cpu": scene.dice.choice(["300m", "7"]), "memory": "64Mi"}},
        {"type": "Container", "min": {"cpu": "200m"}},
        {"type": "PersistentVolumeClaim", "max": {"storage": scene.dice.choice(["2Gi", "20Gi"])}},
    ]
    exists = bool(scene.cluster.objects("LimitRange"))
    spec = {"limits": [options[0] if exists else scene.dice.choice(options)]}
    item = manifest("v1", "LimitRange", "defaults", scene.name, spec=spec)
    if exists:
        scene.api.patch(item, {"spec": spec})
    else:
        scene.api.create(item)


def _pod_security(scene: Scene) -> None:
    labels = {"pod-security.kubernetes.io/enforce": scene.dice.choice(["baseline", "restricted"])}
    scene.api.patch(manifest("v1", "Namespace", scene.name), {"metadata": {"labels": labels}})


def _service_account_deleted(scene: Scene) -> None:
    for account in scene.cluster.objects("ServiceAccount"):
        if account["metadata"]["name"] != "default":
            scene.api.delete(account)


def _admission_policy(scene: Scene) -> None:
    dice = scene.dice
    if dice.chance(0.6):
        rule, expression = {"apiGroups": [""], "resources": ["pods"], "operations": ["CREATE"]}, dice.choice(_POD_RULES)
    else:
        rule = {"apiGroups": ["apps"], "resources": ["deployments", "statefulsets"], "operations": ["CREATE", "UPDATE"]}
        expression = dice.choice(_WORKLOAD_RULES)
    policy = {
        "matchConstraints": {"resourceRules": [rule | {"apiVersions": ["v1"]}]},
        "validations": [{"expression": expression}],
    }
    binding = {
        "policyName": scene.name,
        "validationActions": dice.choice([["Deny"], ["Deny"], ["Deny"], ["Warn"]]),
        "matchResources": {"namespaceSelector": _only_here(scene)},
    }
    scene.api.create(manifest(_ADMISSION, "ValidatingAdmissionPolicy", scene.name, spec=policy))
    scene.api.create(manifest(_ADMISSION, "ValidatingAdmissionPolicyBinding", scene.name, spec=binding))


def _webhook_down(scene: Scene) -> None:
    """Its Service has neither pods nor an address, so the API server gives up without calling anything."""
    dice = scene.dice
    scene.api.create(service("hook", scene.name, {"app": "hook"}))
    resources = dice.choice([["pods"], ["pods"], ["pods", "pods/eviction"]])
    webhook = {
        "name": "hook.example.test",
        "clientConfig": {"service": {"namespace": scene.name, "name": "hook", "port": 80}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": resources, "operations": ["CREATE"]}],
        "namespaceSelector": _only_here(scene),
        "failurePolicy": dice.choice(["Fail", "Ignore"]),
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    kind = dice.choice(["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"])
    scene.api.create(manifest(_ADMISSION, kind, scene.name, webhooks=[webhook]))


def guards_for(scene: Scene) -> tuple[Feature, ...]:
    """Those that bear on the workload's traits are the likelier."""
    return (
        Feature(_quota_on_pods, weight=3),
        Feature(quota_on_objects, weight=0.7),
        Feature(_limit_range, weight=8 if "default requests" in scene.features else 1),
        Feature(_pod_security, weight=8 if "hardened" in scene.features else 1, since=23),
        Feature(_service_account_deleted, weight=12 if "own service account" in scene.features else 0),
        Feature(_admission_policy, weight=2, since=30),
        Feature(_webhook_down, weight=1.5, since=21),
    )
