"""Sentences and commands for the autoscaler's causes and remedies. Importing this registers them."""

from podplan.report.wording.autoscaling import growing, levers, shrinking, symptoms, zones

__all__ = ["growing", "levers", "shrinking", "symptoms", "zones"]
