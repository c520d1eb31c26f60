"""Which nodes the autoscaler removes, and every reason why the others stay.

`planner.py` takes the nodes that `eligibility.py` lets through, asks `rules/` about their pods and `destinations.py`
for other nodes. It returns `Removal`s to the scan, and keeps each `Unremovable` for diagnosis.
"""
