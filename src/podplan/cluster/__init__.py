"""The state of a cluster at one moment, as NumPy columns over its nodes.

A rehearsal forks the state hundreds of times and places thousands of pods, so both must be cheap: equal pods share one
`Template`, counts are updated in place, and a fork shares what it does not change. `building.py` makes a
`ClusterState` from an inventory, and `scheduler` reads it.
"""
