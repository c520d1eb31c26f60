"""The controllers of kube-controller-manager, one to a file."""
