"""The twin of cluster-autoscaler."""
