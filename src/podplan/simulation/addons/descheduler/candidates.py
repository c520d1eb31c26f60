"""For each strategy that is not modelled, a test of whether it would pick a pod. In doubt, a test says yes."""

from collections.abc import Callable

import numpy as np

from podplan.cluster.label_columns import label_of, matches_any
from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import node_terms
from podplan.objects.affinity import PREFERRED, REQUIRED, NodeSelector, untolerated
from podplan.objects.pod import ContainerStatus
from podplan.scheduler.plugins.node_unschedulable import CORDON
from podplan.simulation.addons.descheduler.evictor import Evictor


def may_act(evictor: Evictor) -> bool:
    """Whether the evictor's strategy has a pod to act on. An unfamiliar one always may."""
    picks = _PICKS.get(evictor.strategy.name)
    if picks is None:
        return True
    node_fit = evictor.strategy.evictor.node_fit
    picked = (pod for pod in evictor.all_pods() if picks(pod, evictor) and evictor.may_take(pod))
    return any(not node_fit or evictor.fits_elsewhere(pod) for pod in picked)


def _restarts_often(pod: LivePod, evictor: Evictor) -> bool:
    restarts = sum(each.restart_count for each in _statuses(pod, evictor))
    return restarts >= max(1, evictor.strategy.args.pod_restart_threshold) and _in_states(pod, evictor)


def _is_old(pod: LivePod, evictor: Evictor) -> bool:
    longest = evictor.strategy.args.max_pod_life_time_seconds
    return (longest is None or evictor.now - pod.created > longest) and _in_states(pod, evictor)


def _is_on_tainted_node(pod: LivePod, evictor: Evictor) -> bool:
    args, node = evictor.strategy.args, evictor.state.nodes[pod.node]
    taints = tuple(each for each in node.spec.taints if each.key != CORDON.key)
    # A drain that is under way evicts the same pods under the same budgets.
    if node.spec.unschedulable and not evictor.during_operation:
        taints += (CORDON,)
    effects = ("NoSchedule", "PreferNoSchedule") if args.include_prefer_no_schedule else ("NoSchedule",)
    for taint in untolerated(taints, pod.template.spec.tolerations, effects):
        names = {taint.key, f"{taint.key}={taint.value}"}
        if names.isdisjoint(args.excluded_taints) and (not args.included_taints or names & set(args.included_taints)):
            return True
    return False


def _breaks_node_affinity(pod: LivePod, evictor: Evictor) -> bool:
    kinds, affinity = evictor.strategy.args.node_affinity_type, pod.template.node_affinity
    nodes = evictor.state.nodes
    misplaced = False
    if REQUIRED in kinds and affinity.required:
        misplaced = not matches_any(pod.template.node_terms, nodes[pod.node])
    if PREFERRED in kinds and affinity.preferred:
        weights = np.zeros(len(nodes), np.int64)
        for each in affinity.preferred:
            weights += each.weight * nodes.labels.mask(node_terms(NodeSelector((each.preference,))))
        misplaced |= bool(weights[evictor.nodes].max() > weights[nodes.row_of[pod.node]])
    return misplaced and evictor.fits_elsewhere(pod)


def _breaks_anti_affinity(pod: LivePod, evictor: Evictor) -> bool:
    state = evictor.state
    for term in (each for each in pod.template.terms if each.anti and not each.weight):
        domain = label_of(state.nodes[pod.node], term.topology_key)
        others = (each for each in state.pods_in(state.catalog.matching(term.query)) if each.id != pod.id)
        hosts = (state.nodes[each.node] for each in others if each.node in state.nodes.row_of and not each.terminating)
        if domain is not None and any(label_of(host, term.topology_key) == domain for host in hosts):
            return True
    return False


def _statuses(pod: LivePod, evictor: Evictor) -> tuple[ContainerStatus, ...]:
    if pod.found is None:
        return ()
    status, with_init = pod.found.status, evictor.strategy.args.including_init_containers
    return status.container_statuses + (status.init_container_statuses if with_init else ())


def _in_states(pod: LivePod, evictor: Evictor) -> bool:
    """The states are phases and reasons. podplan does not read every reason, so an unready pod may have any."""
    args = evictor.strategy.args
    states = {*args.states, *args.pod_status_phases}
    return not states or "Running" in states or (not pod.ready and bool(states - {"Succeeded", "Failed"}))


_PICKS: dict[str, Callable[[LivePod, Evictor], bool]] = {
    "PodLifeTime": _is_old,
    "RemovePodsHavingTooManyRestarts": _restarts_often,
    "RemovePodsViolatingInterPodAntiAffinity": _breaks_anti_affinity,
    "RemovePodsViolatingNodeAffinity": _breaks_node_affinity,
    "RemovePodsViolatingNodeTaints": _is_on_tainted_node,
    # A pod that has failed holds no room and counts for no budget.
    "RemoveFailedPods": lambda pod, evictor: False,
    # These two come here only when they go by metrics, which could single out any pod.
    "HighNodeUtilization": lambda pod, evictor: True,
    "LowNodeUtilization": lambda pod, evictor: True,
}
