"""Which pods the descheduler's default evictor lets a strategy take, and its limits for one pass."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from podplan.cluster.arrays import Mask
from podplan.cluster.live_pod import LivePod
from podplan.objects.admission import BUILT_IN_PRIORITIES
from podplan.objects.policies import PriorityClass
from podplan.objects.selectors import from_label_selector, matches, parse_selector
from podplan.objects.times import parse_duration
from podplan.scheduler.profile import passing_all
from podplan.simulation.addons.descheduler.policy import Limits, Strategy
from podplan.simulation.kubernetes.eviction import Answer
from podplan.simulation.world import World

_PREFIX = "descheduler.alpha.kubernetes.io/"
_CRITICAL = BUILT_IN_PRIORITIES["system-cluster-critical"]
_PLACE_FILTERS = ("NodeAffinity", "TaintToleration")
# Its idea of a fit is not the scheduler's: it knows nothing of spread, ports or volumes.
_FIT_FILTERS = (*_PLACE_FILTERS, "NodeUnschedulable", "NodeResourcesFit", "InterPodAffinity")


class Evictor:
    """One pass. `strategy` is set as the pass goes from one to the next."""

    strategy: Strategy

    def __init__(self, world: World, limits: Limits) -> None:
        self._world = world
        self._limits = limits
        self.state = world.state
        self.now = world.clock.now
        self.during_operation = any(actor.unfinished for actor in world.actors)
        selector = parse_selector(limits.node_selector)
        seen = [node.ready and matches(selector, node.metadata.labels) for node in self.state.nodes.objects]
        self.nodes: Mask = np.array(seen, np.bool_)
        self.evicted: list[tuple[str, LivePod]] = []
        # Whether some pod was spared only for its youth.
        self.spared_young = False
        self._by_node: Counter[str] = Counter()
        self._by_namespace: Counter[str] = Counter()

    def pods_on(self, row: int) -> list[LivePod]:
        return self.state.pods_on(self.state.nodes.objects[row].name)

    def all_pods(self) -> Iterable[LivePod]:
        return (pod for row in self.nodes.nonzero()[0].tolist() for pod in self.pods_on(row))

    def may_take(self, pod: LivePod) -> bool:
        args = self.strategy.args
        in_scope = args.namespaces.admits(pod.namespace) and args.evictable_namespaces.admits(pod.namespace)
        if pod.terminating or not (in_scope and matches(from_label_selector(args.label_selector), pod.template.labels)):
            return False
        return f"{_PREFIX}evict" in pod.annotations or not (self._is_protected(pod) or self._is_young(pod))

    def suits(self, pod: LivePod) -> Mask:
        """The nodes that its selectors and tolerations allow."""
        return self._passing(pod, _PLACE_FILTERS)

    def fits_elsewhere(self, pod: LivePod, among: Mask | None = None) -> bool:
        fits = self._passing(pod, _FIT_FILTERS) & (self.nodes if among is None else among)
        fits[self.state.nodes.row_of[pod.node]] = False
        return bool(fits.any())

    def evict(self, pod: LivePod) -> bool:
        limits = self._limits
        counts = (self._by_node[pod.node], self._by_namespace[pod.namespace], len(self.evicted))
        most = (limits.per_node, limits.per_namespace, limits.total)
        if any(limit is not None and count >= limit for count, limit in zip(counts, most, strict=True)):
            return False
        if self.strategy.evictor.node_fit and not self.fits_elsewhere(pod):
            return False
        if self._world.evictions.evict(pod) is not Answer.EVICTED:
            return False
        self._world.record("Descheduling", pod.ref, pod.node, strategy=self.strategy.name)
        self.evicted.append((self.strategy.name, pod))
        self._by_node[pod.node] += 1
        self._by_namespace[pod.namespace] += 1
        return True

    def _passing(self, pod: LivePod, names: tuple[str, ...]) -> Mask:
        filters = self._world.start.setup.profile_for(pod.template).filters_for(pod.template)
        return self.nodes & passing_all([each for each in filters if each.name in names], pod.template, self.state)

    def _is_protected(self, pod: LivePod) -> bool:
        args, template = self.strategy.evictor, pod.template
        lifted, added = args.pod_protections.default_disabled, args.pod_protections.extra_enabled
        if pod.is_mirror or not pod.owner or len(self.state.pods_of(pod.owner)) < args.min_replicas:
            return True
        if pod.is_daemon and not (args.evict_daemon_set_pods or "DaemonSetPods" in lifted):
            return True
        critical = template.priority >= self._priority_threshold()
        if critical and not (args.evict_system_critical_pods or "SystemCriticalPods" in lifted):
            return True
        local = any(volume.empty_dir or volume.host_path for volume in template.spec.volumes)
        if local and not (args.evict_local_storage_pods or "PodsWithLocalStorage" in lifted):
            return True
        if template.pvc_names and (args.ignore_pvc_pods or "PodsWithPVC" in added):
            return True
        if (args.ignore_pods_without_pdb or "PodsWithoutPDB" in added) and not self._world.evictions.covering(pod):
            return True
        if args.no_eviction_policy == "Mandatory" and f"{_PREFIX}prefer-no-eviction" in pod.annotations:
            return True
        namespace = self.state.catalog.namespace_labels(pod.namespace)
        return not (
            matches(from_label_selector(args.label_selector), template.labels)
            and matches(from_label_selector(args.namespace_label_selector), namespace)
        )

    def _is_young(self, pod: LivePod) -> bool:
        young = self.now - (pod.started or pod.created) < parse_duration(self.strategy.evictor.min_pod_age)
        self.spared_young |= young
        return young

    def _priority_threshold(self) -> int:
        threshold = self.strategy.evictor.priority_threshold
        named = self.state.inventory.get(PriorityClass, threshold.name)
        value = named.value if named else threshold.value
        return _CRITICAL if value is None else min(value, _CRITICAL)
