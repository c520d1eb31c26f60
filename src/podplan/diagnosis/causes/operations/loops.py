"""Two rules that undo each other for ever: the descheduler's and the scheduler's, or the autoscaler's own."""

import json
from copy import deepcopy
from typing import Any, ClassVar

from msgspec.structs import replace

from podplan.diagnosis.causes.operations.drains import why_spent
from podplan.diagnosis.causes.operations.owners import editable, live_pods, place_in
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit, set_field
from podplan.objects.refs import parse_ref
from podplan.scheduler.evidence import Rejection
from podplan.simulation.addons.descheduler.policy import Policy
from podplan.simulation.symptoms import EvictionLoop, ScalingLoop


class DeschedulerLoop(Cause, frozen=True):
    id: ClassVar[str] = "eviction-loop"

    strategy: str
    evictions: int
    nodes: tuple[str, ...]
    # A node that the pod might have gone to instead, and what stops it: a filter, or else the deciding score.
    rival: str
    rejection: Rejection | None
    plugin: str | None


class AutoscalerLoop(Cause, frozen=True):
    id: ClassVar[str] = "eviction-loop"

    # For one cycle.
    evictions: int
    evicted: tuple[str, ...]
    grows_for: tuple[str, ...]
    # The descheduler's strategy, if that evicts too.
    strategy: str


