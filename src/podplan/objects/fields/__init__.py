"""Accounts for every field of the built-in kinds: its type, and whether it is modelled, irrelevant or an unknown.

`table.txt` has the facts. Manifests are checked against it, and a field that it does not vouch for makes the
answer an unknown.
"""
