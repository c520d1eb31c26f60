"""The twin of kube-scheduler."""
