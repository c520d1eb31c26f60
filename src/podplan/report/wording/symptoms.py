"""What went wrong, as a clause that can lead the first line."""

from functools import singledispatch

from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.objects.selectors import format_selector
from podplan.objects.times import format_duration
from podplan.report.wording.phrases import agreeing, counted, domain_noun, named
from podplan.simulation import symptoms as s


@singledispatch
def describe_symptom(symptom: s.Symptom) -> str:
    raise NotImplementedError(type(symptom))


@describe_symptom.register
def _(symptom: s.DrainRefused) -> str:
    flags = listed(dict.fromkeys(flag for flag, _ in symptom.needs))
    return f"kubectl refuses to drain {named(symptom.subject)} without {flags}"


@describe_symptom.register
def _(symptom: s.EvictionFailed) -> str:
    budgets = listed(map(named, symptom.budgets))
    return f"the drain of {named(symptom.subject)} fails on {named(symptom.pod)}, which is under {budgets}"


@describe_symptom.register
def _(symptom: s.DrainBlocked) -> str:
    why = f"{named(symptom.budget)} does not let it go" if symptom.budget else "it never finishes terminating"
    ending = "times out" if symptom.timed_out else "hangs"
    return f"the drain of {named(symptom.subject)} {ending} on {named(symptom.pod)}: {why}"


@describe_symptom.register
def _(symptom: s.RolloutStuck) -> str:
    return f"the rollout of {named(symptom.subject)} stops at {symptom.updated} of {counted(symptom.replicas, 'pod')}"


@describe_symptom.register
def _(symptom: s.PodsPending) -> str:
    count = len(symptom.pod_ids)
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} stays Pending"
    return f"{counted(count, 'pod')} of {named(symptom.subject)} {agreeing(count, 'stays', 'stay')} Pending"


@describe_symptom.register
def _(symptom: s.PodsUncreated) -> str:
    fate = "never created" if symptom.refusal or symptom.waits_for is None else "never replaced"
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} is {fate}"
    return f"{counted(symptom.count, 'pod')} of {named(symptom.subject)} {agreeing(symptom.count, 'is', 'are')} {fate}"


@describe_symptom.register
def _(symptom: s.Outage) -> str:
    span = "and does not recover" if symptom.seconds is None else f"for {format_duration(symptom.seconds)}"
    if symptom.replicas <= 1:
        return f"{named(symptom.subject)} loses its only ready pod {span}"
    return f"{named(symptom.subject)} drops from {symptom.ready_before} ready to none {span}"


@describe_symptom.register
def _(symptom: s.PiledUp) -> str:
    pods = "both pods" if len(symptom.pod_ids) == 2 else f"all {len(symptom.pod_ids)} pods"
    return f"{pods} of {named(symptom.subject)} end up on {symptom.node}"


@describe_symptom.register
def _(symptom: s.Skewed) -> str:
    counts = [count for _, count in symptom.counts]
    split = "/".join(map(str, counts)) if len(counts) <= 6 else f"between {counts[-1]} and {counts[0]}"
    limit = f"{'the default ' if symptom.position is None else ''}maxSkew {symptom.max_skew}"
    return f"{named(symptom.subject)} ends {split} by {domain_noun(symptom.topology_key)}, above {limit}"


@describe_symptom.register
def _(symptom: s.PreferenceBroken) -> str:
    count, term = len(symptom.pod_ids), symptom.term
    pods = f"{counted(count, 'pod')} of {named(symptom.subject)}"
    if term is None:
        return f"{pods} {agreeing(count, 'misses its', 'miss their')} preferred nodes"
    place, others = domain_noun(term.topology_key), format_selector(term.query.selector)
    if term.anti:
        return f"{pods} {agreeing(count, 'shares', 'share')} a {place} despite preferred anti-affinity to {others}"
    return f"{pods} {agreeing(count, 'has', 'have')} no {others} pod in the same {place} despite preferred affinity"


@describe_symptom.register
def _(symptom: s.Preempted) -> str:
    breach = ", against its budget" if symptom.budgets_broken else ""
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.by)} preempts {named(symptom.subject)}{breach}"
    return f"{named(symptom.by)} preempts {counted(len(symptom.victims), 'pod')} of {named(symptom.subject)}{breach}"


@describe_symptom.register
def _(symptom: s.LostForGood) -> str:
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} is lost for good: nothing recreates it"
    return f"{named(symptom.subject)} fails for good: it has lost more pods than its backoffLimit"


@describe_symptom.register
def _(symptom: s.AddedInVain) -> str:
    group = parse_ref(symptom.subject).name
    return f"the autoscaler adds {counted(len(symptom.nodes), 'node')} to {group} that no pod comes to use"


@describe_symptom.register
def _(symptom: s.ScalingLoop) -> str:
    kind, _, _, name = parse_ref(symptom.subject)
    if kind == "Node":
        return f"the autoscaler keeps evicting pods from {name}, and never empties it"
    return f"the autoscaler keeps shrinking {name} and growing it again"


@describe_symptom.register
def _(symptom: s.EvictionIntercepted) -> str:
    return f"the eviction of {named(symptom.pod)} is up to the webhook {symptom.webhook}"


@describe_symptom.register
def _(symptom: s.PodsUnstarted) -> str:
    count = len(symptom.pod_ids)
    if parse_ref(symptom.subject).is_pod:
        return f"{named(symptom.subject)} never starts"
    return f"{counted(count, 'pod')} of {named(symptom.subject)} never {agreeing(count, 'starts', 'start')}"


@describe_symptom.register
def _(symptom: s.EvictionLoop) -> str:
    pace = f"{counted(symptom.evictions, 'pod')} of {named(symptom.subject)} every {format_duration(symptom.seconds)}"
    return f"the descheduler evicts {pace}, for ever"


@describe_symptom.register
def _(symptom: s.ExpectationFailed) -> str:
    name, wanted, seen = named(symptom.subject), symptom.wanted, symptom.seen
    return {
        "MinReady": f"{name} falls to {seen} ready, and the scenario expects at least {wanted}",
        "Apart": f"{seen} pods of {name} end up together, and the scenario expects at most {wanted}",
        "MaxPending": f"{counted(seen, 'pod')} {agreeing(seen, 'stays', 'stay')} Pending, "
        f"and the scenario expects at most {wanted}",
    }[symptom.expectation]
