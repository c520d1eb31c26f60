"""cluster-autoscaler on the clock, and the node groups that it resizes.

`podplan.autoscaler` makes the decisions of one scan. Here `loop.py` scans, `node_groups.py` boots the instances that
are asked for, and `scale_down.py` takes nodes away. They are imported only for a cluster that has an autoscaler.
"""
