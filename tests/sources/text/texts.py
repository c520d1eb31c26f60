"""The sample texts, and short ways to read them."""

from pathlib import Path

import msgspec
import yaml

from podplan.objects.edits import as_document
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import KINDS
from podplan.sources.text import merge_partial, read_kubectl_text

HERE = Path(__file__).parent
TEXTS = {path.stem: path.read_text() for path in sorted(HERE.glob("*/*.txt"))}


def objects_in(manifests):
    documents = [document for document in yaml.safe_load_all(manifests) if document["kind"] in KINDS]
    return [msgspec.convert(document, KINDS[document["kind"]].type) for document in documents]


def read(*texts, beside=""):
    inventory = Inventory()
    inventory.add_all(objects_in(beside))
    for text in texts:
        merge_partial(inventory, read_kubectl_text(text, "paste.txt"))
    return inventory


def documents(inventory):
    return {obj.ref: as_document(obj) for obj in inventory}


def unknown_of(inventory, ref):
    """All that the unknowns say of one object."""
    return " ".join(unknown.summary for unknown in inventory.unknowns if ref in unknown.subjects)


def summaries(caveats):
    return " ".join(caveat.summary for caveat in caveats)
