"""The twin of cluster-autoscaler: what one scan of it would decide.

`process.py` is shown the cluster and returns a `Scan`, and `outlook.py` answers for a single Pending pod. Nothing here
has a clock or changes the cluster: `simulation/addons/cluster_autoscaler` carries the decisions out. The upstream files
that these modules name are below cluster-autoscaler/ in kubernetes/autoscaler, as of 1.34.
"""
