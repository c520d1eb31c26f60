"""Edits that someone makes to a workload's manifest before applying it. Several may meet in one manifest."""

import copy

from testbed.api import Json
from testbed.manifests import manifest, service
from testbed.operations import workloads
from testbed.operations.kubelet import CURE, UNPULLABLE
from testbed.operations.scene import REPLICATED, ROLLED, Feature, Scene
from testbed.operations.workloads import container_of, pod_of

_MAY_BE_DROPPED = (
    ("replicas",),
    ("strategy",),
    ("updateStrategy",),
    ("paused",),
    ("minReadySeconds",),
    ("template", "metadata", "annotations"),
    ("template", "metadata", "labels", "tier"),
    ("template", "spec", "affinity"),
    ("template", "spec", "topologySpreadConstraints"),
    ("template", "spec", "volumes"),
    ("template", "spec", "containers", 0, "resources"),
    ("template", "spec", "containers", 0, "securityContext"),
)


def _new_image(scene: Scene) -> None:
    container_of(scene.subject)["image"] = "example.test/app:9"


def _new_requests(scene: Scene) -> None:
    cpu = scene.dice.choice(["0.2", "700m", "1500m", "3"])
    container_of(scene.subject)["resources"] = {"requests": {"cpu": cpu, "memory": "128Mi"}}


def _new_variable(scene: Scene) -> None:
    container_of(scene.subject)["env"] = [{"name": scene.dice.choice([CURE, "LOG_LEVEL"]), "value": "x"}]


def _new_replicas(scene: Scene) -> None:
    scene.subject["spec"]["replicas"] = scene.dice.randint(0, 5)


def _new_placement_rule(scene: Scene) -> None:
    pod_of(scene.subject).update(workloads.placement_rule(scene.dice, scene.app))


def _new_strategy(scene: Scene) -> None:
    dice, spec = scene.dice, scene.subject["spec"]
    if scene.subject["kind"] == "Deployment":
        spec["strategy"] = workloads.deployment_strategy(dice)
    elif scene.subject["kind"] == "DaemonSet":
        spec["updateStrategy"] = workloads.daemon_strategy(dice, scene.release)
    else:
        spec["updateStrategy"] = {"type": "RollingUpdate", "rollingUpdate": {"partition": dice.choice([0, 0, 1])}}


def _field_dropped(scene: Scene) -> None:
    present = []
    for *path, key in _MAY_BE_DROPPED:
        block = scene.subject["spec"]
        for step in path:
            block = block[step]
        if key in block:
            present.append((block, key))
    if present:
        block, key = scene.dice.choice(present)
        del block[key]


def _rollback(scene: Scene) -> None:
    scene.subject["spec"]["template"] = copy.deepcopy(scene.revisions[0]["spec"]["template"])


def _container_renamed(scene: Scene) -> None:
    container_of(scene.subject)["name"] = "app"


def _immutable_field(scene: Scene) -> None:
    spec = scene.subject["spec"]
    changes: list[Json] = [{"selector": {"matchLabels": {"app": scene.app, "tier": "front"}}}]
    if scene.subject["kind"] == "StatefulSet":
        claims = [{"metadata": {"name": "data"}, "spec": workloads.claim_spec(scene.name, "8Gi")}]
        changes += [{"serviceName": "other"}, {"volumeClaimTemplates": claims}, {"podManagementPolicy": "Parallel"}]
    spec.update(scene.dice.choice(changes))


