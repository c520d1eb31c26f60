"""Writes podplan's table of instance types from public listings that are already on disk (see docs/node-groups.md)."""

import argparse
import csv
import gzip
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

TABLE = Path(__file__).parents[1] / "src/podplan/sources/groups/instance_types.csv"

# Neither Google listing gives the architecture, and the autoscaler's do not say who makes an accelerator.
GCE_ARM_FAMILIES = ("t2a", "c4a", "n4a", "a4x")
GCE_SIZE_FIELDS = ("cpu", "ram", "local-ssd", "type")
OTHER_MAKERS = {
    r"Standard_NP.*": "xilinx",
    r"Standard_NV\d+a\w*_v4|.*_(V620|V710|MI300X)_.*|g4ad\..*": "amd",
    r"dl1\..*": "habana",
}


class Row(NamedTuple):
    provider: str
    name: str
    cpus: int
    memory_mib: int
    arch: str
    gpus: int = 0
    gpu_maker: str = ""
    max_pods: int = 0
    addresses_per_interface: int = 0


def aws_rows(path: Path) -> Iterator[Row]:
    content = path.read_bytes()
    listing = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    for entry in listing.get("InstanceTypes") or listing.values():
        architectures = entry["ProcessorInfo"]["SupportedArchitectures"]
        gpus = entry.get("GpuInfo", {}).get("Gpus", [])
        count = sum(gpu.get("Count", 0) for gpu in gpus)
        addresses = entry["NetworkInfo"]["Ipv4AddressesPerInterface"]
        yield Row(
            provider="aws",
            name=entry["InstanceType"],
            cpus=entry["VCpuInfo"]["DefaultVCpus"],
            memory_mib=entry["MemoryInfo"]["SizeInMiB"],
            arch="arm64" if architectures[0].startswith("arm64") else "amd64",
            gpus=count,
            gpu_maker=gpus[0]["Manufacturer"].lower() if count else "",
            # Each interface keeps one address, and two pods on the host's network need none.
            max_pods=usable_interfaces(entry["NetworkInfo"]) * (addresses - 1) + 2,
            addresses_per_interface=addresses,
        )


def usable_interfaces(network: dict[str, Any]) -> int:
    """The VPC network plugin uses only the default network card."""
    for card in network.get("NetworkCards", []):
        if card["NetworkCardIndex"] == network["DefaultNetworkCardIndex"]:
            return int(card["MaximumNetworkInterfaces"])
    return int(network["MaximumNetworkInterfaces"])


def autoscaler_rows(provider: str, path: Path) -> Iterator[Row]:
    for name, body in re.findall(r'"(\w[\w.-]+)": \{(.*?)\}', path.read_text(), re.DOTALL):
        entry = dict(re.findall(r'(\w+):\s+"?([\w-]+)', body))
        gpus = int(entry["GPU"])
        maker = next((maker for form, maker in OTHER_MAKERS.items() if re.fullmatch(form, name)), "nvidia")
        cpus, memory = int(entry["VCPU"]), int(entry["MemoryMb"])
        # Azure's sizes are rounded down to whole GiB, which leaves the smallest with no memory at all.
        if memory:
            yield Row(provider, name, cpus, memory, entry["Architecture"], gpus, maker if gpus else "")


def with_listed_max_pods(rows: list[Row], path: Path) -> list[Row]:
    """The list is what EKS images boot with, so it wins over the formula."""
    listed = dict(re.findall(r"^([\w.-]+) (\d+)$", path.read_text(), re.MULTILINE))
    return [row._replace(max_pods=int(listed.get(row.name, row.max_pods))) for row in rows]


def gce_rows(machine_types: Path, details: Path) -> Iterator[Row]:
    extras = yaml.safe_load(details.read_text())["compute"]["instance"]
    for entry in csv.DictReader(machine_types.read_text().splitlines(), delimiter=";"):
        name = entry["NAME"]
        gpus = math.ceil(sum(count for key, count in extras.get(name, {}).items() if key not in GCE_SIZE_FIELDS))
        if named := re.search(r"gpu-(\d+)g", name):
            gpus = int(named[1])
        arch = "arm64" if name.partition("-")[0] in GCE_ARM_FAMILIES else "amd64"
        memory = round(float(entry["MEMORY_GB"]) * 1024)
        yield Row("gce", name, int(entry["CPUS"]), memory, arch, gpus, "nvidia" if gpus else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aws", type=Path, required=True, help="EC2 DescribeInstanceTypes entries, as JSON or .gz")
    parser.add_argument("--aws-retired", type=Path, required=True, help="cluster-autoscaler's listing of EC2 types")
    parser.add_argument("--aws-max-pods", type=Path, required=True, help="the VPC plugin's eni-max-pods.txt")
    parser.add_argument("--azure", type=Path, required=True, help="cluster-autoscaler's listing of Azure sizes")
    parser.add_argument("--gce", type=Path, required=True, help="the cost calculator's machinetypes.csv")
    parser.add_argument("--gce-details", type=Path, required=True, help="the cost calculator's gcp.yml")
    parser.add_argument("--output", type=Path, default=TABLE)
    given = parser.parse_args()
    aws = {row.name: row for row in (*autoscaler_rows("aws", given.aws_retired), *aws_rows(given.aws))}
    rows = with_listed_max_pods(list(aws.values()), given.aws_max_pods)
    rows = sorted({*rows, *autoscaler_rows("azure", given.azure), *gce_rows(given.gce, given.gce_details)})
    lines = [",".join(str(cell or "") for cell in row) for row in [Row._fields, *rows]]
    given.output.write_text("\n".join(lines) + "\n", newline="\n")


if __name__ == "__main__":
    main()
