"""One autoscaler process. It is shown the cluster, and says what it would do; a restart is a new one.

Upstream: core/static_autoscaler.go, RunOnce.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from podplan.autoscaler.health import Health, NodeGroupStatus
from podplan.autoscaler.observation import NEVER, Observation, Scan
from podplan.autoscaler.readiness import NodeReadiness, readiness_of
from podplan.autoscaler.scale_down.evidence import Unremovable
from podplan.autoscaler.scale_down.planner import ScaleDownPlanner, UnremovableByNode
from podplan.autoscaler.scale_up.evidence import Refusal, ScaleUp
from podplan.autoscaler.scale_up.pending import batch_closes, classes_of, counts_from, is_expendable
from podplan.autoscaler.scale_up.planner import ScaleUpPlanner
from podplan.autoscaler.scale_up.template_tests import TemplateTests
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.snapshot import ClusterSnapshot, filter_out_schedulable, take_snapshot
from podplan.autoscaler.templates.cache import NodeTemplateCache, pick_template
from podplan.autoscaler.templates.daemons import counts_as_daemon
from podplan.autoscaler.templates.template import NodeTemplate
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import Template

# After so many scans with the same pods and upcoming nodes, no other order is likely to ask for another node.
_MOST_ORDERS = 20
# A template that would take a waiting pod is picked for sure once it has been passed over this many times as often as
# its odds let one expect. A search makes the same choice at every scan, and would otherwise wait for ever.
_MOST_BAD_LUCK = 5


@dataclass
class View:
    """What one scan works out from what it reads, each part only if it is needed."""

    setup: AutoscalerSetup
    seen: Observation
    readiness: NodeReadiness
    statuses: dict[str, NodeGroupStatus]
    template_cache: NodeTemplateCache
    choices: Choices
    # By group, the place among its variants of a template that is no longer left to chance.
    overdue: Mapping[str, int]

    @cached_property
    def variants(self) -> dict[str, dict[NodeTemplate, int]]:
        return self.template_cache.all_variants(self.readiness, self.seen)

    @cached_property
    def templates(self) -> dict[str, NodeTemplate]:
        picked = {name: pick_template(variants, self.choices) for name, variants in self.variants.items()}
        for name, place in self.overdue.items():
            if place < len(self.variants[name]):
                picked[name] = list(self.variants[name])[place]
        return {name: template for name, template in picked.items() if template}

    @cached_property
    def snapshot(self) -> ClusterSnapshot:
        growing = any(status.upcoming for status in self.statuses.values())
        templates = self.templates if growing else {}
        return take_snapshot(self.setup, self.seen.state, self.readiness, self.statuses, templates)

    @cached_property
    def _tests(self) -> TemplateTests:
        return TemplateTests(self.setup.filters.view(self.seen.state), self.setup)

    def may_take_any(self, pods: Iterable[LivePod], groups: Iterable[str]) -> bool:
        """False if every template of these groups refuses each pod, wherever other pods may go."""
        tests, kinds = self._tests, dict.fromkeys(pod.template for pod in pods)
        for templates in map(self.variants.__getitem__, groups):
            if not templates or not all(tests.lasting_rejections(pod, each) for pod in kinds for each in templates):
                return True
        return False

    @property
    def with_room(self) -> list[str]:
        return [name for name, status in self.statuses.items() if status.room]

    @cached_property
    def offer(self) -> object:
        """Equal for two scans whose groups can take the same pods, and refuse the others in the same words."""
        groups = [(each.target, each.healthy, each.backoff) for each in self.statuses.values()]
        return groups, list(map(list, self.variants.values())), self.seen.state.store

    def planner(self, *, by_chance: bool = True) -> ScaleUpPlanner:
        """Without `by_chance`, each group has its likeliest template."""
        templates = (
            self.templates if by_chance else {name: next(iter(own)) for name, own in self.variants.items() if own}
        )
        return ScaleUpPlanner(self.setup, self.snapshot.state, self.readiness, self.statuses, templates)


class Autoscaler:
    def __init__(
        self, setup: AutoscalerSetup, choices: Choices, started: float, unremovable: UnremovableByNode | None = None
    ) -> None:
        self.setup = setup
        # Every reason that held for each node at some scan.
        self.unremovable: UnremovableByNode = {} if unremovable is None else unremovable
        self._choices = choices
        self._orders_tried: Counter[Hashable] = Counter()
        self._passed_over: dict[str, set[float]] = {}
        self._overdue: dict[str, int] = {}
        # The waiting pods that it has refused and that no group could take, and what that rests on.
        self._hopeless: set[Template] = set()
        self._hopeless_given: object = None
        self._health = Health(setup, started)
        self._template_cache = NodeTemplateCache(setup)
        self._scale_down = ScaleDownPlanner(setup, choices, self.unremovable)

    def view(self, seen: Observation, choices: Choices | None = None) -> View:
        """Changes nothing."""
        readiness = readiness_of(seen.state.nodes, seen.now, self.setup)
        statuses = {
            group.name: self._health.status(group, readiness, seen.sizes, seen.now) for group in self.setup.managed
        }
        return View(self.setup, seen, readiness, statuses, self._template_cache, choices or Choices(), self._overdue)

    def look(self, seen: Observation) -> None:
        """Take note of the nodes, and decide nothing."""
        self._template_cache.remember(readiness_of(seen.state.nodes, seen.now, self.setup), seen)

    def is_healthy(self, view: View) -> bool:
        return self._health.cluster_is_healthy(view.readiness)

    def scan(self, seen: Observation, *, scale_down: bool = True, other_orders: bool = True) -> Scan:
        """The caller carries out what it decides before the next scan.

        Without `other_orders` it asks for no scan that would only put the same pods on the same upcoming nodes again.
        """
        settings, readiness = self.setup.settings, readiness_of(seen.state.nodes, seen.now, self.setup)
        scan = Scan(failures=self._health.settle_requests(readiness, seen.sizes, seen.now))
        self.look(seen)
        view = self.view(seen, self._choices)
        self._abandon_overdue(view, scan)
        scan.healthy = self.is_healthy(view)
        if scan.healthy:
            shrinks = scale_down and settings.scale_down_enabled
            waits_for_more = self._scale_up(view, scan, other_orders=other_orders, shrinks=shrinks)
            if not scan.scale_up and shrinks:
                self._scale_down.plan(seen, readiness, view.snapshot, scan, may_remove=not waits_for_more)
            below = any(each.target < each.group.min_size for each in view.statuses.values())
            if not scan.scale_up and below and settings.enforce_node_group_min_size:
                scan.scale_up = view.planner().raise_to_minimum()
        else:
            self._scale_down.forget_unneeded()
        if scan.scale_up:
            self._note_scale_up(scan.scale_up, seen.now)
        if scan.scale_up or scan.abandoned:
            _wake(scan, [seen.now], seen.now)
        elif scan.healthy and seen.unschedulable and not readiness.young(seen.now, self.setup.release.settling_time):
            scan.hopeless = frozenset(self._still_hopeless(view))
            scan.copied_nodes = frozenset(each.copied_from for own in view.variants.values() for each in own) - {""}
        _wake(scan, [*self._health.deadlines(seen.sizes), readiness.valid_until], seen.now)
        _wake(scan, self._template_cache.changes(readiness, seen.now), seen.now)
        return scan

    def could_help(self, seen: Observation, groups: Collection[str]) -> bool:
        """False if, however long it goes on, none of these groups can grow for a pod that waits now."""
        view = self.view(seen)
        statuses = (status for name, status in view.statuses.items() if name in groups)
        growing = [each.group.name for each in statuses if each.room or each.upcoming or each.overdue]
        return view.may_take_any(seen.unschedulable, growing)

    def removal_failed(self, group: str, now: float) -> None:
        self._scale_down.pause(group, now + self.setup.settings.scale_down_delay_after_failure)

    def review_nodes(self, seen: Observation, *, explain: bool = False) -> dict[str, list[Unremovable]]:
        """All that holds each node now, which also joins `unremovable`. `explain` adds why other nodes refuse a pod."""
        view = self.view(seen)
        return self._scale_down.review(seen, view.readiness, view.snapshot, explain=explain)

    def _abandon_overdue(self, view: View, scan: Scan) -> None:
        for name, status in view.statuses.items():
            count = min(status.overdue, status.target - status.group.min_size)
            if count > 0:
                scan.abandoned[name] = count
                status.target -= count

    def _scale_up(self, view: View, scan: Scan, *, other_orders: bool, shrinks: bool) -> bool:
        """True if it holds back for more pods of the same burst."""
        setup, now = self.setup, view.seen.now
        pods = [pod for pod in view.seen.unschedulable if not is_expendable(pod, setup)] + self._unbind_drained(view)
        if not pods:
            return False
        hopeless = self._still_hopeless(view)
        # A scale-down still has to know where they would go, should they fit a node by now.
        if not shrinks and all(pod.template in hopeless for pod in pods):
            return False
        snapshot = view.snapshot
        unplaced = filter_out_schedulable(pods, snapshot, setup, self._choices)
        left = [pod for pod in unplaced if not counts_as_daemon(pod)]
        several = any(len(view.variants[group]) > 1 for group in snapshot.upcoming_nodes.values())
        by_luck = other_orders and snapshot.upcoming_nodes and (snapshot.by_luck or several)
        hopeful = [pod for pod in pods if pod.template not in hopeless]
        if by_luck and self._worth_another_order(view) and view.may_take_any(hopeful, view.with_room):
            _wake(scan, [now], now)
        _wake(scan, (counts_from(pod, setup) for pod in left if counts_from(pod, setup) > now), now)
        left = [pod for pod in left if counts_from(pod, setup) <= now]
        if not left:
            return False
        if now < (closes := batch_closes(left)):
            _wake(scan, [closes], now)
            return True
        if not (classes := classes_of([pod for pod in left if pod.template not in hopeless])):
            return False
        beyond_help = {pods[0].template for pods in classes if not view.may_take_any(pods[:1], view.with_room)}
        hopeless |= beyond_help
        # For those pods chance could change only the words, and a search has better things to try.
        planner = view.planner(by_chance=any(pods[0].template not in beyond_help for pods in classes))
        scan.refusals = list(filter(None, map(planner.refusal, classes)))
        scan.scale_up = planner.plan(classes, self._choices)
        if not scan.scale_up:
            for_now = (refusal for refusal in scan.refusals if refusal.pods[0].template not in beyond_help)
            _wake(scan, (self._next_chance(refusal, view, planner) for refusal in for_now), now)
        return False

    def _still_hopeless(self, view: View) -> set[Template]:
        if (offer := view.offer) != self._hopeless_given:
            self._hopeless, self._hopeless_given = set(), offer
        return self._hopeless

    def _worth_another_order(self, view: View) -> bool:
        """Whether it is worth another scan to see if the pods fall differently on the same upcoming nodes."""
        fit_to_grow = (name for name in view.with_room if not view.statuses[name].backoff)
        inputs = (view.seen.revision, tuple(view.snapshot.upcoming_nodes), *fit_to_grow)
        self._orders_tried[inputs] += 1
        return self._orders_tried[inputs] < _MOST_ORDERS

    def _unbind_drained(self, view: View) -> list[LivePod]:
        """The pods of a node that is being drained will soon need another."""
        pods = [
            replace(pod, node="", allocations=())
            for node in view.seen.draining
            for pod in view.snapshot.state.pods_on(node)
            if pod.owner and not (pod.terminating or pod.is_mirror or counts_as_daemon(pod))
        ]
        for pod in pods:
            view.snapshot.state.update_pod(pod)
        return pods

    def _next_chance(self, refusal: Refusal, view: View, planner: ScaleUpPlanner) -> float:
        """A backoff may end, and the next scan may copy another node of a mixed group."""
        pod, chance = refusal.pods[0].template, NEVER
        for verdict in refusal.verdicts:
            if verdict.skip and verdict.skip.until is None:
                continue
            variants = view.variants[verdict.group.name]
            others = (each for each in variants if each is not verdict.template)
            fitting = (each for each in others if not planner.tests.first_rejections(pod, each))
            better = next(fitting, None) if verdict.rejections else None
            if better and not verdict.skip:
                self._pass_over(better, variants, view.seen.now)
            if better or not verdict.rejections:
                chance = min(chance, (verdict.skip and verdict.skip.until) or view.seen.now)
        return chance

    def _pass_over(self, template: NodeTemplate, variants: dict[NodeTemplate, int], now: float) -> None:
        group = template.group.name
        self._passed_over.setdefault(group, set()).add(now)
        if len(self._passed_over[group]) >= _MOST_BAD_LUCK * sum(variants.values()) / variants[template]:
            self._overdue[group] = list(variants).index(template)

    def _note_scale_up(self, scale_up: ScaleUp, now: float) -> None:
        for group, before, after in scale_up.increases:
            self._passed_over.pop(group, None)
            self._overdue.pop(group, None)
            self._health.requested(group, after - before, now)
            self._scale_down.pause(group, now + self.setup.settings.scale_down_delay_after_add)


def _wake(scan: Scan, times: Iterable[float], now: float) -> None:
    scan.scale_up_due = min([scan.scale_up_due, *(time for time in times if time >= now)])