def _invalid_value(scene: Scene) -> None:
    changes: list[Json] = [
        {"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}},
        {"ports": [{"containerPort": 70000}]},
        {"name": "Main_1"},
        {"volumeMounts": [{"name": "absent", "mountPath": "/data"}]},
        {"imagePullPolicy": "Sometimes"},
    ]
    container_of(scene.subject).update(scene.dice.choice(changes))


def _misspelt_field(scene: Scene) -> None:
    changes: list[Json] = [{"nodeSelecter": {"disk": "ssd"}}, {"replicas": 2}, {"hostNetwork": "yes"}]
    pod_of(scene.subject).update(scene.dice.choice(changes))


def _selects_no_node(scene: Scene) -> None:
    pod_of(scene.subject)["nodeSelector"]["disk"] = "sdd"


def _service_selector(scene: Scene) -> None:
    scene.companions.append(
        service(scene.app, scene.name, {"app": scene.app, "tier": scene.dice.choice(["front", "back"])})
    )


def _other_service_account(scene: Scene) -> None:
    pod_of(scene.subject)["serviceAccountName"] = "deployer"
    if scene.dice.chance(0.5):
        scene.companions.append(
            manifest("v1", "ServiceAccount", "deployer", scene.name, automountServiceAccountToken=False)
        )


def _privileged(scene: Scene) -> None:
    container_of(scene.subject)["securityContext"] = {"privileged": True}


def _operating_system(scene: Scene) -> None:
    pod_of(scene.subject)["os"] = {"name": scene.dice.choice(["linux", "windows"])}


def _names_a_node(scene: Scene) -> None:
    spec, node = pod_of(scene.subject), scene.nodes[-1]
    spec["nodeName"] = node
    if scene.dice.chance(0.5):
        taints = [{"key": "dedicated", "effect": "NoExecute"}]
        scene.api.patch(manifest("v1", "Node", node), {"spec": {"taints": taints}})
        scene.cluster.settle()


def _image_that_another_cannot_pull(scene: Scene) -> None:
    pod = workloads.bare_pod(scene.name, "canary", scene.nodes[0], "10m")
    for container in (pod["spec"]["containers"][0], container_of(scene.subject)):
        container["image"] = UNPULLABLE
    scene.api.create(pod)
    scene.cluster.settle()


def _suspend(scene: Scene) -> None:
    scene.subject["spec"]["suspend"] = not scene.subject["spec"].get("suspend")


def _new_parallelism(scene: Scene) -> None:
    scene.subject["spec"]["parallelism"] = scene.dice.randint(0, 4)


def mutations_for(scene: Scene) -> tuple[Feature, ...]:
    """Those that bear on the workload's history are the likelier."""
    is_held_back = not {"partitioned", "on delete"}.isdisjoint(scene.features)
    # No dump shows that an image is broken once its last pod has gone.
    can_go_back = len(scene.revisions) > 1 and "broken from the start" not in scene.features
    return (
        Feature(_new_image, weight=3),
        Feature(_new_requests, ROLLED, 3),
        Feature(_new_variable, ROLLED, 2),
        Feature(_new_replicas, REPLICATED, 2),
        Feature(_new_placement_rule, REPLICATED, 1.5),
        Feature(_new_strategy, ROLLED, 8 if is_held_back else 1.5),
        Feature(_field_dropped, ROLLED, 6),
        Feature(_rollback, ROLLED, 8 if can_go_back else 0),
        Feature(_container_renamed, ROLLED, 0.7),
        Feature(_immutable_field, ROLLED, 0.8),
        Feature(_invalid_value, weight=0.6),
        Feature(_misspelt_field, weight=0.6),
        Feature(_selects_no_node, ROLLED, 3 if scene.subject["kind"] == "DaemonSet" else 0.4),
        Feature(_service_selector, REPLICATED),
        Feature(_other_service_account, ROLLED, 0.8),
        Feature(_privileged, ROLLED, 6 if "pod security" in scene.features else 0.2),
        Feature(_operating_system, ("Deployment",), 1.2, since=25),
        Feature(_names_a_node, ("Deployment",), 1.2),
        Feature(_image_that_another_cannot_pull, ROLLED, 0 if scene.is_guarded else 1.2),
        Feature(_suspend, ("Job",), 4, since=22),
        Feature(_new_parallelism, ("Job",), 4),
    )
