"""The twin of kube-scheduler: which nodes pass the filters, how they score, and whom a pod would preempt.

Every part of podplan that asks where a pod fits comes here. `cycle.py` picks a node for a rehearsal, and
`assessment.py` keeps all the evidence for `explain`. There is no clock here; the queue is in `simulation`.
"""
