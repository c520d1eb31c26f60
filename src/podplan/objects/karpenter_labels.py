"""The labels that Karpenter's providers give a node. Under a provider's own domain, a NodePool may use no others."""

from podplan.objects.karpenter import AKSNodeClass, EC2NodeClass, NodeClass

ZONE_ID = "topology.k8s.aws/zone-id"
WINDOWS_BUILD = "node.kubernetes.io/windows-build"
COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
AKS = "kubernetes.azure.com"
AKS_CLUSTER = f"{AKS}/cluster"

_EC2_FACTS = """
    category family generation size cpu cpu-manufacturer cpu-sustained-clock-speed-mhz memory hypervisor local-nvme
    ebs-bandwidth network-bandwidth encryption-in-transit-supported capability-flex tenancy
    gpu-name gpu-manufacturer gpu-count gpu-memory accelerator-name accelerator-manufacturer accelerator-count
"""
_SKU_FACTS = """
    name family series version cpu memory gpu-name gpu-manufacturer gpu-count networking-accelerated
    storage-premium-capable storage-ephemeralos-maxsize storage-ultra-ssd
"""
_AKS_FACTS = "sku-cpu sku-memory mode priority scalesetpriority os-sku"

# Their values are the cloud's own words, and name nothing of the user's.
PUBLIC_FACTS = frozenset(
    {f"{group}/instance-{name}" for group in (EC2NodeClass.group, NodeClass.group) for name in _EC2_FACTS.split()}
    | {f"{AKSNodeClass.group}/sku-{name}" for name in _SKU_FACTS.split()}
    | {f"{AKS}/{name}" for name in _AKS_FACTS.split()}
    | {f"{EC2NodeClass.group}/nitro-sandbox", f"{AKSNodeClass.group}/placement-scope", COMPUTE_TYPE}
)
PROVIDER_LABELS = PUBLIC_FACTS.union(
    (f"{kind.group}/{kind.__name__.lower()}" for kind in (EC2NodeClass, NodeClass, AKSNodeClass)),
    (f"{EC2NodeClass.group}/capacity-reservation-{name}" for name in ("id", "type", "interruptible")),
    (f"{EC2NodeClass.group}/placement-group-{name}" for name in ("id", "partition")),
    (ZONE_ID, AKS_CLUSTER),
)
