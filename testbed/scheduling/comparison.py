"""Says where `podplan explain` differs from a recorded decision."""

import re

from testbed.api import Json
from testbed.product import NoAnswer, podplan_on


def disagreements(case: Json) -> list[str]:
    """One line for each decision that differs."""
    try:
        explained = {entry["pod"]: entry for entry in podplan_on(case, "explain")["pods"]}
    except NoAnswer as error:
        return [f"{pod}: {error}" for pod in case["expected"]]
    lines = []
    for pod, real in case["expected"].items():
        if found := difference(real, explained[pod]) if pod in explained else "not explained":
            lines.append(f"{pod}: {found}")
    return lines


def difference(real: Json, ours: Json) -> str | None:
    feasible = {node["name"]: node for node in ours["nodes"] if node["feasible"]}
    if sorted(feasible) != real.get("feasible", []):
        return f"feasible {sorted(feasible)}, real {real.get('feasible') or real['message']}"
    for name, scores in real.get("scores", {}).items():
        given = feasible[name]["scores"]
        for plugin in sorted({*scores, *given}):
            if given.get(plugin, 0) != scores.get(plugin, 0):
                return f"{plugin} gives {name} {given.get(plugin, 0)}, real {scores.get(plugin, 0)}"
    best = best_nodes(real["scores"]) if "scores" in real else real.get("feasible", [])
    if sorted(ours["best"]) != best:
        return f"best {ours['best']}, real {best}"
    if first_sentence(ours.get("message")) != first_sentence(real.get("message")):
        return f"message {first_sentence(ours.get('message'))!r}, real {first_sentence(real.get('message'))!r}"
    preemption = ours.get("preemption") or {}
    given_victims = (preemption.get("node"), sorted(preemption.get("victims", [])))
    real_victims = (real.get("nominatedNode"), real.get("victims", []))
    if given_victims != real_victims:
        return f"preemption {given_victims}, real {real_victims}"
    return None


def best_nodes(scores: dict[str, dict[str, int]], without: str | None = None) -> list[str]:
    totals = {node: sum(by_plugin.values()) - by_plugin.get(without or "", 0) for node, by_plugin in scores.items()}
    return sorted(node for node, total in totals.items() if total == max(totals.values()))


def first_sentence(message: str | None) -> str:
    """What follows it is about preemption, which podplan reports as data."""
    return re.split(r"\.+(?:\s|$)", message or "")[0]
