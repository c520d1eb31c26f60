"""Times podplan on large generated clusters, beside the real kube-scheduler."""
