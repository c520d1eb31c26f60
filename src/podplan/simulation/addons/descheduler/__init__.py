"""The descheduler, which evicts pods so that the scheduler places them anew.

`policy.py` reads its ConfigMap, and `loop.py` runs a pass when `schedule.py` says. Each modelled strategy has a file,
and evicts through `evictor.py`; `candidates.py` tells whether one of the others has a pod to act on.
Upstream: kubernetes-sigs/descheduler, pkg/framework/plugins.
"""
