"""What a node class says about the nodes of every type, in one form for all providers.

Upstream: pkg/providers/instancetype/types.go and pkg/providers/amifamily of the AWS provider, and
pkg/providers/instancetype/instancetype.go of the Azure provider.
"""

import math
from contextlib import suppress
from typing import NamedTuple

from podplan.objects.karpenter import AKSNodeClass, EC2NodeClass, EC2NodeClassSpec, NodeClass
from podplan.objects.karpenter_labels import AKS, COMPUTE_TYPE, WINDOWS_BUILD
from podplan.objects.meta import Quantity, Resources
from podplan.objects.quantity import GIB, amount
from podplan.objects.real_node import DEFAULT_MAX_PODS
from podplan.objects.reserved import DISK

_EVICTION_SIGNALS = {"memory.available": "memory", "nodefs.available": DISK}
_AWS_EVICTION: dict[str, Quantity] = {"memory": "100Mi", DISK: "10%"}
_AZURE_OVERLAY_PODS = 250


class NodeSettings(NamedTuple):
    """It is a cache key, so its mappings are tuples of pairs."""

    disk: int
    eviction: tuple[tuple[str, Quantity], ...]
    labels: tuple[tuple[str, str], ...] = ()
    os: str = "linux"
    # None leaves it to the type's network interfaces.
    max_pods: int | None = None
    pods_per_core: int = 0
    # Whether reserved memory follows the type's network interfaces, whatever the limit of pods is.
    reserves_by_interfaces: bool = False
    kube_reserved: tuple[tuple[str, int], ...] = ()
    system_reserved: tuple[tuple[str, int], ...] = ()
    # A type's local disks take the place of `disk` if they are larger than this.
    local_disks_above: float = math.inf
    excluded_prefixes: tuple[str, ...] = ()
    # The resources that the class settles. A live node may be older than the class, so it has no say in these.
    stated: frozenset[str] = frozenset()
    # The resources whose amounts are a guess, which any live node overrules.
    guessed: frozenset[str] = frozenset()
    # The fields that hold a CEL expression, and were left at their defaults.
    expressions: tuple[str, ...] = ()


class _AmiFamily(NamedTuple):
    # The device that holds pods' ephemeral storage; "" for the last that is mapped.
    device: str
    disk: int = 20 * GIB
    reserves_by_interfaces: bool = True
    has_pods_per_core: bool = True
    windows_build: str = ""
    excluded_prefixes: tuple[str, ...] = ()


_AMI_FAMILIES = {
    "al2": _AmiFamily("/dev/xvda"),
    "al2023": _AmiFamily("/dev/xvda", excluded_prefixes=("a1.",)),
    "bottlerocket": _AmiFamily("/dev/xvdb", reserves_by_interfaces=False, has_pods_per_core=False),
    "custom": _AmiFamily(""),
    **{
        f"windows{year}": _AmiFamily("/dev/sda1", 50 * GIB, reserves_by_interfaces=False, windows_build=build)
        for year, build in ((2019, "10.0.17763"), (2022, "10.0.20348"), (2025, "10.0.26100"))
    },
}
_SIZES = frozenset({"cpu", "memory", "pods", DISK})


def ec2_settings(node_class: EC2NodeClass | None) -> NodeSettings:
    spec = node_class.spec if node_class else EC2NodeClassSpec(ami_family="AL2023")
    alias = next((term.alias.partition("@")[0] for term in spec.ami_selector_terms if term.alias), "")
    family = _AMI_FAMILIES.get((spec.ami_family or alias).lower(), _AMI_FAMILIES["custom"])
    kubelet, disk, local_disks = spec.kubelet, _mapped_disk(spec, family), spec.instance_store_policy == "RAID0"
    kube_reserved, system_reserved = _amounts(kubelet.kube_reserved), _amounts(kubelet.system_reserved)
    eviction = {_EVICTION_SIGNALS[key]: each for key, each in kubelet.eviction_hard.items() if key in _EVICTION_SIGNALS}
    max_pods = kubelet.max_pods if isinstance(kubelet.max_pods, int) else None
    stated = {*kube_reserved, *system_reserved, *eviction}
    if max_pods is not None or kubelet.pods_per_core:
        stated |= {"pods"} if family.reserves_by_interfaces else {"pods", "memory"}
    if disk or local_disks:
        stated.add(DISK)
    has_expression = {
        "maxPods": isinstance(kubelet.max_pods, str),
        "kubeReserved": len(kube_reserved) < len(kubelet.kube_reserved),
        "systemReserved": len(system_reserved) < len(kubelet.system_reserved),
    }
    return NodeSettings(
        disk=disk or family.disk,
        eviction=tuple((_AWS_EVICTION | eviction).items()),
        labels=((WINDOWS_BUILD, family.windows_build),) if family.windows_build else (),
        os="windows" if family.windows_build else "linux",
        max_pods=DEFAULT_MAX_PODS if max_pods is None and family.windows_build else max_pods,
        pods_per_core=(kubelet.pods_per_core or 0) if family.has_pods_per_core else 0,
        reserves_by_interfaces=family.reserves_by_interfaces,
        kube_reserved=tuple(kube_reserved.items()),
        system_reserved=tuple(system_reserved.items()),
        local_disks_above=0 if local_disks else math.inf,
        excluded_prefixes=family.excluded_prefixes,
        stated=frozenset(stated),
        guessed=frozenset() if node_class else _SIZES,
        expressions=tuple(name for name, has in has_expression.items() if has),
    )


def auto_mode_settings(node_class: NodeClass | None) -> NodeSettings:
    """AWS does not publish what Auto Mode reserves. It runs Bottlerocket, so that formula stands in."""
    disk = amount(DISK, (node_class or NodeClass()).spec.ephemeral_storage.size)
    return NodeSettings(
        disk=disk,
        eviction=tuple(_AWS_EVICTION.items()),
        labels=((COMPUTE_TYPE, "auto"),),
        local_disks_above=disk,
        stated=frozenset({DISK} if node_class else ()),
        guessed=_SIZES - {DISK} if node_class else _SIZES,
    )


def aks_settings(node_class: AKSNodeClass | None) -> NodeSettings:
    spec = (node_class or AKSNodeClass()).spec
    stated = frozenset(({DISK} if node_class else set()) | ({"pods"} if spec.max_pods else set()))
    return NodeSettings(
        disk=spec.os_disk_size_gb * 10**9,
        eviction=(("memory", "750Mi"),),
        labels=((f"{AKS}/os-sku", "Ubuntu" if spec.image_family.startswith("Ubuntu") else spec.image_family),),
        max_pods=spec.max_pods or _AZURE_OVERLAY_PODS,
        stated=stated,
        guessed=frozenset({"pods", DISK}) - stated,
    )


def _mapped_disk(spec: EC2NodeClassSpec, family: _AmiFamily) -> int:
    mapped = spec.block_device_mappings
    roots = [each for each in mapped if each.root_volume]
    named = [each for each in mapped if each.device_name == family.device] if family.device else mapped[-1:]
    return next((amount(DISK, each.ebs.volume_size) for each in (*roots, *named) if each.ebs.volume_size), 0)


def _amounts(resources: Resources) -> dict[str, int]:
    """Leave out the values that are no quantities."""
    found = {}
    for name, quantity in resources.items():
        with suppress(ValueError):
            found[name] = amount(name, quantity)
    return found
