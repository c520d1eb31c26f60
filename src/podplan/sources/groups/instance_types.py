"""Looks up AWS, Azure and GCP instance types in the generated table beside this file."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

from podplan.objects.node_groups import GPU, InstanceSize, Provider
from podplan.objects.quantity import MIB

_GPU_RESOURCES = {"": GPU, "nvidia": GPU, "xilinx": "xilinx.com/fpga", "habana": "habana.ai/gaudi"}
# These spell out their own size: CPUs, then MiB.
_GCE_CUSTOM = re.compile(r"(?:([a-z][a-z0-9]{1,3})-)?custom-([1-9][0-9]{0,2})-([1-9][0-9]{2,7})(?:-ext)?")


class ListedType(NamedTuple):
    provider: Provider
    name: str
    size: InstanceSize


def find_instance_type(name: str) -> ListedType | None:
    """Look up a type by name, ignoring case as Azure does."""
    if custom := _GCE_CUSTOM.fullmatch(name):
        sibling = find_instance_type(f"{custom[1] or 'n1'}-standard-4")
        if sibling is None or sibling.size.gpus:
            return None
        size = InstanceSize(int(custom[2]) * 1000, int(custom[3]) * MIB, 0, sibling.size.arch)
        return ListedType("gce", name, size)
    row = _rows().get(name.lower())
    if row is None:
        return None
    provider, spelling, cpus, memory, arch, gpus, maker, max_pods, addresses = row
    size = InstanceSize(
        cpu=int(cpus) * 1000,
        memory=int(memory) * MIB,
        gpus=int(gpus or 0),
        arch=arch,
        max_pods=int(max_pods or 0),
        addresses_per_interface=int(addresses or 0),
        gpu_resource=_GPU_RESOURCES.get(maker, f"{maker}.com/gpu"),
    )
    return ListedType(cast("Provider", provider), spelling, size)


def unknown_type(name: str) -> str:
    """Say that the table lacks this type, and give the nearest name that it has."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower()[:60], _rows(), n=1, cutoff=0.85)
    hint = f" (the nearest name is {_rows()[nearest[0]][1]})" if nearest else ""
    return f"podplan does not know the instance type {name!r}{hint}"


@cache
def _rows() -> dict[str, list[str]]:
    lines = Path(__file__).with_suffix(".csv").read_text(encoding="ascii").splitlines()[1:]
    rows = (line.split(",") for line in lines)
    return {row[1].lower(): row for row in rows}
