"""Warns of misspelt and misplaced fields, which decoding would skip in silence."""

from podplan.sources.lint.walk import suspicious_fields

__all__ = ["suspicious_fields"]
