"""The template that the autoscaler makes from a node of the group.

Upstream: simulator/node_info_utils.go.
"""

from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.daemons import expected_daemons, resident_pods
from podplan.autoscaler.templates.described import hints_of
from podplan.autoscaler.templates.template import Ignored, IgnoredHint, NodeTemplate, TemplateSource
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.meta import ObjectMeta
from podplan.objects.node import Node, NodeSpec, NodeStatus
from podplan.objects.node_groups import NodeGroup
from podplan.objects.quantity import amount
from podplan.objects.workloads import DaemonSet


def copied_template(
    group: NodeGroup, live: Node, source: TemplateSource, setup: AutoscalerSetup, state: ClusterState
) -> NodeTemplate:
    """The same object for as long as the node and its daemons stay, in every run."""
    pods = resident_pods(live.name, state)
    key = (setup, id(group), id(live), source, pods)
    # The entry holds the group and the node, so no other object can get their ids.
    return state.store.memo(DaemonSet).once(key, lambda: (_copy(group, live, pods, source, setup, state), live))[0]


def _copy(
    group: NodeGroup,
    live: Node,
    pods: tuple[Template, ...],
    source: TemplateSource,
    setup: AutoscalerSetup,
    state: ClusterState,
) -> NodeTemplate:
    added = group.told.resources if group.provider == "aws" and setup.release.resource_tags_on_live_nodes else {}
    shared = {key: value for key, value in live.metadata.labels.items() if key != labels.HOSTNAME}
    node = Node(
        metadata=ObjectMeta(labels=shared),
        spec=NodeSpec(taints=setup.taints.lasting(live.spec.taints)),
        status=NodeStatus(added | (live.status.capacity or live.allocatable), added | live.allocatable),
    )
    running = {pod.owner.ref for pod in pods}
    for daemon in expected_daemons(node, state):
        critical = daemon.spec.priority_class_name == "system-node-critical"
        forced = setup.settings.force_ds or (critical and setup.release.critical_daemons_always_join)
        if forced and daemon.owner.ref not in running:
            pods += (daemon,)
    ignored = tuple(hint for hint in hints_of(group.told, Ignored.NODE_WINS) if not _holds(hint, node))
    return NodeTemplate(group, source, node, pods, live.name, ignored)


def _holds(hint: IgnoredHint, node: Node) -> bool:
    if hint.aspect == "label":
        return node.metadata.labels.get(hint.key) == hint.value
    if hint.aspect == "taint":
        return any(taint.key == hint.key for taint in node.spec.taints)
    return amount(hint.key, node.status.capacity.get(hint.key, 0)) == amount(hint.key, hint.value)
