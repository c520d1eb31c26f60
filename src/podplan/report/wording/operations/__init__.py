"""Sentences for the causes and remedies of drains, rollouts and losses. Importing this registers them."""

from podplan.report.wording.operations import budgets, creation, drains, loops, outages, rollouts, terminating

__all__ = ["budgets", "creation", "drains", "loops", "outages", "rollouts", "terminating"]
