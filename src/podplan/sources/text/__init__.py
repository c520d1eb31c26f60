"""Rebuilds nodes and pods from what kubectl prints for people.

A bug report often holds only `kubectl describe` or a table. `scanning` gathers the facts that a text shows, `joining`
merges those about one object, and `rebuilding` adds partial objects to the `Inventory`. `caveats` words what the text
cannot show as unknowns and assumptions.
"""

from podplan.sources.text.merging import merge_partial
from podplan.sources.text.scanning import looks_like_kubectl_text, read_kubectl_text

__all__ = ["looks_like_kubectl_text", "merge_partial", "read_kubectl_text"]
