"""The causes of an autoscaler that adds no node, adds too many, or keeps one.

They import the autoscaler's planners, so `detection` loads them only for a cluster that has node groups.
"""
