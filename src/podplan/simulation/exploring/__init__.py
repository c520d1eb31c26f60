"""Runs one rehearsal many times, because ties and races can end it in many ways.

`explorer.py` samples runs, and `search.py` then tries the choices that sampling left out. The `Exploration` that
results goes to `diagnosis`, which finds the causes of its symptoms.
"""
