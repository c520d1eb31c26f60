"""Generates a pod's placement rules: tolerations, node affinity, pod affinity and topology spread."""

from testbed.api import Json
from testbed.manifests import HOSTNAME, PREFERRED, REQUIRED, ZONE, ZONES, expression
from testbed.scheduling.draft import APPS, Draft
from testbed.scheduling.foundation import NAMESPACES
from testbed.scheduling.nodes import POOLS, TAINT_KEYS

TOPOLOGY_KEYS = (HOSTNAME, HOSTNAME, ZONE, ZONE, "rack")


def add_node_rules(draft: Draft, spec: Json) -> None:
    dice = draft.dice
    if draft.chance(0.2, nodes=0.55):
        spec["tolerations"] = [_toleration(draft) for _ in range(dice.randint(1, 3))]
    if draft.chance(0.07, nodes=0.2, spread=0.15, claims=0.25, disks=0.25):
        spec["nodeSelector"] = dice.choice([{"pool": dice.choice(POOLS)}, {ZONE: dice.choice(ZONES)}])
    affinity: Json = {}
    if draft.chance(0.08, nodes=0.45, spread=0.15):
        affinity[REQUIRED] = {"nodeSelectorTerms": [_node_term(draft) for _ in range(dice.choice([1, 1, 2]))]}
    if draft.chance(0.12, nodes=0.5):
        weights = [dice.randint(1, 100) for _ in range(dice.randint(1, 3))]
        affinity[PREFERRED] = [{"weight": weight, "preference": _node_term(draft)} for weight in weights]
    if affinity:
        spec.setdefault("affinity", {})["nodeAffinity"] = affinity


def _toleration(draft: Draft) -> Json:
    key = draft.dice.choice(TAINT_KEYS)
    options: list[Json] = [
        {"key": key, "operator": "Exists"},
        {"key": key, "operator": "Exists", "effect": "NoSchedule"},
        {"key": key, "value": "true"},
        {"key": key, "operator": "Equal", "value": "gpu", "effect": "NoSchedule"},
        {"key": key, "effect": "NoExecute", "tolerationSeconds": 60},
        {"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"},
        {"operator": "Exists", "effect": "PreferNoSchedule"},
        {"operator": "Exists"},
    ]
    return draft.dice.choice(options)


def _node_term(draft: Draft) -> Json:
    dice = draft.dice
    if dice.chance(0.03):
        return {}
    options = [
        expression("pool", dice.choice(["In", "NotIn"]), *dice.some(POOLS, 2)),
        expression(ZONE, dice.choice(["In", "NotIn"]), *dice.some(ZONES, 2)),
        expression("rack", dice.choice(["Exists", "DoesNotExist"])),
        expression("generation", dice.choice(["Gt", "Lt"]), dice.choice(["4", "5", "9"])),
    ]
    term: Json = {}
    if dice.chance(0.25):
        term["matchFields"] = [expression("metadata.name", dice.choice(["In", "In", "NotIn"]), draft.node_name())]
    if not term or dice.chance(0.25):
        term["matchExpressions"] = dice.some(options, 2)
    return term


def _with_selector(draft: Draft, rule: Json, app: str) -> Json:
    dice = draft.dice
    if dice.chance(0.03):
        return rule
    options: list[Json] = [
        {"matchLabels": {"app": dice.choice(APPS)}},
        {"matchExpressions": [expression("app", "In", *dice.some(APPS, 3))]},
        {"matchExpressions": [expression("app", "NotIn", dice.choice(APPS))]},
        {
            "matchLabels": {"app": app},
            "matchExpressions": [expression("tier", dice.choice(["Exists", "DoesNotExist"]))],
        },
        {},
    ]
    return rule | {"labelSelector": {"matchLabels": {"app": app}} if dice.chance(0.5) else dice.choice(options)}


def add_pod_affinity(draft: Draft, spec: Json, app: str, placed: bool) -> None:
    dice = draft.dice
    rarity = 0.4 if placed else 1.0
    for kind in ("podAffinity", "podAntiAffinity"):
        rules: Json = {}
        if draft.chance(0.05 * rarity, affinity=0.3 * rarity, preemption=0.1 * rarity):
            rules[REQUIRED] = [_pod_term(draft, app) for _ in range(dice.choice([1, 1, 2]))]
        if draft.chance(0.08 * rarity, affinity=0.45 * rarity):
            weights = [dice.randint(1, 100) for _ in range(dice.randint(1, 2))]
            rules[PREFERRED] = [{"weight": weight, "podAffinityTerm": _pod_term(draft, app)} for weight in weights]
        if rules:
            spec.setdefault("affinity", {})[kind] = rules


def _pod_term(draft: Draft, app: str) -> Json:
    dice = draft.dice
    term = _with_selector(draft, {"topologyKey": dice.choice(TOPOLOGY_KEYS)}, app)
    if dice.chance(0.25):
        term["namespaces"] = dice.some(list(NAMESPACES), 3)
    if draft.since(22) and dice.chance(0.25):
        options: list[Json] = [
            {},
            {"matchLabels": {"team": "sales"}},
            {"matchLabels": {"kubernetes.io/metadata.name": "default"}},
            {"matchExpressions": [expression("team", dice.choice(["Exists", "DoesNotExist"]))]},
        ]
        term["namespaceSelector"] = dice.choice(options)
    if draft.since(31) and "labelSelector" in term and dice.chance(0.3):
        term[dice.choice(["matchLabelKeys", "mismatchLabelKeys"])] = dice.some(["rev", "absent"], 2)
    return term


def add_spread(draft: Draft, spec: Json, app: str) -> None:
    if not draft.chance(0.15, spread=0.75, preemption=0.2):
        return
    pairs = [(key, action) for key in (HOSTNAME, ZONE, "rack") for action in ("DoNotSchedule", "ScheduleAnyway")]
    spec["topologySpreadConstraints"] = [_constraint(draft, app, *pair) for pair in draft.dice.some(pairs, 3)]


def _constraint(draft: Draft, app: str, key: str, action: str) -> Json:
    dice = draft.dice
    rule = {"topologyKey": key, "whenUnsatisfiable": action, "maxSkew": dice.choice([1, 1, 1, 2, 4])}
    constraint = _with_selector(draft, rule, app)
    for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
        if draft.since(26) and dice.chance(0.3):
            constraint[policy] = dice.choice(["Honor", "Ignore"])
    if draft.since(27) and action == "DoNotSchedule" and dice.chance(0.3):
        constraint["minDomains"] = dice.randint(2, 6)
    if draft.since(27) and "labelSelector" in constraint and dice.chance(0.3):
        constraint["matchLabelKeys"] = dice.some(["rev", "absent"], 2)
    return constraint
