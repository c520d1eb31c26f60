"""The legacy Policy file, whose predicates and priorities stand for plugins.

Upstream: pkg/scheduler/framework/plugins/legacy_registry.go, up to 1.22.
"""

from typing import Any

from podplan.objects.errors import InputError
from podplan.objects.meta import Fields
from podplan.objects.releases import Release
from podplan.scheduler.config.arguments import typed
from podplan.scheduler.config.assembly import DEFAULT_WEIGHTS, assemble, extender_unknowns, not_modelled
from podplan.scheduler.profile import DEFAULT_SCHEDULER, SchedulerSetup

# In the order in which they run, whatever the order in the file.
_PREDICATES = {
    "CheckNodeUnschedulable": ("NodeUnschedulable",),
    "GeneralPredicates": ("NodeResourcesFit", "NodePorts", "NodeAffinity"),
    "HostName": (),
    "PodFitsHostPorts": ("NodePorts",),
    "PodFitsPorts": ("NodePorts",),
    "MatchNodeSelector": ("NodeAffinity",),
    "PodFitsResources": ("NodeResourcesFit",),
    "NoDiskConflict": ("VolumeRestrictions",),
    "PodToleratesNodeTaints": ("TaintToleration",),
    "MaxEBSVolumeCount": (),
    "MaxGCEPDVolumeCount": (),
    "MaxCSIVolumeCountPred": ("NodeVolumeLimits",),
    "MaxAzureDiskVolumeCount": (),
    "MaxCinderVolumeCount": (),
    "CheckVolumeBinding": ("VolumeBinding",),
    "NoVolumeZoneConflict": ("VolumeZone",),
    "EvenPodsSpread": ("PodTopologySpread",),
    "MatchInterPodAffinity": ("InterPodAffinity",),
}
_MANDATORY = {"CheckNodeUnschedulable", "PodToleratesNodeTaints"}
_DEFAULT_SPREADERS = ("ServiceSpreadingPriority", "SelectorSpreadPriority")
_PRIORITIES = {
    **dict.fromkeys((*_DEFAULT_SPREADERS, "EvenPodsSpreadPriority"), "PodTopologySpread"),
    "LeastRequestedPriority": "NodeResourcesLeastAllocated",
    "MostRequestedPriority": "NodeResourcesMostAllocated",
    "BalancedResourceAllocation": "NodeResourcesBalancedAllocation",
    "NodeAffinityPriority": "NodeAffinity",
    "TaintTolerationPriority": "TaintToleration",
    "InterPodAffinityPriority": "InterPodAffinity",
    "ImageLocalityPriority": "ImageLocality",
    "NodePreferAvoidPodsPriority": "NodePreferAvoidPods",
    "EqualPriority": "PrioritySort",
}


class _Entry(Fields):
    name: str
    weight: int = 1
    argument: dict[str, dict[str, Any]] = {}


class _Policy(Fields):
    predicates: tuple[_Entry, ...] | None = None
    priorities: tuple[_Entry, ...] | None = None
    extenders: tuple[dict[str, Any], ...] = ()
    hard_pod_affinity_symmetric_weight: int = 0


def from_policy(document: dict[str, Any], release: Release) -> SchedulerSetup:
    if not release.policy_files:
        raise InputError(f"kube-scheduler {release.version} does not read Policy files; they went in 1.23")
    policy = typed(document, _Policy)
    unknowns = extender_unknowns(policy.extenders)
    hard_weight = policy.hard_pod_affinity_symmetric_weight or 1
    arguments: dict[str, Any] = {"InterPodAffinity": {"hardPodAffinityWeight": hard_weight}}
    sections = (("predicates", policy.predicates, _PREDICATES), ("priorities", policy.priorities, _PRIORITIES))
    for field, entries, known in sections:
        for entry in entries or ():
            if not entry.argument and entry.name not in known:
                raise InputError(f"{field}: {entry.name!r} is not one that kube-scheduler knows")
            if entry.argument and "requestedToCapacityRatioArguments" not in entry.argument:
                unknowns.append(not_modelled(f"The Policy entry {entry.name}"))

    listed = set(_PREDICATES) if policy.predicates is None else {each.name for each in policy.predicates} | _MANDATORY
    filters = list(dict.fromkeys(plugin for name in _PREDICATES if name in listed for plugin in _PREDICATES[name]))
    weights = DEFAULT_WEIGHTS["v1beta1"] if policy.priorities is None else _weights(policy.priorities, arguments)
    return SchedulerSetup({DEFAULT_SCHEDULER: assemble(filters, weights, arguments, unknowns)}, unknowns=unknowns)


def _weights(priorities: tuple[_Entry, ...], arguments: dict[str, Any]) -> dict[str, int]:
    """Also fills in the arguments that the priorities imply."""
    given = {each.name: each.weight for each in priorities if not each.argument}
    # Where several names stand for one plugin, the last in the table sets its weight.
    weights = {plugin: given[name] for name, plugin in _PRIORITIES.items() if name in given}
    if given.keys().isdisjoint(_DEFAULT_SPREADERS):
        arguments["PodTopologySpread"] = {"defaultingType": "List"}
    for each in priorities:
        if ratio := each.argument.get("requestedToCapacityRatioArguments"):
            weights["RequestedToCapacityRatio"] = each.weight
            arguments["RequestedToCapacityRatio"] = ratio
    return weights
