"""The sentences that sum up a result: headlines, decisions, events and what a fix's trial showed.

Causes and remedies word themselves, in `diagnosis`. `report.building` puts both kinds of sentence into the result.
"""
