"""The cluster as the autoscaler sees it: no expendable pods, and a template in place of each node on its way.

Upstream: core/podlistprocessor/filter_out_schedulable.go.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from podplan.autoscaler.health import NodeGroupStatus
from podplan.autoscaler.placing import Walk, in_any_order, shape
from podplan.autoscaler.readiness import NodeReadiness
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.template import NodeTemplate, add_copies
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template


@dataclass
class ClusterSnapshot:
    state: ClusterState
    # The group of each node that is on its way, by the name that it has here.
    upcoming_nodes: dict[str, str] = field(default_factory=dict)
    # The node that each waiting pod is expected to get, by pod id.
    expected: dict[int, str] = field(default_factory=dict)
    # Whether another order of pods and nodes might have left other pods without a node.
    by_luck: bool = False


def take_snapshot(
    setup: AutoscalerSetup,
    state: ClusterState,
    readiness: NodeReadiness,
    statuses: Mapping[str, NodeGroupStatus],
    templates: Mapping[str, NodeTemplate],
) -> ClusterSnapshot:
    snapshot = ClusterSnapshot(setup.filters.view(state).fork())
    view, cutoff = snapshot.state, setup.settings.expendable_pods_priority_cutoff
    if view.lowest_priority < cutoff:
        for pod in [pod for pod in view.all_pods() if pod.template.priority < cutoff]:
            view.remove_pod(pod)
    growing = [name for name, status in statuses.items() if status.upcoming and name in templates]
    if starting := [member.name for name in growing for member in readiness.groups[name].not_started]:
        view.remove_nodes(starting)
    for name in growing:
        snapshot.upcoming_nodes |= {f"upcoming {name} {number}": name for number in range(statuses[name].upcoming)}
    if snapshot.upcoming_nodes:
        add_copies(view, {node: templates[group] for node, group in snapshot.upcoming_nodes.items()})
    return snapshot


def filter_out_schedulable(
    pods: Sequence[LivePod], snapshot: ClusterSnapshot, setup: AutoscalerSetup, choices: Choices
) -> list[LivePod]:
    """Put pods on the nodes that are there or on their way. Return those that fit none."""
    view, profile = snapshot.state, setup.filters.profile
    waiting = []
    for pod in pods:
        if pod.nominated:
            view.update_pod(replace(pod, node=pod.nominated))
            snapshot.expected[pod.id] = pod.nominated
        else:
            waiting.append(pod)
    fits = {each: bool(profile.feasible(each, view).any()) for each in dict.fromkeys(p.template for p in waiting)}
    hopeful = [pod for pod in waiting if fits[pod.template]]
    rows = list(range(len(view.nodes)))
    if len({shape(template) for template, fit in fits.items() if fit}) > 1:
        snapshot.by_luck = True
        hopeful = sorted(in_any_order(hopeful, choices), key=lambda pod: -pod.template.priority)
        rows = in_any_order(rows, choices)
    walk = Walk(rows)
    refused: set[Template] = set()
    # A pod that fits nowhere at first may fit once its companions have a place.
    unfit = (each for each, fit in fits.items() if hopeful and not fit)
    dependent = {pod for pod in unfit if any(each.reads_other_nodes(pod, view) for each in profile.filters_for(pod))}
    for pod in hopeful + [pod for pod in waiting if pod.template in dependent]:
        row = None if pod.template in refused else walk.next_fit(profile.feasible(pod.template, view))
        if row is None:
            refused.add(pod.template)
        else:
            snapshot.expected[pod.id] = profile.assume(pod, row, view).node
    return [pod for pod in waiting if pod.id not in snapshot.expected]
