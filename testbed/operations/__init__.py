"""Runs generated operations on real controllers, gives each a verdict by rules of its own, and compares podplan's.

`generator` builds a case on a `LiveCluster`, `runner` records its course, `truth` judges that, `comparison` asks
podplan, and `series` does so for many cases at once.
"""
