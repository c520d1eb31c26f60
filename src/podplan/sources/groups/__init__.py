"""Node groups: read from files or inferred from a cluster."""
