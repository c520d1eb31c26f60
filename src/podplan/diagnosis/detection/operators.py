"""Keeps remedies from editing what an operator manages. Every link passes through here on its way to a finding."""

from podplan.diagnosis.causes.base import Link, with_remedies_revised
from podplan.diagnosis.remedies.edit_target import defer_to_operators
from podplan.diagnosis.scene import Scene


def respecting_operators(links: list[Link], scene: Scene) -> list[Link]:
    """Apply `defer_to_operators` to every remedy of these links, and of the links behind them."""
    return with_remedies_revised(links, lambda remedies: [defer_to_operators(each, scene) for each in remedies])
