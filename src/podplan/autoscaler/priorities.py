"""The priority expander's ConfigMap."""

import re

from podplan.objects.errors import InputError
from podplan.objects.policies import ConfigMap
from podplan.sources.documents import parse_documents

CONFIG_MAP = "cluster-autoscaler-priority-expander"

# Highest first.
Priorities = tuple[tuple[int, tuple[re.Pattern[str], ...]], ...]


def read_priorities(config_map: ConfigMap) -> Priorities:
    """Raises ValueError with a sentence fit for the user."""
    try:
        documents = parse_documents(config_map.data.get("priorities", ""), "priorities")
    except InputError as error:
        raise ValueError(str(error)) from None
    table = documents[0].value if documents else None
    if not isinstance(table, dict) or not table:
        raise ValueError("its key `priorities` does not hold a map from numbers to lists of patterns")
    return tuple(sorted((_level(key, patterns) for key, patterns in table.items()), key=lambda level: -level[0]))


def _level(key: object, patterns: object) -> tuple[int, tuple[re.Pattern[str], ...]]:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}", str(key)):
        raise ValueError(f"the priority {key!r} is not a whole number")
    if not isinstance(patterns, list | None):
        raise ValueError(f"priority {key} does not hold a list")
    try:
        return int(str(key)), tuple(re.compile(str(pattern)) for pattern in patterns or ())
    except (re.error, OverflowError) as error:
        raise ValueError(f"a pattern of priority {key} is not a regular expression: {error}") from None
