"""The two nodes of each group: the one that the autoscaler believes in, and the one that really arrives."""
