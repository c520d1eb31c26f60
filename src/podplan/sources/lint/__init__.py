"""Warns of misspelt and misplaced fields, which decoding would skip in silence.

The collector calls it for each object that has no uid, and so was written by hand. The warnings go into the
inventory's notes, which are printed on stderr.
"""

from podplan.sources.lint.walk import suspicious_fields

__all__ = ["suspicious_fields"]
