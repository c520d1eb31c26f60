"""Reads the groups that the autoscaler lists in its status ConfigMap: as text up to 1.29, and as YAML since."""

import re

from podplan.sources.documents import parse_documents
from podplan.sources.groups.discovery import NamedGroup
from podplan.sources.groups.entry import CamelCase, Entry
from podplan.sources.groups.reading import Count, Name

_NAME = re.compile(r"^ *Name: +", re.MULTILINE)
_SIZES = re.compile(r"cloudProviderTarget=([0-9]{1,6}) \(minSize=([0-9]{1,6}), maxSize=([0-9]{1,6})\)")


class _Health(CamelCase):
    max_size: Count
    min_size: Count = 0
    cloud_provider_target: Count | None = None


class _Group(CamelCase):
    name: Name
    health: _Health


def groups_in_status(text: str, source: str) -> list[NamedGroup]:
    """List the groups in the status. Raises InputError if the YAML form is malformed."""
    if "Cluster-wide:" in text or "Cluster-autoscaler status at" in text:
        return _from_text(text)
    documents = (Entry(document.value, document.origin) for document in parse_documents(text, source))
    groups = [item.shaped(_Group) for document in documents for item in document.items("nodeGroups")]
    return [NamedGroup(g.name, g.health.min_size, g.health.max_size, g.health.cloud_provider_target) for g in groups]


def _from_text(text: str) -> list[NamedGroup]:
    groups = []
    for section in _NAME.split(text)[1:]:
        if sizes := _SIZES.search(section):
            target, least, most = map(int, sizes.groups())
            groups.append(NamedGroup(section.partition("\n")[0].strip(), least, most, target))
    return groups
