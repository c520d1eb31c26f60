"""Which group grows for the pods that fit no node, and by how much."""
