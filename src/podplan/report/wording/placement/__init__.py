"""The sentences for placement causes and their remedies. Importing this registers them."""

from podplan.report.wording.placement import matching, room, rules, soft_rules, storage

__all__ = ["matching", "room", "rules", "soft_rules", "storage"]
