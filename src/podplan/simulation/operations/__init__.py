"""What a user or a cloud does to a cluster, one verb or close family to a file."""
