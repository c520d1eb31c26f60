"""Which nodes hold each image. The index is large, so it is kept when nodes leave or empty ones arrive."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from podplan.cluster.arrays import Ints, Mask, Memo, renumbered
from podplan.objects.node import Node


class NodeImages:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._indexed = nodes
        self._memo = Memo()
        # The present row of each indexed node, or -1.
        self._rows: Ints = np.arange(len(nodes))

    def holders(self, image: str) -> tuple[int, Ints] | None:
        """Return the image's size on the first node that has it, and the rows of all that do."""
        sizes = self._memo.once("index", self._index).get(image)
        if not sizes:
            return None
        rows = self._rows.take(list(sizes))
        present = (rows >= 0).nonzero()[0]
        return (list(sizes.values())[present[0]], rows.take(present)) if len(present) else None

    def with_rows(self, kept: Mask) -> "NodeImages":
        other = copy(self)
        other._rows = renumbered(self._rows, kept)
        return other

    def _index(self) -> dict[str, dict[int, int]]:
        found: dict[str, dict[int, int]] = {}
        for row, node in enumerate(self._indexed):
            for image in node.status.images:
                for name in image.names:
                    found.setdefault(name, {}).setdefault(row, image.size_bytes)
        return found
