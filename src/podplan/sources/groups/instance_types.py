"""Looks up AWS, Azure and GCP instance types in the generated table beside this file."""

import re
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, cast

from podplan.objects.node_groups import GPU, InstanceSize, Provider
from podplan.objects.quantity import MIB

# A line of the table, by column. A cell without a value is "".
Row = dict[str, str]

_TABLE = "instance_types.csv"
_GPU_RESOURCES = {"": GPU, "nvidia": GPU, "xilinx": "xilinx.com/fpga", "habana": "habana.ai/gaudi"}
# These spell out their own size: CPUs, then MiB.
_GCE_CUSTOM = re.compile(r"(?:([a-z][a-z0-9]{1,3})-)?custom-([1-9][0-9]{0,2})-([1-9][0-9]{2,7})(?:-ext)?")


class ListedType(NamedTuple):
    provider: Provider
    name: str
    size: InstanceSize


class PriceList(NamedTuple):
    """Where a provider's prices come from."""

    region: str
    date: str
    source: str


def find_instance_type(name: str) -> ListedType | None:
    """Look up a type by name, ignoring case as Azure does."""
    if custom := _GCE_CUSTOM.fullmatch(name):
        sibling = find_instance_type(f"{custom[1] or 'n1'}-standard-4")
        if sibling is None or sibling.size.gpus:
            return None
        size = InstanceSize(int(custom[2]) * 1000, int(custom[3]) * MIB, 0, sibling.size.arch)
        return ListedType("gce", name, size)
    row = _row(name)
    if row is None:
        return None
    return ListedType(cast("Provider", row["provider"]), row["name"], size_in(row))


def hourly_price(name: str) -> float | None:
    """Return a type's on-demand price in US dollars, with Linux, in the region of its provider's `price_list`."""
    row = _row(name)
    return float(row["price"]) if row and row["price"] else None


def price_list(provider: Provider) -> PriceList | None:
    lines = (line.split(",") for line in _lines("price_lists.csv"))
    return next((PriceList(*cells) for name, *cells in lines if name == provider), None)


@cache
def rows_of(provider: Provider) -> list[Row]:
    return [_parsed(line) for line in _lines(_TABLE) if line.startswith(f"{provider},")]


def size_in(row: Row) -> InstanceSize:
    return InstanceSize(
        cpu=int(row["cpus"]) * 1000,
        memory=int(row["memory_mib"]) * MIB,
        gpus=int(row["gpus"] or 0),
        arch=row["arch"],
        max_pods=int(row["max_pods"] or 0),
        addresses_per_interface=int(row["addresses_per_interface"] or 0),
        gpu_resource=_GPU_RESOURCES.get(row["gpu_maker"]) or f"{row['gpu_maker']}.com/gpu",
    )


def unknown_type(name: str) -> str:
    """Say that the table lacks this type, and give the nearest name that it has."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower()[:60], _lines_by_name(), n=1, cutoff=0.85)
    hint = f" (the nearest name is {_parsed(_lines_by_name()[nearest[0]])['name']})" if nearest else ""
    return f"podplan does not know the instance type {name!r}{hint}"


def _row(name: str) -> Row | None:
    line = _lines_by_name().get(name.lower())
    return _parsed(line) if line else None


def _parsed(line: str) -> Row:
    return dict(zip_longest(_columns(), line.split(","), fillvalue=""))


@cache
def _columns() -> list[str]:
    return _lines(_TABLE)[0].split(",")


@cache
def _lines_by_name() -> dict[str, str]:
    return {line.split(",", 2)[1].lower(): line for line in _lines(_TABLE)[1:]}


@cache
def _lines(file: str) -> list[str]:
    return Path(__file__).with_name(file).read_text(encoding="ascii").splitlines()
