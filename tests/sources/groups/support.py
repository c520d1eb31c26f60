"""Samples and builders for the tests of node groups."""

import json
from pathlib import Path

from podplan.objects.meta import ObjectMeta
from podplan.objects.node import Node, NodeSpec, NodeStatus
from podplan.sources.groups.files import read_node_groups

DATA = Path(__file__).parents[2] / "data/groups"
TEMPLATE = "k8s.io/cluster-autoscaler/node-template/"


def read(*files, **more):
    """The groups by name, and the whole reading. A relative path is a sample."""
    reading = read_node_groups([DATA / file for file in files], **more)
    return {group.name: group for group in reading.groups}, reading


def written(folder, content, name="groups"):
    path = folder / name
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1), encoding="utf-8")
    return path


def asg(name="g", tags=None, **fields):
    sizes = {"MinSize": 0, "MaxSize": 3, "DesiredCapacity": 0}
    policy = {"LaunchTemplate": {"Overrides": [{"InstanceType": "m5.large"}]}}
    listed = [{"Key": key, "Value": value} for key, value in (tags or {}).items()]
    return {"AutoScalingGroupName": name, **sizes, "MixedInstancesPolicy": policy, "Tags": listed, **fields}


def live_node(name, labels=None, provider_id="", taints=(), annotations=None):
    return Node(
        metadata=ObjectMeta(name=name, labels=labels or {}, annotations=annotations or {}),
        spec=NodeSpec(provider_id=provider_id, taints=taints),
        status=NodeStatus(
            {"cpu": "4", "memory": "15Gi", "pods": "58"}, {"cpu": "3900m", "memory": "14Gi", "pods": "58"}
        ),
    )


def assumed(reading):
    return "\n".join(assumption.summary for assumption in reading.assumptions)
