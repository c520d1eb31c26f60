"""What the operators of databases and storage do when a node is cordoned.

Their budgets often allow no eviction at all, and are meant to hold a drain only until the operator has acted.
`objects/operators.py` has the table of them. `addon.py` starts a `Reconciler` for each one that has pods.
"""
