"""What a workload is like when it is created, and what has happened to it by the time of the operation."""

from testbed.api import Json, object_path
from testbed.manifests import manifest, timestamp
from testbed.operations import workloads
from testbed.operations.kubelet import CRASHING, MISCONFIGURED, UNPULLABLE, exited, started
from testbed.operations.reading import is_live, owner_uid
from testbed.operations.scene import REPLICATED, ROLLED, Feature, Scene
from testbed.operations.workloads import container_of, pod_of

SLOW_STOP_SECONDS = 9


def _scratch_volume(scene: Scene) -> None:
    pod_of(scene.subject)["volumes"] = [{"name": "scratch", "emptyDir": {"sizeLimit": "0.5Gi"}}]


def _pre_stop_sleep(scene: Scene) -> None:
    container_of(scene.subject)["lifecycle"] = {"preStop": {"sleep": {"seconds": SLOW_STOP_SECONDS}}}
    pod_of(scene.subject)["terminationGracePeriodSeconds"] = SLOW_STOP_SECONDS + 1


def _probe_delay(scene: Scene) -> None:
    container_of(scene.subject)["readinessProbe"] = {"tcpSocket": {"port": 80}, "initialDelaySeconds": 6}


def _min_ready_seconds(scene: Scene) -> None:
    scene.subject["spec"]["minReadySeconds"] = 2


def _tolerates_a_cordon(scene: Scene) -> None:
    pod_of(scene.subject)["tolerations"].append({"key": "node.kubernetes.io/unschedulable", "operator": "Exists"})


def _hardened(scene: Scene) -> None:
    container_of(scene.subject)["securityContext"] = dict(workloads.HARDENED)


def _own_service_account(scene: Scene) -> None:
    scene.add_account("runner", scene.name)
    pod_of(scene.subject)["serviceAccountName"] = "runner"


def _default_requests(scene: Scene) -> None:
    limits = [{"type": "Container", "defaultRequest": {"cpu": "200m", "memory": "64Mi"}}]
    scene.api.create(manifest("v1", "LimitRange", "defaults", scene.name, spec={"limits": limits}))
    container_of(scene.subject)["resources"] = {}
    scene.cluster.settle()


def _broken_from_the_start(scene: Scene) -> None:
    container_of(scene.subject)["image"] = scene.dice.choice([UNPULLABLE, CRASHING, MISCONFIGURED])


TRAITS = (
    Feature(_scratch_volume),
    Feature(_pre_stop_sleep, REPLICATED, since=30),
    Feature(_probe_delay, REPLICATED),
    Feature(_min_ready_seconds, ("Deployment", "DaemonSet")),
    Feature(_tolerates_a_cordon, REPLICATED),
    Feature(_hardened),
    Feature(_own_service_account),
    Feature(_default_requests, weight=1.5),
    Feature(_broken_from_the_start, ROLLED),
)


def _release(scene: Scene, *, faulty: bool, deletes: int = 0) -> None:
    container = container_of(scene.subject)
    container["image"] = f"example.test/app:{len(scene.revisions) + 1}"
    if faulty and scene.dice.chance(0.75):
        container["image"] = scene.dice.choice([UNPULLABLE, CRASHING, MISCONFIGURED])
    elif faulty:
        container["resources"] = {"requests": {"cpu": "7", "memory": "128Mi"}}
    scene.send_subject()
    scene.cluster.settle()
    for pod in scene.pods()[::-1][:deletes]:
        scene.api.delete(pod, workloads.GRACE_SECONDS)
        scene.cluster.settle()
    # No dump shows that an image is broken before some pod has tried it.
    tried = {pod["spec"]["containers"][0]["image"] for pod in scene.pods()}
    if container["image"] in {UNPULLABLE, CRASHING, MISCONFIGURED} - tried:
        _release(scene, faulty=False)


def _rolled_out(scene: Scene) -> None:
    _release(scene, faulty=False)


def _half_rolled_out(scene: Scene) -> None:
    _release(scene, faulty=True)


def _paused(scene: Scene) -> None:
    scene.subject["spec"]["paused"] = True
    _release(scene, faulty=False)


def _partitioned(scene: Scene) -> None:
    partition = scene.dice.randint(1, scene.subject["spec"]["replicas"])
    scene.subject["spec"]["updateStrategy"] = {"type": "RollingUpdate", "rollingUpdate": {"partition": partition}}
    _release(scene, faulty=scene.dice.chance(0.5) and partition < scene.subject["spec"]["replicas"])


def _on_delete(scene: Scene) -> None:
    scene.patch({"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": None}}})
    scene.subject["spec"]["updateStrategy"] = {"type": "OnDelete"}
    _release(scene, faulty=scene.dice.chance(0.4), deletes=int(scene.dice.chance(0.7)))


