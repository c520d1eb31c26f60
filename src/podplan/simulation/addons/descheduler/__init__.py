"""The descheduler, which evicts pods so that the scheduler places them anew.

`policy.py` reads its ConfigMap, and `loop.py` runs a pass at each interval. Each strategy has a file, and evicts
through `evictor.py`. Upstream: kubernetes-sigs/descheduler, pkg/framework/plugins.
"""
