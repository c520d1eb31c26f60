"""Whether a group's new nodes can be Ready without something that a pod needs, so that the pod asks again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
from podplan.objects.node_groups import GPU, Late
from podplan.objects.real_node import CSI_ZONE_LABELS


class ReadinessGap(NamedTuple):
    """Its delay is 0 where no input gives one."""

    late: Late
    # A young node of the group that is in this state now.
    node: str = ""


def readiness_gap(
    pod: Template, template: NodeTemplate, late: Sequence[Late], setup: AutoscalerSetup, state: ClusterState, now: float
) -> ReadinessGap | None:
    """`late` is what the user says of every group."""
    group = template.group
    stated = {(each.kind, each.key): each for each in (*late, *group.late)}
    if any(each.kind == "taint" and setup.taints.is_startup(each.taint) for each in stated.values()):
        return None
    gpu_labels = GPU_LABELS[group.provider]
    waits_for_gpu = any(key in template.node.metadata.labels or ("label", key) in stated for key in gpu_labels)
    for each in stated.values():
        if each.delay and _depends_on(pod, each, state) and not (each.key == GPU and waits_for_gpu):
            return ReadinessGap(each)
    nodes = [node for node in state.nodes.objects if setup.group_of(node) is group]
    for member in (member_of(node, setup) for node in nodes):
        is_young = member.ready and now < member.created + setup.settings.max_node_startup_time
        if is_young and (lacking := _lacking(pod, member.node, template, setup, state)):
            is_settled = (lacking.kind, lacking.key) in stated or (lacking.key == GPU and waits_for_gpu)
            return None if is_settled else ReadinessGap(lacking, member.name)
    taints = (*group.real.taints, *group.told.taints, *(taint for node in nodes for taint in node.spec.taints))
    if setup.settings.startup_taint or setup.settings.ignore_taint or any(map(setup.taints.is_startup, taints)):
        return None
    for usual in (Late("label", key, 0) for key in CSI_ZONE_LABELS.values()):
        declared = ("label", usual.key) in stated or usual.key in group.real.labels | group.told.labels
        if not declared and _depends_on(pod, usual, state):
            return ReadinessGap(usual)
    return None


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
    refused = {subject_of(each) for each in setup.filters.profile.rejections(pod, state, np.array([row])).get(row, [])}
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
