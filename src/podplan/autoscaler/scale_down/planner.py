"""Scale-down from scan to scan: which nodes are unneeded, since when, and which of them go now.

Upstream: core/scaledown/planner/planner.go.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from podplan.autoscaler.observation import Observation, Scan
from podplan.autoscaler.placing import in_any_order
from podplan.autoscaler.readiness import LONG_AGO, Member, NodeReadiness
from podplan.autoscaler.scale_down.destinations import Destinations
from podplan.autoscaler.scale_down.eligibility import Eligibility
from podplan.autoscaler.scale_down.evidence import Reason, Removal, Unremovable, Utilisation
from podplan.autoscaler.scale_down.rules import judge_pods
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.snapshot import ClusterSnapshot
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.objects.node_groups import NodeGroup

# With more unneeded nodes than this, a scan moves the pods again only of those that are next to be drained. The
# others keep their timers, and are tried when their turn comes.
_ALL_RETRIED = 20
# How often a node is tried again in an unchanged cluster, if another order of packing might free it.
_SECOND_CHANCES = 3

# By node, each reason with its evidence.
UnremovableByNode = dict[str, dict[Reason, list[Unremovable]]]


class _Candidate(NamedTuple):
    member: Member
    group: NodeGroup
    utilisation: Utilisation


@dataclass
class _Recheck:
    recheck: float
    revision: int
    chances: int


class ScaleDownPlanner:
    def __init__(self, setup: AutoscalerSetup, choices: Choices, reasons: UnremovableByNode) -> None:
        self._setup = setup
        self._choices = choices
        self._stays = reasons
        self._unneeded: dict[str, float] = {}
        self._rechecks: dict[str, _Recheck] = {}
        self._candidates: dict[str, tuple[Member, Hashable, _Candidate | None]] = {}
        self._hints: dict[int, str] = {}
        # When the delay after a scale-up, a removal or a failure ends: by group, or under "" for all.
        self._pauses: dict[str, float] = {}
        self._with_terminating: set[str] | None = None

    def pause(self, group: str, until: float) -> None:
        scope = group if self._setup.settings.scale_down_delay_type_local else ""
        self._pauses[scope] = max(until, self._pauses.get(scope, LONG_AGO))

    def forget_unneeded(self) -> None:
        self._unneeded = {}

    def plan(
        self, seen: Observation, readiness: NodeReadiness, snapshot: ClusterSnapshot, scan: Scan, *, may_remove: bool
    ) -> None:
        eligibility = self._eligibility(seen, readiness, snapshot)
        candidates = []
        for member in eligibility.members:
            candidate = self._as_candidate(member, eligibility)
            if candidate and not self._awaits_recheck(member.name, seen, scan):
                candidates.append(candidate)
        tried = self._find_unneeded(candidates, eligibility, seen, scan)
        scan.unneeded = list(self._unneeded)
        due_nodes = self._unneeded_long_enough(candidates, tried, seen.now, scan)
        if may_remove:
            scan.removals = self._within_limits(due_nodes, tried, eligibility, seen)
        for removal in scan.removals:
            del self._unneeded[removal.node]
            self.pause(removal.group, seen.now + self._setup.settings.scale_down_delay_after_delete)

    def review(
        self, seen: Observation, readiness: NodeReadiness, snapshot: ClusterSnapshot, *, explain: bool = False
    ) -> dict[str, list[Unremovable]]:
        """Record all that holds each node now, where a scan stops at the first hurdle."""
        eligibility = self._eligibility(seen, readiness, snapshot)
        destinations = Destinations(self._setup, snapshot.state, eligibility.closed, {}, Choices())
        found = {}
        for member in eligibility.members:
            reasons, _ = eligibility.unremovable_reasons(member)
            if member.group:
                pods, objections = judge_pods(member.name, eligibility.context)
                if all(unremovable.reason is not Reason.ABOVE_THRESHOLD for unremovable in reasons):
                    stuck = destinations.vacate(member.name, pods, keep=False, explain=explain)
                    objections += [stuck] if stuck else []
                floors = [each for each in eligibility.floors(member, member.group) if each not in reasons]
                reasons += objections + floors
            self._record(member.name, reasons)
            found[member.name] = reasons
        return found

    def _eligibility(self, seen: Observation, readiness: NodeReadiness, snapshot: ClusterSnapshot) -> Eligibility:
        if self._with_terminating is None:
            self._with_terminating = {pod.node for pod in seen.state.all_pods() if pod.terminating}
        return Eligibility(self._setup, seen, readiness, snapshot, self._with_terminating)

    def _as_candidate(self, member: Member, eligibility: Eligibility) -> _Candidate | None:
        """Most nodes are as they were at the last scan."""
        name, cache_key = member.name, eligibility.cache_key(member)
        known = self._candidates.get(name)
        if known is None or known[0] is not member or known[1] != cache_key:
            reasons, utilisation = eligibility.unremovable_reasons(member)
            self._record(name, reasons)
            group = member.group
            candidate = _Candidate(member, group, utilisation) if group and utilisation and not reasons else None
            known = self._candidates[name] = (member, cache_key, candidate)
        return known[2]

    def _record(self, node: str, reasons: Iterable[Unremovable]) -> None:
        latest: dict[Reason, list[Unremovable]] = {}
        for unremovable in reasons:
            latest.setdefault(unremovable.reason, []).append(unremovable)
        if latest:
            self._stays.setdefault(node, {}).update(latest)

    def _awaits_recheck(self, node: str, seen: Observation, scan: Scan) -> bool:
        pending = self._rechecks.get(node)
        if pending is None or pending.recheck < seen.now:
            return False
        if pending.revision != seen.revision or pending.chances:
            scan.scale_down_due = min(scan.scale_down_due, pending.recheck)
        return True

    def _find_unneeded(
        self, candidates: list[_Candidate], eligibility: Eligibility, seen: Observation, scan: Scan
    ) -> dict[str, list[LivePod]]:
        """Updates the timers. Gives the pods to move, for each node that this scan found a way to empty."""
        settings, context, before = self._setup.settings, eligibility.context, self._unneeded
        names = dict.fromkeys(each.member.name for each in candidates)
        fresh = in_any_order([name for name in names if name not in before], self._choices)
        ordered = [name for name in before if name in names] + fresh
        ordered.sort(key=lambda name: any(not (pod.is_daemon or pod.is_mirror) for pod in context.state.pods_on(name)))
        destinations = Destinations(self._setup, context.state, eligibility.closed, self._hints, self._choices)
        retries = len(before) if len(before) <= _ALL_RETRIED else settings.max_drain_parallelism + 1
        newcomers = 0
        tried: dict[str, list[LivePod]] = {}
        self._unneeded = {}
        for name in ordered:
            if name in before and retries <= 0:
                self._unneeded[name] = before[name]
                continue
            if name not in before and newcomers >= max(2 * settings.max_scale_down_parallelism, 1):
                scan.scale_down_due = seen.now
                continue
            pods, reasons = judge_pods(name, context)
            if not reasons and (stuck := destinations.vacate(name, pods, keep=settings.parallel_drain)):
                reasons = [stuck]
            if reasons:
                self._recheck_later(name, reasons, destinations.disturbed, seen, scan)
                continue
            if settings.parallel_drain:
                for pod in pods:
                    context.spend(pod)
            if name not in before:
                newcomers += 1
            elif pods:
                retries -= 1
            tried[name], self._unneeded[name] = pods, before.get(name, seen.now)
        return tried

    def _recheck_later(
        self, node: str, reasons: list[Unremovable], disturbed: bool, seen: Observation, scan: Scan
    ) -> None:
        self._record(node, reasons)
        last = self._rechecks.get(node)
        chances = last.chances - 1 if last and last.revision == seen.revision else _SECOND_CHANCES
        chances = max(chances, 0) if disturbed and reasons[0].reason is Reason.NO_DESTINATION else 0
        recheck = seen.now + self._setup.settings.unremovable_node_recheck_timeout
        ends = [unremovable.until for unremovable in reasons if unremovable.until is not None]
        if len(ends) == len(reasons):
            recheck, chances = max(recheck, *ends), 1
        self._rechecks[node] = _Recheck(recheck, seen.revision, chances)
        self._awaits_recheck(node, seen, scan)

    def _unneeded_long_enough(
        self, candidates: list[_Candidate], tried: dict[str, list[LivePod]], now: float, scan: Scan
    ) -> list[_Candidate]:
        due_nodes = []
        for each in candidates:
            if each.member.name in tried:
                settings = self._setup.group_settings[each.group.name]
                wait = settings.scale_down_unneeded_time if each.member.ready else settings.scale_down_unready_time
                paused = max(self._pauses.get(scope, LONG_AGO) for scope in ("", each.group.name))
                due = self._unneeded[each.member.name] + wait
                if due < now and paused <= now:
                    due_nodes.append(each)
                else:
                    scan.scale_down_due = min(scan.scale_down_due, max(due, paused))
        return due_nodes

    def _within_limits(
        self, due_nodes: list[_Candidate], tried: dict[str, list[LivePod]], eligibility: Eligibility, seen: Observation
    ) -> list[Removal]:
        settings = self._setup.settings
        slots = settings.max_scale_down_parallelism - len(seen.deleting)
        drains = settings.max_drain_parallelism - len(seen.draining)
        if not settings.parallel_drain:
            slots, drains = (0 if seen.draining else settings.max_empty_bulk_delete), 1
        removals: list[Removal] = []
        empty_first = sorted(in_any_order(due_nodes, self._choices), key=lambda each: bool(tried[each.member.name]))
        for member, group, utilisation in empty_first:
            pods = tried[member.name]
            floors = list(eligibility.floors(member, group))
            self._record(member.name, floors)
            may_drain = drains > 0 and (settings.parallel_drain or not removals)
            if floors or len(removals) >= slots or (pods and not may_drain):
                continue
            if pods:
                drains -= 1
            eligibility.count_as_leaving(member, group)
            removals.append(Removal(member.name, group.name, tuple(pods), utilisation, self._unneeded[member.name]))
        return removals
