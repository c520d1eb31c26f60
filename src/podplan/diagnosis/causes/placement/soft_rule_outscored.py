"""A node that fits and would honour a preference loses, or only ties, on total score."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.placement.preferences import Preference, SoftRuleBroken, goes_against
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.rollouts import restart
from podplan.objects.phrases import listed
from podplan.scheduler.assessment import Assessment

# Large enough that the resource scores feel each pod. Users are told to put in what the pod really uses.
_TRIAL_REQUESTS = {"cpu": "500m", "memory": "512Mi"}
_ADVANTAGES = {
    "ImageLocality": "has the image",
    "NodeResourcesFit": "scores better on resources",
    "NodeResourcesLeastAllocated": "has more room",
    "NodeResourcesMostAllocated": "is fuller",
    "NodeResourcesBalancedAllocation": "keeps cpu and memory more even",
    "NodeAffinity": "is a preferred node",
    "InterPodAffinity": "suits pod affinity better",
    "PodTopologySpread": "spreads better",
    "TaintToleration": "has fewer PreferNoSchedule taints",
}


class SoftRuleOutscored(SoftRuleBroken, frozen=True):
    id = "soft-rule-outscored"
    title = "Other scores outweigh a preference"

    # The best node that honours the rule.
    expected: str
    # Of `node` and of `expected`. If the second is higher, the input does not account for what happened.
    totals: tuple[int, int]
    # Each plugin that tells them apart, with the lead that it gives `node`, largest first.
    leads: tuple[tuple[str, int], ...]
    has_requests: bool

    def describe(self) -> str:
        ours, theirs = self.totals
        if ours < theirs:
            return (
                f"{goes_against(self)}, although {self.expected} should have won by {theirs - ours}. "
                "The input does not show why: the cluster was different then, "
                "or the scheduler did not look at that node."
            )
        table = ", ".join(f"{plugin} {lead:+}" for plugin, lead in self.leads)
        result = f"ties with {self.expected}" if ours == theirs else f"beats {self.expected} by {ours - theirs}"
        if not self.leads:
            return f"{goes_against(self)}: it {result}, since the rule scores both the same."
        advantage = _ADVANTAGES.get(self.leads[0][0], "scores better elsewhere")
        idle = "" if self.has_requests else " The pods request nothing, so they hardly lower their node's score."
        return f"{goes_against(self)}: {self.node} {advantage} and {result} ({table}).{idle}"


def detect_outscored(
    preference: Preference, pod: LivePod, expected: str, assessment: Assessment, target: PodTarget
) -> Link:
    ours, theirs = assessment.scores[pod.node], assessment.scores[expected]
    leads = sorted(((plugin, ours[plugin] - theirs[plugin]) for plugin in ours), key=lambda each: -each[1])
    totals = assessment.total(pod.node), assessment.total(expected)
    has_requests = any(pod.template.demand.real.get(resource) for resource in _TRIAL_REQUESTS)
    broken = preference.kind, preference.key, pod.name, pod.node
    deciding = tuple(each for each in leads if each[1])
    cause = SoftRuleOutscored(*broken, expected, totals, deciding, has_requests, subject=target.ref)
    remedies = [*preference.harder, *preference.louder]
    if totals[0] < totals[1]:
        remedies.insert(0, restart(target))
    if not has_requests:
        edits = target.setting(("containers", 0, "resources", "requests"), **_TRIAL_REQUESTS)
        amounts = listed(f"{amount} {resource}" for resource, amount in _TRIAL_REQUESTS.items())
        cost = "These amounts are a trial: request what the pods really use, and rehearse again."
        remedies.append(Remedy(f"Request {amounts} for each pod", harm=Harm.MINOR, costs=(cost,), edits=edits))
    return Link(cause, target.location(preference.path), remedies)
