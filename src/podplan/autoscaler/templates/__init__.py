"""The two nodes of each group: the template that the autoscaler believes in, and the node that really arrives.

Most surprises of a scale-up are a difference between the two. `cache.py` gives a scan its templates, `arrival.py` gives
the cloud its node, and `differences.py` compares them for diagnosis.
"""