def _patched(scene: Scene) -> None:
    dice, kind = scene.dice, scene.subject["kind"]
    container = {"name": "main", "resources": {"requests": {"cpu": dice.choice(["150m", "1200m"])}}}
    changes: list[Json] = [
        {"template": {"spec": {"containers": [container]}}},
        {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": timestamp()}}}},
    ]
    if kind in REPLICATED:
        changes.append({"replicas": dice.randint(1, 4)})
    if kind == "Deployment":
        changes += [{"strategy": workloads.deployment_strategy(dice) | {"$patch": "replace"}}] * 2
    if kind == "StatefulSet" and "updateStrategy" not in scene.subject["spec"]:
        changes.append({"updateStrategy": {"rollingUpdate": {"partition": 1}}})
    scene.patch({"spec": dice.choice(changes)})
    scene.cluster.settle()


def _resized(scene: Scene) -> None:
    """Its pods shrink in place, and other pods take up some of the room."""
    count, resources = scene.dice.choice([1, 9, 9]), {"requests": {"cpu": "50m"}}
    for pod in [each for each in scene.pods() if each["status"]["containerStatuses"][0]["ready"]][:count]:
        change = {"spec": {"containers": [{"name": "main", "resources": resources}]}}
        scene.api.send("PATCH", f"{object_path(pod)}/resize", change, "application/strategic-merge-patch+json")
        statuses = started(scene.api.get(pod), "", pod["status"]["startTime"])["containerStatuses"]
        scene.cluster.kubelet.report(pod, {"containerStatuses": statuses})
    scene.cluster.settle()
    _crowded(scene)


def _crowded(scene: Scene) -> None:
    room = scene.dice.choice([80, 300, 600, 1000])
    for node in scene.cluster.objects("Node"):
        name = node["metadata"]["name"]
        pods = [pod for pod in scene.cluster.objects("Pod") if pod["spec"].get("nodeName") == name and is_live(pod)]
        spare = millicores(node["status"]["allocatable"]["cpu"]) - sum(map(cpu_of, pods)) - room
        if spare > 0 and name not in scene.cluster.kubelet.silent_nodes:
            scene.api.create(
                workloads.bare_pod(scene.name, f"load-{len(scene.features)}-{name[-1]}", name, f"{spare}m")
            )
    scene.cluster.settle()


def millicores(quantity: str) -> int:
    return int(quantity[:-1]) if quantity.endswith("m") else 1000 * int(quantity)


def cpu_of(pod: Json) -> int:
    return sum(millicores(each["resources"].get("requests", {}).get("cpu", "0")) for each in pod["spec"]["containers"])


def _one_pod_crashing(scene: Scene) -> None:
    """It has a sibling that shows the fault to be its own."""
    ready = [pod for pod in scene.pods() if pod["status"].get("containerStatuses", [{}])[0].get("ready")]
    paired = [pod for pod in ready if sum(_revision(other) == _revision(pod) for other in ready) > 1]
    for pod in scene.pick(paired):
        scene.cluster.kubelet.report(pod, started(pod, "CrashLoopBackOff", pod["status"]["startTime"]))
    scene.cluster.settle()


def _revision(pod: Json) -> tuple[str, str]:
    return owner_uid(pod), pod["metadata"]["labels"].get("controller-revision-hash", "")


def _finished_job(scene: Scene) -> None:
    """A migration whose pod has the workload's labels, so that its budget selects it."""
    pod = workloads.plain_pod(scene.name, "10m") | {"restartPolicy": "Never"}
    spec = {"template": {"metadata": {"labels": {"app": scene.app}}, "spec": pod}, "backoffLimit": 0}
    job, code = (
        scene.api.create(manifest("batch/v1", "Job", "migrate", scene.name, spec=spec)),
        scene.dice.choice([0, 0, 1]),
    )
    if not scene.cluster.objects("PodDisruptionBudget"):
        scene.api.create(workloads.budget(scene.dice, scene.subject, scene.release))
    scene.cluster.settle()
    for each in scene.cluster.objects("Pod"):
        if owner_uid(each) == job["metadata"]["uid"]:
            scene.cluster.kubelet.report(each, exited(each, code))
    scene.cluster.settle()


def _job_pod_ended(scene: Scene) -> None:
    code = scene.dice.choice([0, 1, 1])
    for pod in scene.pick(scene.pods()):
        scene.cluster.kubelet.report(pod, exited(pod, code))
    scene.cluster.settle()


def _suspended(scene: Scene) -> None:
    scene.subject["spec"]["suspend"] = True
    scene.send_subject()
    scene.cluster.settle()


def _node_lost_earlier(scene: Scene) -> None:
    scene.cluster.fail([scene.busy_node()])


HISTORIES = (
    Feature(_rolled_out, ROLLED),
    Feature(_half_rolled_out, ROLLED, 2.5),
    Feature(_paused, ("Deployment",), 0.7),
    Feature(_partitioned, ("StatefulSet",), 3),
    Feature(_on_delete, ("StatefulSet", "DaemonSet"), 2),
    Feature(_patched, ROLLED, 2.5),
    Feature(_resized, REPLICATED, since=33),
    Feature(_crowded),
    Feature(_one_pod_crashing, ROLLED),
    Feature(_finished_job, REPLICATED),
    Feature(_job_pod_ended, ("Job",), 2),
    Feature(_suspended, ("Job",), 0.4, since=22),
    Feature(_node_lost_earlier, REPLICATED, 0.4),
)
