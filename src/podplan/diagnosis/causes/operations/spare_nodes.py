"""The remedy of adding copies of existing nodes before an operation."""

from typing import Any, ClassVar

from podplan.cluster.cloning import clone_node
from podplan.diagnosis.model import Remedy
from podplan.diagnosis.scene import Scene


class AddSpareNodes(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    like: tuple[str, ...]
    zones: tuple[str, ...]


def spare_nodes(names: list[str], scene: Scene, operation_fields: dict[str, Any] | None = None) -> list[Remedy]:
    """One copy of each of these nodes, as far as they were there at the start."""
    known = scene.rehearsal.start.state.nodes
    models = [known[name] for name in dict.fromkeys(names) if name in known.row_of]
    copies = []
    for model in models:
        name = f"{model.name}-spare"
        while name in known.row_of:
            name += "-2"
        copies.append(clone_node(model, name))
    if not copies:
        return []
    like, zones = tuple(node.name for node in models), tuple(sorted({node.zone for node in models} - {""}))
    return [AddSpareNodes(like, zones, created=tuple(copies), operation_fields=operation_fields or {})]
