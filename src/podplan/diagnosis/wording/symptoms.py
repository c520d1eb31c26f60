"""What went wrong, as a clause that can lead the first line."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.causes.base import RuleIneffective
from podplan.objects.phrases import agreeing, counted, domain_noun, listed, named
from podplan.objects.refs import parse_ref
from podplan.objects.selectors import format_selector
from podplan.objects.times import format_duration
from podplan.simulation import symptoms as s
from podplan.simulation.symptoms import PiledUp, Skewed


def describe_symptom(symptom: s.Symptom) -> str:
    return _CLAUSES.get(type(symptom), _autoscaler_symptom)(symptom)


def skew_in_words(skew: Skewed | PiledUp) -> str:
    if isinstance(skew, PiledUp):
        return f"all on {skew.node}"
    counts = [str(count) for _, count in skew.counts]
    split = "/".join(counts) if len(counts) <= 6 else f"{counts[-1]} to {counts[0]}"
    return f"at {split} by {domain_noun(skew.topology_key)}, above maxSkew {skew.max_skew}"


def _apply_refused(symptom: s.ApplyRefused) -> str:
    return f"the API server refuses {named(symptom.subject)}: {symptom.problem}"


def _drain_refused(symptom: s.DrainRefused) -> str:
    flags = listed(dict.fromkeys(flag for flag, _ in symptom.needs))
    return f"kubectl refuses to drain {named(symptom.subject)} without {flags}"


def _eviction_failed(symptom: s.EvictionFailed) -> str:
    if symptom.refusal:
        return f"the drain of {named(symptom.subject)} fails, because the webhook {symptom.refusal.what} is down"
    budgets = listed(map(named, symptom.budgets))
    return f"the drain of {named(symptom.subject)} fails on {named(symptom.pod)}, which is under {budgets}"


def _drain_blocked(symptom: s.DrainBlocked) -> str:
    lingers = "it is still terminating" if symptom.timed_out else "it never finishes terminating"
    why = f"{named(symptom.budget)} does not let it go" if symptom.budget else lingers
    ending = "times out" if symptom.timed_out else "hangs"
    return f"the drain of {named(symptom.subject)} {ending} on {named(symptom.pod)}: {why}"


def _drain_overruns(symptom: s.DrainOverruns) -> str:
    holder = named(symptom.budget or symptom.workload)
    held = f"{holder} holds {named(symptom.subject)} for over {format_duration(symptom.limit)}"
    return f"{held}, so {symptom.provider} {symptom.ending}"


def _rollout_stuck(symptom: s.RolloutStuck) -> str:
    if symptom.updated > symptom.replicas:
        return (
            f"the scale-in of {named(symptom.subject)} to {symptom.replicas} stops at {counted(symptom.updated, 'pod')}"
        )
    return f"the rollout of {named(symptom.subject)} stops at {symptom.updated} of {counted(symptom.replicas, 'pod')}"


def _pods_pending(symptom: s.PodsPending) -> str:
    count = len(symptom.pod_ids)
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} stays Pending"
    return f"{counted(count, 'pod')} of {named(symptom.subject)} {agreeing(count, 'stays', 'stay')} Pending"


def _pods_uncreated(symptom: s.PodsUncreated) -> str:
    fate = "never created" if symptom.refusal or symptom.waits_for is None else "never replaced"
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} is {fate}"
    return f"{counted(symptom.count, 'pod')} of {named(symptom.subject)} {agreeing(symptom.count, 'is', 'are')} {fate}"


def _outage(symptom: s.Outage) -> str:
    span = "and does not recover" if symptom.seconds is None else f"for {format_duration(symptom.seconds)}"
    if symptom.replicas <= 1:
        return f"{named(symptom.subject)} loses its only ready pod {span}"
    return f"{named(symptom.subject)} drops from {symptom.ready_before} ready to none {span}"


def _pods_rejected(symptom: s.PodsRejected) -> str:
    return f"the kubelet on {symptom.node} refuses a {symptom.pod_os} pod of {named(symptom.subject)}"


def _endpoints_lost(symptom: s.EndpointsLost) -> str:
    return f"{named(symptom.subject)} goes from {counted(symptom.before, 'endpoint')} to none, and does not recover"


def _daemons_down(symptom: s.DaemonsDown) -> str:
    span = "and does not recover" if symptom.seconds is None else f"for {format_duration(symptom.seconds)}"
    return f"{named(symptom.subject)} drops from {symptom.ready_before} ready to none {span}"


def _returned_to_node(symptom: s.ReturnedToNode) -> str:
    count = len(symptom.pod_ids)
    pods = f"{counted(count, 'pod')} of {named(symptom.subject)}"
    return f"{pods} {agreeing(count, 'lands', 'land')} on {symptom.node} again after its drain"


def _piled_up(symptom: s.PiledUp) -> str:
    pods = "both pods" if len(symptom.pod_ids) == 2 else f"all {len(symptom.pod_ids)} pods"
    return f"{pods} of {named(symptom.subject)} end up on {symptom.node}"


def _skewed(symptom: s.Skewed) -> str:
    counts = [count for _, count in symptom.counts]
    split = "/".join(map(str, counts)) if len(counts) <= 6 else f"between {counts[-1]} and {counts[0]}"
    limit = f"{'the default ' if symptom.position is None else ''}maxSkew {symptom.max_skew}"
    return f"{named(symptom.subject)} ends {split} by {domain_noun(symptom.topology_key)}, above {limit}"


def _preference_broken(symptom: s.PreferenceBroken) -> str:
    count, term = len(symptom.pod_ids), symptom.term
    pods = f"{counted(count, 'pod')} of {named(symptom.subject)}"
    if term is None:
        return f"{pods} {agreeing(count, 'misses its', 'miss their')} preferred nodes"
    domain, others = domain_noun(term.topology_key), format_selector(term.query.selector)
    if term.anti:
        return f"{pods} {agreeing(count, 'shares', 'share')} a {domain} despite preferred anti-affinity to {others}"
    return f"{pods} {agreeing(count, 'has', 'have')} no {others} pod in the same {domain} despite preferred affinity"


def _preempted(symptom: s.Preempted) -> str:
    breach = ", against its budget" if symptom.budgets_broken else ""
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.by)} preempts {named(symptom.subject)}{breach}"
    return f"{named(symptom.by)} preempts {counted(len(symptom.victims), 'pod')} of {named(symptom.subject)}{breach}"


def _lost_for_good(symptom: s.LostForGood) -> str:
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} is lost for good: nothing recreates it"
    return f"{named(symptom.subject)} fails for good: it has lost more pods than it allows"


def _size_decides(symptom: s.SizeDecides) -> str:
    return f"{named(symptom.subject)} only just {'fits' if symptom.fits else 'misses'} nodes whose size is an estimate"


def _added_in_vain(symptom: s.AddedInVain) -> str:
    group = parse_ref(symptom.subject).name
    return f"the autoscaler adds {counted(len(symptom.nodes), 'node')} to {group} that no pod comes to use"


def _scaling_loop(symptom: s.ScalingLoop) -> str:
    name = named(symptom.subject)
    if parse_ref(symptom.subject).is_node:
        return f"the autoscaler keeps evicting pods from {name}, and never empties it"
    return f"the autoscaler keeps shrinking {name} and growing it again"


def _eviction_intercepted(symptom: s.EvictionIntercepted) -> str:
    return f"the eviction of {named(symptom.pod)} is up to the webhook {symptom.webhook}"


def _pods_unstarted(symptom: s.PodsUnstarted) -> str:
    count = len(symptom.pod_ids)
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} never starts"
    return f"{counted(count, 'pod')} of {named(symptom.subject)} never {agreeing(count, 'starts', 'start')}"


def _eviction_loop(symptom: s.EvictionLoop) -> str:
    pace = f"{counted(symptom.evictions, 'pod')} of {named(symptom.subject)} every {format_duration(symptom.seconds)}"
    return f"the descheduler evicts {pace}, for ever"


def _expectation_failed(symptom: s.ExpectationFailed) -> str:
    name, wanted, seen = named(symptom.subject), symptom.wanted, symptom.seen
    return {
        "MinReady": f"{name} falls to {seen} ready, and the scenario expects at least {wanted}",
        "Apart": f"{seen} pods of {name} end up together, and the scenario expects at most {wanted}",
        "MaxPending": f"{counted(seen, 'pod')} {agreeing(seen, 'stays', 'stay')} Pending, "
        f"and the scenario expects at most {wanted}",
    }[symptom.expectation]


def _rule_ineffective(symptom: RuleIneffective) -> str:
    return f"a placement rule of {named(symptom.subject)} does not work as written"


def _autoscaler_symptom(symptom: s.Symptom) -> str:
    # These symptoms bring the autoscaler's planners with them, which most answers do not need.
    from podplan.diagnosis.wording.node_pools import describe_concern
    from podplan.simulation.addons.cluster_autoscaler import concerns

    if clause := describe_concern(symptom):
        return clause
    match symptom:
        case concerns.MayGrowTwice():
            return f"the autoscaler may add a node too many to {named(symptom.subject)} for {named(symptom.workload)}"
        case concerns.NodesKept():
            whose = "in" if parse_ref(symptom.subject).is_node_group else "for"
            nodes = counted(len(symptom.nodes), "little-used node")
            return f"the autoscaler keeps {nodes} {whose} {named(symptom.subject)}"
        case concerns.GroupsUneven():
            sizes = "/".join(str(size) for _, size in symptom.sizes)
            return f"the groups {listed(name for name, _ in symptom.sizes)} end at {sizes} nodes"
        case concerns.ZonesAbsent():
            return f"{named(symptom.subject)} has no pod in {listed(symptom.absent, joiner='or')}"
    raise NotImplementedError(type(symptom))


_CLAUSES: dict[type[s.Symptom], Callable[[Any], str]] = {
    s.ApplyRefused: _apply_refused,
    s.DrainRefused: _drain_refused,
    s.EvictionFailed: _eviction_failed,
    s.DrainBlocked: _drain_blocked,
    s.DrainOverruns: _drain_overruns,
    s.RolloutStuck: _rollout_stuck,
    s.PodsPending: _pods_pending,
    s.SizeDecides: _size_decides,
    s.PodsUncreated: _pods_uncreated,
    s.PodsRejected: _pods_rejected,
    s.EndpointsLost: _endpoints_lost,
    s.DaemonsDown: _daemons_down,
    s.ReturnedToNode: _returned_to_node,
    s.Outage: _outage,
    s.PiledUp: _piled_up,
    s.Skewed: _skewed,
    s.PreferenceBroken: _preference_broken,
    s.Preempted: _preempted,
    s.LostForGood: _lost_for_good,
    s.AddedInVain: _added_in_vain,
    s.ScalingLoop: _scaling_loop,
    s.EvictionIntercepted: _eviction_intercepted,
    s.PodsUnstarted: _pods_unstarted,
    s.EvictionLoop: _eviction_loop,
    s.ExpectationFailed: _expectation_failed,
    RuleIneffective: _rule_ineffective,
}