class ChangePolicy(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    strategy: str
    # `node-fit`, `exclude` or `disable`.
    change: str
    namespace: str


class PackTightly(Remedy, frozen=True):
    harm: ClassVar[int] = 1


class KeepItsNode(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workloads: tuple[str, ...]


class KeepGroupSize(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    group: str
    size: int


def why_looping(symptom: EvictionLoop, scene: Scene) -> list[Link]:
    policy = _policy_with(symptom.strategy, scene)
    cause = DeschedulerLoop(
        symptom.strategy, symptom.evictions, symptom.nodes, *_why_back(symptom, scene), subject=symptom.subject
    )
    remedies = _policy_changes(policy, symptom.strategy, parse_ref(symptom.subject).namespace) if policy else []
    remedies += [PackTightly()] if symptom.strategy == "HighNodeUtilization" else []
    return [Link(cause, place_in(policy.config_map, "data", policy.key) if policy else None, remedies)]


def why_scaling_in_circles(symptom: ScalingLoop, scene: Scene) -> list[Link]:
    kind, _, _, name = parse_ref(symptom.subject)
    world = scene.world
    if kind == "Node":
        pods = scene.state.pods_on(name)
        return [
            link for pod in pods for budget in world.evictions.covering(pod) for link in why_spent(budget, pod, scene)
        ]
    assert scene.scan_loop is not None
    removals = [each for each in scene.scan_loop.history.removals if each.group == name]
    growth = [each for each in world.timeline if each.event == "ScaleUp" and each.subject == symptom.subject]
    descheduled = [each for each in world.timeline if each.event == "Descheduling"]
    if not (removals and growth):
        return []
    evicted = tuple(dict.fromkeys(map(scene.workload_of, removals[-1].pods)))
    grows_for = tuple((growth[-1].facts or {}).get("workloads", ()))
    strategy = (descheduled[-1].facts or {})["strategy"] if len(descheduled) >= symptom.rounds else ""
    remedies: list[Remedy] = []
    pinned = tuple(ref for ref in evicted if ref in grows_for and editable(ref, scene))
    if pinned:
        path = ("spec", "template", "metadata", "annotations", f"{labels.AUTOSCALER_PREFIX}safe-to-evict")
        remedies.append(KeepItsNode(pinned, edits=tuple(Edit(ref, path, "false") for ref in pinned)))
    if policy := _policy_with(strategy, scene):
        remedies += _policy_changes(policy, strategy, parse_ref(descheduled[-1].subject).namespace)
    size = max((each.facts or {})["to"] for each in growth[1 - symptom.rounds :])
    remedies.append(
        KeepGroupSize(name, size, node_groups=(replace(scene.scan_loop.setup.by_name[name], min_size=size),))
    )
    cause = AutoscalerLoop(len(removals[-1].pods), evicted, grows_for, strategy, subject=symptom.subject)
    return [Link(cause, place_in(scene.workload(pinned[0])) if pinned else None, remedies)]


def _policy_with(strategy: str, scene: Scene) -> Policy | None:
    from podplan.simulation.addons.descheduler.loop import policies_of

    return next((each for each in policies_of(scene.world) if strategy in (s.name for s in each.strategies)), None)


def _why_back(symptom: EvictionLoop, scene: Scene) -> tuple[str, Rejection | None, str | None]:
    pods = [pod for pod in live_pods(symptom.subject, scene) if pod.node in symptom.nodes]
    if not pods:
        return "", None, None
    pod = max(pods, key=lambda each: each.id)
    assessment = scene.assess(replace(pod, node=""), scene.state.without([pod]))
    held = [each.node for each in live_pods(symptom.subject, scene)]
    others = sorted((node for node in scene.state.nodes.row_of if node not in symptom.nodes), key=held.count)
    if not others or pod.node not in assessment.scores:
        return "", None, None
    emptiest = [node for node in others if held.count(node) == held.count(others[0])]
    if scored := [node for node in emptiest if node in assessment.scores]:
        rival = max(scored, key=assessment.total)
        return rival, None, assessment.deciding_plugin(pod.node, rival)
    return others[0], next((each for each in assessment.rejections[others[0]] if each.evidence), None), None


def _policy_changes(policy: Policy, name: str, namespace: str) -> list[Remedy]:
    strategy = next(each for each in policy.strategies if each.name == name)
    changes = ["node-fit"] * (not strategy.evictor.node_fit) + ["exclude"] * (not strategy.args.namespaces.include)
    origin = policy.config_map.origin
    written = origin.document() if origin else None
    # A policy that was given as a file of its own is no field that could be edited.
    is_field = not written or written.get("kind") != "DeschedulerPolicy"
    remedies: list[Remedy] = []
    for change in (*changes, "disable"):
        document = deepcopy(policy.document)
        (_change_old if name in document.get("strategies", {}) else _change_new)(document, name, change, namespace)
        edit = Edit(policy.config_map.ref, ("data", policy.key), _as_text(document, policy))
        remedies.append(ChangePolicy(name, change, namespace, edits=(edit,) if is_field else ()))
    return remedies


def _change_old(document: dict[str, Any], name: str, change: str, namespace: str) -> None:
    strategy = document["strategies"][name]
    if change == "disable":
        strategy["enabled"] = False
    elif change == "node-fit":
        set_field(strategy, ("params", "nodeFit"), True)
    else:
        _exclude(strategy.setdefault("params", {}), "namespaces", namespace)


def _change_new(document: dict[str, Any], name: str, change: str, namespace: str) -> None:
    for profile in document["profiles"]:
        for point in (each for each in profile.get("plugins", {}).values() if name in each.get("enabled", ())):
            if change == "disable":
                point["enabled"].remove(name)
            elif change == "node-fit":
                _args_of("DefaultEvictor", profile)["nodeFit"] = True
            else:
                field = "evictableNamespaces" if name.endswith("Utilization") else "namespaces"
                _exclude(_args_of(name, profile), field, namespace)


def _args_of(plugin: str, profile: dict[str, Any]) -> dict[str, Any]:
    configs = profile.setdefault("pluginConfig", [])
    if all(each.get("name") != plugin for each in configs):
        configs.append({"name": plugin})
    args: dict[str, Any] = next(each for each in configs if each.get("name") == plugin).setdefault("args", {})
    return args


def _exclude(args: dict[str, Any], field: str, namespace: str) -> None:
    args.setdefault(field, {}).setdefault("exclude", []).append(namespace)


def _as_text(document: dict[str, Any], policy: Policy) -> str:
    if policy.config_map.data[policy.key].lstrip().startswith("{"):
        return json.dumps(document, indent=2)
    import yaml

    return yaml.safe_dump(document, sort_keys=False)
