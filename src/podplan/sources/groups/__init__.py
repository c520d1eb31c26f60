"""Node groups: read from files or inferred from a cluster."""

from podplan.sources.groups.files import read_node_groups
from podplan.sources.groups.inferred import infer_node_groups
from podplan.sources.groups.reading import GroupReading

__all__ = ["GroupReading", "infer_node_groups", "read_node_groups"]
