"""What a fix is, and what its trial showed."""

from podplan.diagnosis.fixes.model import CandidateFix, Proof, Setback, Stage
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.wording.symptoms import describe_symptom
from podplan.objects.phrases import counted, listed, named, sentence

_MOST_NAMED = 4
_UNTRIED = {
    "not-asked": "Not tried; --fixes verify runs it.",
    "advice": "podplan cannot rehearse this.",
    "out-of-work": "Not tried: the work set aside for fixes ran out.",
    "already-so": "Not tried, since this was so before; podplan check tries it.",
    "passes": "Not tried: when the cluster runs on, the symptom does not show even without a fix.",
}


def describe_fix(fix: CandidateFix) -> str:
    first, *others = dict.fromkeys(each.instruction() for each in _merged(fix.remedies))
    if len(others) > _MOST_NAMED:
        others[_MOST_NAMED - 1 :] = [f"and {len(others) - _MOST_NAMED + 1} more changes"]
    return "; ".join([first, *(each[:1].lower() + each[1:] for each in others)])


def describe_trial(fix: CandidateFix) -> str:
    if fix.proof:
        return _proof(fix.proof)
    return describe_trade_off(fix.failure) if fix.failure else _UNTRIED[fix.untried or "advice"]


def trade_offs_of(fix: CandidateFix) -> list[str]:
    """Return the costs that the fix's trial showed, then those that no trial can."""
    costs = (cost for remedy in _merged(fix.remedies) for cost in remedy.costs)
    return list(dict.fromkeys([*map(describe_trade_off, fix.trade_offs), *costs]))


def describe_trade_off(setback: Setback) -> str:
    if isinstance(setback.what, str):
        return sentence(f"It cannot be verified: {setback.what}")
    return sentence(f"{_when(setback.stage)}, {describe_symptom(setback.what)}")


def _merged(remedies: tuple[Remedy, ...]) -> list[Remedy]:
    """Join the remedies that add up to one decision, such as nodes that were added in several rounds."""
    merged: list[Remedy] = []
    for remedy in remedies:
        for position, earlier in enumerate(merged):
            if both := earlier.merged_with(remedy):
                merged[position] = both
                break
        else:
            merged.append(remedy)
    return merged


def _when(stage: Stage) -> str:
    where = listed(map(named, stage.where)) if stage.kind == "rollout" else listed(stage.where)
    return {
        "change": "While it is rolled out",
        "scenario": "With it",
        "besides": "For another cause",
        "elsewhere": f"It only moves the pods: with {where} as the target",
        "drain": f"If {where} is drained later",
        "rollout": f"At the next rollout of {where}",
        "node loss": f"If {where} is lost later",
        "zone loss": f"If zone {where} is lost later",
    }[stage.kind]


def _proof(proof: Proof) -> str:
    runs = "every tie and order" if proof.exhaustive else counted(proof.runs, "run")
    spread = f", {'/'.join(map(str, proof.spread))} by node at worst" if 1 < len(proof.spread) <= 6 else ""
    parts = [f"Cured in {runs}{spread}"]
    if proof.elsewhere:
        parts.append(f"also aimed at {listed(proof.elsewhere)}")
    if proof.stresses:
        kinds = [kind for kind in ("drain", "rollout", "zone loss") if kind in proof.stresses]
        partial = " (of its own nodes in the zone only)" if proof.partial_zone_loss else ""
        parts.append(f"no new error in a {listed(kinds, joiner='or')}{partial}")
    return "; ".join(parts) + "."
