"""Looks for a recorded end state among the outcomes that podplan lists."""

from testbed.api import Json
from testbed.product import NoAnswer, podplan_on

RUNS = 200


def rehearse(case: Json, runs: int = RUNS) -> Json:
    timing = ["--pod-startup", case["podStartup"], "--pod-shutdown", case["podShutdown"]]
    if "now" in case:
        timing += ["--now", case["now"]]
    return podplan_on(
        case, *case["command"], *timing, "--runs", str(runs), "--group-by", "placement", "--fixes", "none"
    )


def disagreements(case: Json, runs: int = RUNS) -> list[str]:
    """Empty, or one line on what differs."""
    try:
        result = rehearse(case, runs)
    except NoAnswer as error:
        return [str(error)]
    real = case["expected"]
    closest = min((_differences(real, outcome) for outcome in result["outcomes"]), key=len)
    if closest:
        return [
            f"{' '.join(case['command'])}: the closest of {len(result['outcomes'])} outcomes has {'; '.join(closest)}"
        ]
    if real.get("drained") is False and result["verdict"] != "unsafe":
        return [f"the real drain failed, but the verdict is {result['verdict']}"]
    return []


def _differences(real: Json, outcome: Json) -> list[str]:
    found = []
    for field in ("placement", "pending"):
        for owner in sorted({*real[field], *outcome[field]}):
            if outcome[field].get(owner) != real[field].get(owner):
                found.append(f"{field} of {owner} {outcome[field].get(owner)}, real {real[field].get(owner)}")
    if "drained" in real and outcome.get("drained") != real["drained"]:
        found.append(f"drained {outcome.get('drained')}, real {real['drained']}")
    return found
