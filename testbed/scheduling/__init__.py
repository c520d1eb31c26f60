"""Puts generated pods to a real kube-scheduler and compares each decision with `podplan explain`."""
