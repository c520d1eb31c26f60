"""Writes YAML with PyYAML, in a form that kubectl reads back as the same values."""

import math
import re
from collections.abc import Callable
from typing import Any

import yaml

from podplan.sources.syntax.yaml_scalars import is_easily_misread

_NO_WRAPPING = 2**30
_PLAIN_ANYWHERE = re.compile(r"[A-Za-z0-9_/][-A-Za-z0-9_./%]*")
_Base: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def dump(value: Any, flow_up_to: float = 0, needs_quotes: Callable[[str], bool] = is_easily_misread) -> str:
    """Write a document. Inner lists and mappings of up to about `flow_up_to` characters go on one line."""

    class Dumper(_Base):  # type: ignore[misc]
        def ignore_aliases(self, data: Any) -> bool:
            return True

        def represent_data(self, data: Any) -> yaml.Node:
            node: yaml.Node = super().represent_data(data)
            if isinstance(node, yaml.CollectionNode):
                node.flow_style = data is not value and len(repr(data).replace("'", "")) <= flow_up_to
            elif isinstance(node, yaml.ScalarNode) and isinstance(data, str) and needs_quotes(data):
                node.style = '"'
            return node

    return str(yaml.dump(value, Dumper=Dumper, sort_keys=False, width=_NO_WRAPPING))


def spell(value: Any, quote: str = "") -> str:
    """Write a value on one line, to stand anywhere in a document. Text gets `quote`, or double quotes if it must."""
    if quote and isinstance(value, str):
        style = quote if value.isprintable() else '"'
        return str(yaml.dump(value, Dumper=_Base, default_style=style, width=_NO_WRAPPING)).rstrip("\n")
    item = dump([value], math.inf, lambda text: not _PLAIN_ANYWHERE.fullmatch(text) or is_easily_misread(text))
    return item.removeprefix("- ").rstrip("\n")
