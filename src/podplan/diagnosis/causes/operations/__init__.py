"""The causes of drains, rollouts and node losses that go wrong.

`detection.table` hands these detectors a symptom, or `detection.drains` and `detection.unready` the pod behind it.
"""
