"""Which nodes the autoscaler removes, and every reason why the others stay."""
