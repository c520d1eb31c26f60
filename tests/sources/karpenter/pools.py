"""NodePools and node classes for these tests, and the catalogue that they give."""

from podplan.objects.karpenter import NodePool
from podplan.sources.karpenter.catalogue import instance_types_for
from tests import builders

GROUPS = {"EC2NodeClass": "karpenter.k8s.aws/v1", "NodeClass": "eks.amazonaws.com/v1"}
GROUPS["AKSNodeClass"] = "karpenter.azure.com/v1beta1"


def need(key, *values, operator="In", **more):
    return {"key": key, "operator": operator, "values": list(values), **more}


def pool(name="general", *requirements, kind="EC2NodeClass", node=None, meta=None, **spec):
    ref = {"group": GROUPS.get(kind, "acme.example/v1").partition("/")[0], "kind": kind, "name": "standard"}
    template = {
        "metadata": meta or {},
        "spec": {"nodeClassRef": ref, "requirements": list(requirements), **(node or {})},
    }
    head = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}}
    return head | {"spec": {"template": template, **spec}}


def node_class(kind="EC2NodeClass", status=None, **spec):
    return {"apiVersion": GROUPS[kind], "kind": kind, "metadata": {"name": "standard"}, "spec": spec, "status": status}


def pool_node(instance_type, capacity, allocatable, zone="eu-west-1a"):
    labels = {"karpenter.sh/nodepool": "general", "node.kubernetes.io/instance-type": instance_type}
    node = builders.node("n1", zone=zone, labels=labels)
    return node | {"status": {"capacity": capacity, "allocatable": allocatable}}


def inventory_of(cluster):
    return cluster._start.facts.inventory


def catalogue(*objects, **options):
    inventory = inventory_of(builders.load(list(objects), **options))
    return instance_types_for(inventory.all(NodePool)[0], inventory)


def by_name(found):
    return {each.name: each for each in found.types}
