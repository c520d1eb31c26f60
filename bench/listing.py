"""Writes a List as `kubectl get` prints it, filling one text template for each workload's pods."""

import json
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import yaml

from bench import objects, pods
from bench.layout import Machine, Workload
from bench.traits import TRAITS
from testbed.api import Json


class _KubectlDumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _KubectlDumper, text: str) -> yaml.ScalarNode:
    """kubectl puts double quotes round text that would read as something else."""
    tag = "tag:yaml.org,2002:str"
    is_plain = dumper.resolve(yaml.ScalarNode, text, (True, False)) == tag  # type: ignore[no-untyped-call]
    return dumper.represent_scalar(tag, text, style=None if is_plain else '"')


_KubectlDumper.add_representer(str, _represent_text)


@dataclass(frozen=True)
class Style:
    head: str
    item: Callable[[Json], str]
    between: str
    tail: str


STYLES = {
    ".json": Style(
        head='{\n    "apiVersion": "v1",\n    "items": [\n',
        item=lambda item: textwrap.indent(json.dumps(item, indent=4, sort_keys=True), " " * 8),
        between=",\n",
        tail='\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n',
    ),
    ".yaml": Style(
        head="apiVersion: v1\nitems:\n",
        item=lambda item: yaml.dump([item], Dumper=_KubectlDumper),
        between="",
        tail='kind: List\nmetadata:\n  resourceVersion: ""\n',
    ),
}


def write_objects(path: Path, items: Iterable[Json]) -> None:
    _write(path, map(STYLES[path.suffix].item, items))


def write_cluster(path: Path, nodes: list[Machine], workloads: list[Workload]) -> None:
    _write(path, _cluster_items(STYLES[path.suffix], nodes, workloads))


def _cluster_items(style: Style, nodes: list[Machine], workloads: list[Workload]) -> Iterator[str]:
    yield from (style.item(objects.node(machine)) for machine in nodes)
    workloads = sorted(workloads, key=lambda workload: (workload.namespace, workload.name))
    serials = count()
    others = [objects.storage_class()]
    for workload in workloads:
        if workload.trait:
            plain = list(map(json.loads, _pod_texts(STYLES[".json"], workload, serials)))
            others += TRAITS[workload.trait](workload, plain, objects.companions(workload))
        else:
            yield from _pod_texts(style, workload, serials)
            others += objects.companions(workload)
    yield from map(style.item, sorted(others, key=lambda item: item["kind"]))


def _pod_texts(style: Style, workload: Workload, serials: Iterator[int]) -> Iterator[str]:
    template = style.item(pods.marked_pod(workload)).replace("%", "%%")
    for name, mark in pods.MARKS.items():
        template = template.replace(mark, f"%({name})s")
    return (template % pods.values(workload, index, next(serials)) for index in range(workload.replicas))


def _write(path: Path, items: Iterable[str]) -> None:
    style, partial = STYLES[path.suffix], path.with_name(path.name + ".partial")
    with partial.open("w") as file:
        file.write(style.head)
        for position, text in enumerate(items):
            file.write(style.between + text if position else text)
        file.write(style.tail)
    partial.replace(path)
