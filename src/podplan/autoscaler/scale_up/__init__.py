"""Which group grows for the pods that fit no node, and by how much.

`planner.py` tests the pods on each group's template, has `estimator.py` count the nodes that they need, and lets
`expanders.py` choose a group. Its `ScaleUp` or `Refusal` goes back to the scan.
"""
