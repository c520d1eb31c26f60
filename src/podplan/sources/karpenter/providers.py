"""How each of Karpenter's providers labels and sizes a row of the bundled table.

Upstream: pkg/providers/instancetype of the AWS and Azure providers, and the EKS user guide for Auto Mode.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from podplan.objects.karpenter import ON_DEMAND, SPOT, AKSNodeClass, AnyNodeClass, EC2NodeClass, NodeClass
from podplan.objects.karpenter_labels import AKS, AKS_CLUSTER
from podplan.objects.meta import Labels
from podplan.objects.node_groups import InstanceSize
from podplan.objects.node_groups import Provider as Cloud
from podplan.objects.quantity import GIB, MIB, Amounts
from podplan.objects.reserved import AKS_CPU_TIERS, CPU_TIERS, DISK, MEMORY_TIERS, tiered
from podplan.sources.groups.instance_types import Row
from podplan.sources.karpenter.node_classes import NodeSettings, aks_settings, auto_mode_settings, ec2_settings

_EC2_NAME = re.compile(r"([a-z]+)(?:-[0-9]+tb)?([0-9]+)")
# By label, the column that holds it. A type with an empty cell lacks the label.
_EC2_COLUMNS = {
    "cpu": "cpus",
    "memory": "memory_mib",
    "cpu-manufacturer": "cpu_maker",
    "cpu-sustained-clock-speed-mhz": "clock_mhz",
    "encryption-in-transit-supported": "encrypts_in_transit",
    "local-nvme": "local_nvme_gb",
    "ebs-bandwidth": "ebs_mbps",
    "network-bandwidth": "network_mbps",
    "gpu-name": "gpu_name",
    "gpu-manufacturer": "gpu_maker",
    "gpu-memory": "gpu_memory_mib",
    "accelerator-name": "accelerator_name",
    "accelerator-manufacturer": "accelerator_maker",
    "accelerator-count": "accelerators",
}
_EC2_DEVICES = {
    "aws.amazon.com/neuron": "neurons",
    "aws.amazon.com/neuroncore": "neuron_cores",
    "vpc.amazonaws.com/efa": "efa_interfaces",
    "vpc.amazonaws.com/pod-eni": "pod_interfaces",
}
_AUTO_MODE_FAMILIES = frozenset(
    """
    c4 c5 c5a c5ad c5d c5n c6a c6g c6gd c6gn c6i c6id c6in c7a c7g c7gd c7gn c7i c7i-flex
    c8a c8g c8gb c8gd c8gn c8i c8i-flex c8id d3 d3en g4ad g4dn g5 g5g g6 g6e g7e gr6 hpc8a
    i3 i3en i4g i4i i7i i7ie i8g i8ge im4gn inf1 inf2 is4gen
    m4 m5 m5a m5ad m5d m5dn m5n m5zn m6a m6g m6gd m6i m6id m6idn m6in m7a m7g m7gd m7i m7i-flex
    m8a m8azn m8g m8gb m8gd m8gn m8i m8i-flex m8id p3dn p4d p4de p5 p5e p5en p6-b200 p6-b300
    r4 r5 r5a r5ad r5b r5d r5dn r5n r6a r6g r6gd r6i r6id r6idn r6in r7a r7g r7gd r7i r7iz
    r8a r8g r8gb r8gd r8gn r8i r8i-flex r8id t2 t3 t3a t4g trn1 trn1n trn2 x2gd x2idn x2iedn x2iezn x8aedz x8g x8i z1d
    """.split()  # noqa: SIM905
)
# Family and subfamily, features, and version, as in Standard_NC24ads_A100_v4.
_SKU_NAME = re.compile(r"Standard_([A-Z]+)[0-9]+([a-z]*).*?(?:_v([0-9]+))?(?:_Promo)?")


@dataclass(frozen=True, eq=False)
class Provider:
    node_class: type[AnyNodeClass]
    cloud: Cloud
    settings: Callable[[Any], NodeSettings]
    # The labels of a type, without `prefix`.
    facts: Callable[[Row], Labels]
    prefix: str
    # The memory that the kernel sees, given the share that is lost to the hypervisor.
    memory: Callable[[InstanceSize, float], int]
    # What the kubelet reserves, given the number of pods.
    reserved: Callable[[InstanceSize, int], Amounts]
    # The zones of a cluster that shows none.
    usual_zones: tuple[str, ...]
    offers: Callable[[Row], bool] = lambda row: True
    # By resource, the column that counts it.
    devices: dict[str, str] = field(default_factory=dict)
    most_pods: float = math.inf
    # Whether Karpenter plans with the memory of a type's registered nodes.
    learns_memory: bool = True
    # By label, the fact that it repeats.
    aliases: Labels = field(default_factory=dict)
    # The labels that are the same on all of a cluster's nodes.
    cluster_labels: tuple[str, ...] = ()
    # What a node gets unless its pool asks for something else.
    usual_labels: Labels = field(default_factory=dict)
    capacity_type_labels: dict[str, Labels] = field(default_factory=dict)
    caveat: str = ""


def _ec2_facts(row: Row) -> Labels:
    family, _, size = row["name"].partition(".")
    facts = {name: row[column] for name, column in _EC2_COLUMNS.items() if row[column]}
    facts |= {"family": family, "size": size, "hypervisor": row["hypervisor"]}
    facts["capability-flex"] = "true" if "-flex" in family else "false"
    if parts := _EC2_NAME.match(family):
        facts["category"], facts["generation"] = parts.groups()
    if row["gpu_name"]:
        # A type with a part of a GPU counts none.
        facts["gpu-count"] = row["gpus"] or "0"
    return facts


def _ec2_memory(size: InstanceSize, lost: float) -> int:
    mebibytes = size.memory // MIB - (64 if size.arch == "arm64" else 0)
    return (mebibytes - math.ceil(mebibytes * lost)) * MIB


def _ec2_reserved(size: InstanceSize, pods: int) -> Amounts:
    return {"cpu": tiered(size.cpu, CPU_TIERS), "memory": (11 * pods + 255) * MIB, DISK: GIB}


def _auto_mode_offers(row: Row) -> bool:
    family, _, size = row["name"].partition(".")
    return family in _AUTO_MODE_FAMILIES and row["cpus"] != "1" and size not in ("nano", "micro", "small")


def _sku_facts(row: Row) -> Labels:
    facts = {"name": row["name"], "cpu": row["cpus"], "memory": row["memory_mib"], "gpu-count": row["gpus"] or "0"}
    if parts := _SKU_NAME.fullmatch(row["name"]):
        family, features, version = parts.groups()
        series = family + features + (f"_v{version}" if version else "")
        premium = "s" in features or family in ("DS", "GS")
        facts |= {"family": family[0], "series": series, "version": version or "1"}
        facts["storage-premium-capable"] = "true" if premium else "false"
    if row["gpus"]:
        facts["gpu-manufacturer"] = row["gpu_maker"]
    if row["gpu_name"]:
        facts["gpu-name"] = row["gpu_name"]
    return facts


def _sku_memory(size: InstanceSize, lost: float) -> int:
    return size.memory - math.ceil(size.memory * lost)


def _sku_reserved(size: InstanceSize, pods: int) -> Amounts:
    return {"cpu": tiered(size.cpu, AKS_CPU_TIERS), "memory": tiered(size.memory, MEMORY_TIERS) // MIB * MIB}


_AWS = Provider(
    EC2NodeClass,
    "aws",
    ec2_settings,
    _ec2_facts,
    f"{EC2NodeClass.group}/instance-",
    _ec2_memory,
    _ec2_reserved,
    usual_zones=("us-east-1a", "us-east-1b", "us-east-1c"),
    devices=_EC2_DEVICES,
    usual_labels={f"{EC2NodeClass.group}/instance-tenancy": "default"},
)
_AUTO_MODE = replace(
    _AWS,
    node_class=NodeClass,
    settings=auto_mode_settings,
    prefix=f"{NodeClass.group}/instance-",
    offers=_auto_mode_offers,
    most_pods=110,
    usual_labels={},
    caveat="Auto Mode keeps from pods what Bottlerocket does, on types that have no node yet.",
)
_AZURE = Provider(
    AKSNodeClass,
    "azure",
    aks_settings,
    _sku_facts,
    f"{AKSNodeClass.group}/sku-",
    _sku_memory,
    _sku_reserved,
    usual_zones=("eastus-1", "eastus-2", "eastus-3"),
    learns_memory=False,
    aliases={f"{AKS}/sku-cpu": "cpu", f"{AKS}/sku-memory": "memory"},
    cluster_labels=(AKS_CLUSTER,),
    usual_labels={f"{AKS}/mode": "user"},
    capacity_type_labels={
        capacity_type: {f"{AKS}/priority": word, f"{AKS}/scalesetpriority": word}
        for capacity_type, word in ((ON_DEMAND, "regular"), (SPOT, "spot"))
    },
)
# By the kind of the node class, with its group.
PROVIDERS = {provider.node_class.kind_key: provider for provider in (_AWS, _AUTO_MODE, _AZURE)}
