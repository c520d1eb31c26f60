"""Brings rebuilt objects together with full objects, manifests and other texts."""

from contextlib import suppress
from dataclasses import dataclass, field

from podplan.objects.errors import InputError
from podplan.objects.inventory import Inventory
from podplan.objects.versions import Version
from podplan.sources.text.facts import Evidence, TextOrigin
from podplan.sources.text.gaps import Gap, Guess
from podplan.sources.text.rebuilding import rebuild


@dataclass
class TextInventory(Inventory):
    """The inventory of one text. It keeps its evidence even if that makes no object."""

    evidence: Evidence = field(default_factory=Evidence)


def merge_partial(inventory: Inventory, *partials: Inventory) -> None:
    """Add what `read_kubectl_text` found. Later texts win over earlier ones, and full objects over both.

    Everything that came from text is built anew, so one call for many texts is quicker than a call for each,
    and a call with none takes up the manifests that the inventory has gained since.
    """
    evidence = _evidence_in(inventory)
    if evidence.nodes or evidence.pods:
        _remove_rebuilt(inventory)
        if inventory.server_version == _version_in(evidence):
            inventory.server_version = None
    for partial in partials:
        evidence.extend(partial.evidence if isinstance(partial, TextInventory) else _evidence_in(partial))
        inventory.notes += partial.notes
    if evidence.nodes or evidence.pods or evidence.unread:
        add_evidence(evidence, inventory)


def add_evidence(evidence: Evidence, inventory: Inventory) -> None:
    rebuild(evidence, inventory)
    inventory.unknowns = list(dict.fromkeys(inventory.unknowns))
    if inventory.server_version is None and (version := _version_in(evidence)):
        inventory.server_version = version
        if not evidence.server_versions:
            summary = f"The control plane runs {version}, as the newest kubelet does."
            inventory.assumptions.append(Guess(summary, "--kube-version"))


def _evidence_in(inventory: Inventory) -> Evidence:
    """A copy. Objects that were built together share their evidence, so the first one has it all."""
    evidence = Evidence()
    for ref in inventory.partial:
        if (obj := inventory.find(ref)) and isinstance(obj.source, TextOrigin):
            evidence.extend(obj.source.evidence)
            break
    return evidence


def _remove_rebuilt(inventory: Inventory) -> None:
    for ref in inventory.partial:
        if (obj := inventory.find(ref)) and isinstance(obj.source, TextOrigin):
            inventory.remove(obj)
            if obj.source.manifest:
                inventory.add(obj.source.manifest)
    inventory.partial.clear()
    inventory.unknowns = [unknown for unknown in inventory.unknowns if not isinstance(unknown, Gap)]
    inventory.assumptions = [assumption for assumption in inventory.assumptions if not isinstance(assumption, Guess)]


def _version_in(evidence: Evidence) -> str | None:
    versions = {}
    for text in evidence.server_versions[-1:] or dict.fromkeys(node.version or "" for node in evidence.nodes):
        with suppress(InputError):
            versions[Version.parse(text)] = text
    return versions[max(versions)] if versions else None
