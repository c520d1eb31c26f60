"""Generates scheduler configurations and legacy Policy files."""

from testbed.api import Json
from testbed.components import default_configuration
from testbed.manifests import HOSTNAME, PREFERRED, REQUIRED, ZONE, Dice, expression
from testbed.releases import Release
from testbed.scheduling.nodes import GPU, POOLS

SECOND_SCHEDULER = "second-scheduler"
SCORERS = ("ImageLocality", "InterPodAffinity", "NodeAffinity", "PodTopologySpread", "TaintToleration")
PREDICATES = (
    *("GeneralPredicates", "MatchInterPodAffinity", "EvenPodsSpread", "PodToleratesNodeTaints"),
    *("NoDiskConflict", "CheckVolumeBinding", "NoVolumeZoneConflict", "MaxCSIVolumeCountPred"),
)
PRIORITIES = (
    *("BalancedResourceAllocation", "EvenPodsSpreadPriority", "ImageLocalityPriority", "InterPodAffinityPriority"),
    *("NodeAffinityPriority", "NodePreferAvoidPodsPriority", "TaintTolerationPriority"),
)


def scheduler_config(dice: Dice, release: Release) -> Json | None:
    if dice.chance(0.5):
        return None
    if release.minor < 23 and dice.chance(0.55):
        return _policy(dice)
    config = default_configuration(release)
    older = {22: "v1beta1", 23: "v1beta2", 24: "v1beta2", 25: dice.choice(["v1beta2", "v1beta3"])}
    if release.minor in older and dice.chance(0.4):
        config["apiVersion"] = f"kubescheduler.config.k8s.io/{older[release.minor]}"
    names = ["default-scheduler", SECOND_SCHEDULER] if dice.chance(0.25) else ["default-scheduler"]
    oldest_api = config["apiVersion"].endswith("v1beta1")
    return config | {"profiles": [_profile(dice, release, name, oldest_api) for name in names]}


def _policy(dice: Dice) -> Json:
    names = [name for name in PRIORITIES if dice.chance(0.6)]
    names.append(dice.choice(["LeastRequestedPriority", "MostRequestedPriority"]))
    if dice.chance(0.6):
        names.append(dice.choice(["SelectorSpreadPriority", "ServiceSpreadingPriority"]))
    policy: Json = {"apiVersion": "v1", "kind": "Policy"}
    if dice.chance(0.9):
        policy["priorities"] = [{"name": name, "weight": dice.choice([1, 1, 2, 5])} for name in names]
    if dice.chance(0.6):
        policy["predicates"] = [{"name": name} for name in PREDICATES if dice.chance(0.85)]
    if dice.chance(0.3):
        policy["hardPodAffinitySymmetricWeight"] = dice.choice([10, 100])
    return policy


def _profile(dice: Dice, release: Release, name: str, oldest_api: bool) -> Json:
    dropped, reweighted = dice.sample(SCORERS, 2)
    disabled = [{"name": dropped}] if dice.chance(0.4) else []
    enabled: list[Json] = []
    if dice.chance(0.6):
        enabled.append({"name": reweighted, "weight": dice.randint(2, 9)})
        if oldest_api:
            # v1beta1 refuses a plugin that is enabled twice.
            disabled.append({"name": reweighted})
    arguments = _plugin_arguments(dice, release)
    if dice.chance(0.7):
        strategy = _scoring_strategy(dice)
        if oldest_api:
            plugin, plugin_arguments = _as_separate_plugin(strategy)
            arguments[plugin] = plugin_arguments
            disabled.append({"name": "NodeResourcesLeastAllocated"})
            enabled.append({"name": plugin, "weight": dice.randint(1, 3)})
        else:
            arguments["NodeResourcesFit"] = {"scoringStrategy": strategy}
    return {
        "schedulerName": name,
        "plugins": {"score": {"disabled": disabled, "enabled": enabled}},
        "pluginConfig": [{"name": plugin, "args": given} for plugin, given in arguments.items()],
    }


def _scoring_strategy(dice: Dice) -> Json:
    names = ["cpu", "memory", *(name for name in (GPU, "ephemeral-storage") if dice.chance(0.3))]
    strategy: Json = {
        "type": dice.choice(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]),
        "resources": [{"name": name, "weight": dice.choice([1, 1, 3, 5])} for name in names],
    }
    if strategy["type"] == "RequestedToCapacityRatio":
        points = sorted(dice.sample(range(0, 101, 10), dice.randint(2, 4)))
        shape = [{"utilization": point, "score": dice.randint(0, 10)} for point in points]
        strategy["requestedToCapacityRatio"] = {"shape": shape}
    return strategy


def _as_separate_plugin(strategy: Json) -> tuple[str, Json]:
    arguments = {"resources": strategy["resources"]}
    if strategy["type"] == "RequestedToCapacityRatio":
        return strategy["type"], arguments | strategy["requestedToCapacityRatio"]
    return f"NodeResources{strategy['type']}", arguments


def _plugin_arguments(dice: Dice, release: Release) -> dict[str, Json]:
    arguments: dict[str, Json] = {}
    if dice.chance(0.3):
        term = {"matchExpressions": [expression("pool", "NotIn", dice.choice(POOLS))]}
        options: list[Json] = [
            {REQUIRED: {"nodeSelectorTerms": [term]}},
            {PREFERRED: [{"weight": 40, "preference": term}]},
        ]
        arguments["NodeAffinity"] = {"addedAffinity": dice.choice(options)}
    if dice.chance(0.35):
        constraints = [
            {"topologyKey": key, "maxSkew": dice.randint(1, 3), "whenUnsatisfiable": action}
            for key, action in ((ZONE, "DoNotSchedule"), (ZONE, "ScheduleAnyway"), (HOSTNAME, "ScheduleAnyway"))
            if dice.chance(0.5)
        ]
        arguments["PodTopologySpread"] = {"defaultingType": "List", "defaultConstraints": constraints}
    if dice.chance(0.3):
        arguments["InterPodAffinity"] = {"hardPodAffinityWeight": dice.choice([0, 20, 100])}
        if release.minor >= 27 and dice.chance(0.5):
            arguments["InterPodAffinity"]["ignorePreferredTermsOfExistingPods"] = True
    if release.minor >= 23 and dice.chance(0.2):
        names = ["cpu", "memory", dice.choice([GPU, "ephemeral-storage"])]
        arguments["NodeResourcesBalancedAllocation"] = {"resources": [{"name": name, "weight": 1} for name in names]}
    return arguments
