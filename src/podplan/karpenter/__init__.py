"""Karpenter's decisions, with no clock: which nodes to launch, and which to take away.

`setup.py` holds what all runs share: the settings, and each pool with its instance types. A `Snapshot` is the cluster
at one moment. `scheduling/` plans nodes for the pods of a snapshot, `launching.py` picks what the provider would, and
`disruption/` decides which nodes go. `simulation/addons/karpenter` carries those decisions out over time.

Upstream is kubernetes-sigs/karpenter; its files are named from `pkg/` on.
"""
