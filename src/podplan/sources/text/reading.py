"""Recognises and reads one text."""

import re

from podplan.objects.inventory import Inventory
from podplan.objects.phrases import listed
from podplan.sources.text.merging import TextInventory, add_facts
from podplan.sources.text.scanning import scan

# One of these is in any text that is worth a scan.
_HINT = re.compile(r"Name:|Ready|[0-9]/[0-9]|%\)|describe|Allocatable:|Taints:|Containers:|Tolerations:")
# Enough to get past a long story above the output.
_HEAD = 1_000_000


def looks_like_kubectl_text(text: str) -> bool:
    """Tell whether the text holds `kubectl describe` or a `kubectl get` table of nodes or pods."""
    if not _HINT.search(text, 0, _HEAD):
        return False
    text_facts = scan(text[:_HEAD], "")
    return bool(text_facts.nodes or text_facts.pods or text_facts.unread)


def read_kubectl_text(text: str, name: str) -> Inventory:
    """Rebuild the objects of one text. What cannot be read is no error: it goes into `unknowns`."""
    text_facts = scan(text, name)
    inventory = TextInventory(text_facts=text_facts)
    add_facts(text_facts, inventory)
    if places := [str(place) for place in text_facts.other_kinds]:
        inventory.notes.append(
            f"{listed(places)}: skipped, as only the describe text of nodes and pods is read; "
            "give other kinds with kubectl get -o yaml"
        )
    return inventory
