"""Drains that are refused, or that wait on a spent budget."""

from podplan.diagnosis.causes.operations import drains as d
from podplan.diagnosis.causes.operations.spare_nodes import AddSpareNodes
from podplan.objects.phrases import listed
from podplan.objects.times import format_duration
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, named

# What is true of one pod, and of several.
_NEEDS = {
    "--ignore-daemonsets": ("belongs to a DaemonSet", "belong to DaemonSets"),
    "--delete-emptydir-data": ("has an emptyDir, whose data is lost", "have emptyDirs, whose data is lost"),
    "--force": ("has no controller, and is lost for good", "have no controller, and are lost for good"),
}
_LOSSES = {
    "--delete-emptydir-data": "The data in the evicted pods' emptyDirs is lost.",
    "--force": "Pods without a controller do not come back.",
}


@describe_cause.register
def _(cause: d.DrainRefusesPods) -> str:
    return " ".join(
        f"{listed(map(named, pods), 2)} {agreeing(len(pods), *_NEEDS[flag])} with {flag}."
        if flag in _LOSSES
        else f"{listed(map(named, pods), 2)} {agreeing(len(pods), *_NEEDS[flag])}, which takes {flag}."
        for flag, pods in cause.needs
    )


@describe_cause.register
def _(cause: d.ForcedOut) -> str:
    return (
        f"{named(cause.subject)} has no controller, so --force deletes it from {cause.node} and nothing recreates it."
    )


@describe_cause.register
def _(cause: d.ReplacementPending) -> str:
    fate = f", {named(cause.replacement)}, stays Pending" if cause.replacement else " is never created"
    return (
        f"The replacement for an evicted pod of {named(cause.subject)}{fate}, so {named(cause.budget)} stays used up: "
        f"{cause.healthy} ready, and it must keep {cause.needed}."
    )


@describe_cause.register
def _(cause: d.HeldByUnhealthyPods) -> str:
    pods = [f"{named(pod)} ({f'on {node}' if node else 'Pending'})" for pod, node in cause.unhealthy]
    since = f" for {format_duration(cause.seconds)}" if cause.seconds and len(pods) == 1 else ""
    verb = "has not been" if since else agreeing(len(pods), "is not", "are not")
    why = f"{listed(pods, 2)} {verb} ready{since}" if pods else "pods are missing"
    numbers = f"{cause.healthy} ready, and it must keep {cause.needed}"
    return f"{named(cause.subject)} allows no eviction because {why}: {numbers}."


@describe_remedy.register
def _(remedy: d.AddDrainFlags) -> str:
    return f"Drain with {' '.join(remedy.flags)}"


@remedy_costs.register
def _(remedy: d.AddDrainFlags) -> list[str]:
    return [_LOSSES[flag] for flag in remedy.flags if flag in _LOSSES]


@describe_remedy.register
def _(remedy: d.GiveController) -> str:
    return f"Run {listed(map(named, remedy.pods))} under a Deployment, StatefulSet or Job"


@describe_remedy.register
def _(remedy: d.SurgeFirst) -> str:
    return "Upgrade with a surge node: max-surge 1 and max-unavailable 0"


@describe_remedy.register
def _(remedy: AddSpareNodes) -> str:
    zones = f", in {listed(remedy.zones)}" if remedy.zones else ""
    return f"First add {counted(len(remedy.like), 'node')} like {listed(remedy.like)}{zones}"


@describe_remedy.register
def _(remedy: d.RepairPods) -> str:
    return f"Get {listed(map(named, remedy.pods))} ready"


@describe_remedy.register
def _(remedy: d.AlwaysAllowUnhealthy) -> str:
    return f"Set unhealthyPodEvictionPolicy to AlwaysAllow in {named(remedy.budget)}"


@remedy_costs.register
def _(remedy: d.AlwaysAllowUnhealthy) -> list[str]:
    return ["It frees only the unready pods, which may be evicted while they are still starting."]


@describe_remedy.register
def _(remedy: d.BypassBudgets) -> str:
    return "Drain with --disable-eviction"


@remedy_costs.register
def _(remedy: d.BypassBudgets) -> list[str]:
    return ["It ignores every budget on the node, not only this one."]
