"""One file for each of kube-scheduler's plugins, under its upstream name."""
