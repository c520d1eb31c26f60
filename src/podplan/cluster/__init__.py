"""The state of a cluster as columns over nodes, cheap to change and to fork."""
