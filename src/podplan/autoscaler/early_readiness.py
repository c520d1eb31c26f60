"""Whether a group's new nodes can be Ready without something that a pod needs, so that the pod asks again."""

from collections.abc import Sequence
from typing import NamedTuple

from podplan.autoscaler.outlook import subject_of
from podplan.autoscaler.readiness import GPU_LABELS, member_of
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.differences import differences
from podplan.autoscaler.templates.template import NodeTemplate
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.volumes import bound_volumes, volume_terms
from podplan.objects.affinity import untolerated
from podplan.objects.node import Node
from podplan.objects.node_groups import GPU, Late, NodeGroup
from podplan.objects.real_node import CSI_ZONE_LABELS


class ReadinessGap(NamedTuple):
    """Its delay is 0 where no input gives one."""

    late: Late
    # A young node of the group that is in this state now.
    node: str = ""


def readiness_gap(
    pod: Template, template: NodeTemplate, late: Sequence[Late], setup: AutoscalerSetup, state: ClusterState, now: float
) -> ReadinessGap | None:
    """Find what the pod would wait for on a new node that is Ready. `late` is what the user says of every group.

    The best evidence comes first: a delay that is stated, a young node that lacks something now, and last the zone
    label that CSI drivers usually add late.
    """
    group = template.group
    stated = {(each.kind, each.key): each for each in (*late, *group.late)}
    if any(each.kind == "taint" and setup.taints.is_startup(each.taint) for each in stated.values()):
        return None
    # The autoscaler does not count a node with a GPU label as ready before its GPUs show.
    gpu_labels = GPU_LABELS[group.provider]
    labelled = any(key in template.node.metadata.labels or ("label", key) in stated for key in gpu_labels)
    awaited = {GPU} if labelled else set()
    for each in stated.values():
        if each.delay and each.key not in awaited and _depends_on(pod, each, state):
            return ReadinessGap(each)
    nodes = [node for node in state.nodes.objects if setup.group_of(node) is group]
    for node in nodes:
        member = member_of(node, setup)
        young = now < member.created + setup.settings.max_node_startup_time
        if young and member.ready and (lacking := _lacking(pod, node, template, setup, state)):
            accounted_for = (lacking.kind, lacking.key) in stated or lacking.key in awaited
            return None if accounted_for else ReadinessGap(lacking, node.name)
    if _has_startup_taint(group, nodes, setup):
        return None
    declared = {*group.real.labels, *group.told.labels, *(key for kind, key in stated if kind == "label")}
    usual = (Late("label", key, 0) for key in CSI_ZONE_LABELS.values() if key not in declared)
    return next((ReadinessGap(each) for each in usual if _depends_on(pod, each, state)), None)


def _has_startup_taint(group: NodeGroup, nodes: list[Node], setup: AutoscalerSetup) -> bool:
    taints = (*group.real.taints, *group.told.taints, *(taint for node in nodes for taint in node.spec.taints))
    flagged = setup.settings.startup_taint or setup.settings.ignore_taint
    return bool(flagged) or any(map(setup.taints.is_startup, taints))


def may_wait_for_more(pod: Template) -> bool:
    """A quick test: a pod without any of these takes a node as soon as it is Ready and untainted."""
    spec = pod.spec
    return bool(spec.volumes or any(pod.node_terms) or spec.topology_spread_constraints or GPU in pod.demand.real)


def _depends_on(pod: Template, late: Late, state: ClusterState) -> bool:
    if late.kind == "resource":
        return bool(pod.demand.real.get(late.key))
    if late.kind == "taint":
        return bool(untolerated((late.taint,), pod.spec.tolerations))
    for terms in (pod.node_terms, *(volume_terms(volume) for _, volume in bound_volumes(pod, state))):
        if terms and all(any(each.key == late.key and not each.admits(None) for each in term) for term in terms):
            return True
    constraints = pod.spec.topology_spread_constraints
    return any(each.topology_key == late.key and each.when_unsatisfiable == "DoNotSchedule" for each in constraints)


def _lacking(
    pod: Template, node: Node, template: NodeTemplate, setup: AutoscalerSetup, state: ClusterState
) -> Late | None:
    """What the node has yet to gain or lose, if nothing else keeps the pod off it."""
    row = state.nodes.row_of[node.name]
    refused = {subject_of(each) for each in setup.filters.profile.rejections_at(pod, state, row)}
    unsettled: dict[tuple[str, str] | None, Late] = {}
    for aspect, key, believed, actual in differences(template.node, node):
        if aspect == "taint" and actual and believed is None and not key.startswith("node.kubernetes.io/"):
            value, _, effect = actual.rpartition(":")
            unsettled[aspect, key] = Late(aspect, key, 0, value, effect)
        elif aspect != "taint" and actual is None:
            unsettled[aspect, key] = Late(aspect, key, 0)
    if not refused or not refused <= unsettled.keys():
        return None
    return next(each for key, each in reversed(unsettled.items()) if key in refused)
