"""Reads a finished run: what went wrong in it, and what the run could not know.

`outcome.py` is the way in. Its `Outcome` is small, and goes to `exploring/`, which groups the outcomes of many runs.
"""
