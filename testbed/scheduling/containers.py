"""Generates what a pod consumes: requests in all their forms, host ports and overhead."""

from testbed.api import Json
from testbed.scheduling.draft import Draft
from testbed.scheduling.foundation import RUNTIME_CLASSES
from testbed.scheduling.nodes import GPU, IMAGE_SIZES

IMAGES = (*IMAGE_SIZES, "example.test/tool", "example.test/uncached:3")
CPU = ("0", "10m", "100m", "0.3", "500m", "1", "1500u")
MEMORY = ("0", "64Mi", "128974848", "500M", "1Gi", "1.5Gi", "2e9")
HEAVY_CPU = ("700m", "1", "1500m", "2")


def add_containers(draft: Draft, spec: Json, placed: bool) -> None:
    dice = draft.dice
    spec["containers"] = [_container(draft, f"c{index}") for index in range(dice.choice([1, 1, 1, 2, 3]))]
    first = spec["containers"][0]
    if draft.chance(0.05 if placed else 0.15, preemption=0.7):
        cpu = dice.choice(HEAVY_CPU if placed or draft.theme == "preemption" else (*HEAVY_CPU, "3", "7", "20"))
        first["resources"] = {"requests": {"cpu": cpu, "memory": dice.choice(MEMORY)}}
    if draft.chance(0.1, resources=0.4):
        spec["initContainers"] = [_init_container(draft, f"init{index}") for index in range(dice.randint(1, 3))]
    if draft.chance(0.1, nodes=0.45, preemption=0.2):
        _add_host_port(draft, spec)
    if draft.chance(0.05, resources=0.2):
        spec["runtimeClassName"] = dice.choice(RUNTIME_CLASSES)
    if draft.since(34) and draft.chance(0.03, resources=0.25):
        spec["resources"] = _pod_level_resources(draft)
        # Containers may not ask for more than the pod does.
        for container in spec["containers"] + spec.get("initContainers", []):
            container["resources"] = dice.choice([{}, {"requests": {"cpu": "50m"}}, {"requests": {"memory": "64Mi"}}])


def _container(draft: Draft, name: str) -> Json:
    dice = draft.dice
    resources: Json = {"requests": {}, "limits": {}}
    for resource, amounts in (("cpu", CPU), ("memory", MEMORY)):
        if dice.chance(0.8):
            resources["limits" if dice.chance(0.15) else "requests"][resource] = dice.choice(amounts)
    if draft.chance(0.02, resources=0.15):
        resources["limits"][GPU] = dice.choice(["0", "1", "1", "2"])
    if draft.chance(0.02, resources=0.15):
        resources["requests"]["ephemeral-storage"] = dice.choice(["0", "1Gi", "12Gi"])
    if "cpu" in resources["requests"] and draft.chance(0.0, resources=0.06):
        resources["limits"]["hugepages-2Mi"] = dice.choice(["128Mi", "400Mi"])
    stated = {key: amounts for key, amounts in resources.items() if amounts}
    return {"name": name, "image": dice.choice(IMAGES), "resources": stated}


def _init_container(draft: Draft, name: str) -> Json:
    container = _container(draft, name)
    if draft.since(29) and draft.dice.chance(0.5):
        container["restartPolicy"] = "Always"
    return container


def _add_host_port(draft: Draft, spec: Json) -> None:
    dice = draft.dice
    number = dice.choice([80, 80, 80, 9100])
    port: Json = {"containerPort": number}
    if dice.chance(0.15):
        port["protocol"] = "UDP"
    if dice.chance(0.2):
        spec["hostNetwork"] = True
    else:
        port["hostPort"] = number
        if dice.chance(0.3):
            port["hostIP"] = dice.choice(["0.0.0.0", "192.0.2.1", "192.0.2.2"])
    dice.choice(spec["containers"] + spec.get("initContainers", []))["ports"] = [port]


def _pod_level_resources(draft: Draft) -> Json:
    dice = draft.dice
    amounts = {"cpu": dice.choice(["500m", "1", "3"]), "memory": dice.choice(["1Gi", "3Gi", "6Gi"])}
    stated = {resource: amounts[resource] for resource in dice.some(list(amounts), 2)}
    return {dice.choice(["requests", "requests", "limits"]): stated}
