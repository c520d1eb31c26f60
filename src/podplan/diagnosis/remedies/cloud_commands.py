"""The commands that change a node group, in the tool that the group was read from."""

import json
import re
import shlex

from podplan.objects.node_groups import Address, Late, NodeGroup

_SIZE = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
_EKS_EFFECTS = {"NoSchedule": "NO_SCHEDULE", "NoExecute": "NO_EXECUTE"}


def tag_command(group: NodeGroup, tags: dict[str, str]) -> str | None:
    """Return the command that tags the group. A name that the input does not show is a word in capitals."""
    at = group.address
    match at.format:
        case "asg" | "eks":
            return _aws_tags(at.scaling_group or "AUTO_SCALING_GROUP", tags)
        case "aks":
            # This option replaces all of the pool's tags.
            return shlex.join([*_aks_pool(at), "--tags", *key_value_pairs(group.tags | tags)])
        case "vmss":
            lookup = shlex.join(["az", "vmss", "show", *_scale_set(at), "--query", "id", "-o", "tsv"])
            pairs = shlex.join(key_value_pairs(tags))
            return f'az tag update --operation Merge --resource-id "$({lookup})" --tags {pairs}'
        case "clusterapi":
            return shlex.join(["kubectl", "annotate", *_machine_deployment(at), "--overwrite", *key_value_pairs(tags)])
    return None


def size_command(before: NodeGroup, after: NodeGroup) -> str | None:
    at, least, most = after.address, str(after.min_size), str(after.max_size)
    grows = after.desired_size > before.desired_size
    match at.format:
        case "asg":
            name = ["--auto-scaling-group-name", at.scaling_group or "AUTO_SCALING_GROUP"]
            size = ["--min-size", least] if after.min_size != before.min_size else []
            size += ["--max-size", most] if after.max_size != before.max_size else []
            return shlex.join(["aws", "autoscaling", "update-auto-scaling-group", *name, *size])
        case "eks":
            config = f"minSize={least},maxSize={most}" + (f",desiredSize={least}" if grows else "")
            return shlex.join([*_eks_group(at), "--scaling-config", config])
        case "aks":
            counts = ["--min-count", least, "--max-count", most]
            return shlex.join([*_aks_pool(at), "--update-cluster-autoscaler", *counts])
        case "gke":
            return shlex.join([*_gke_pool(at), "--enable-autoscaling", "--min-nodes", least, "--max-nodes", most])
        case "vmss":
            tags = tag_command(after, {"min": least, "max": most})
            scale = ["az", "vmss", "scale", *_scale_set(at), "--new-capacity", least]
        case "clusterapi":
            tags = tag_command(after, {_SIZE + "min-size": least, _SIZE + "max-size": most})
            scale = ["kubectl", "scale", *_machine_deployment(at), f"--replicas={least}"]
        case _:
            return None
    return f"{tags}\n{shlex.join(scale)}" if grows else tags


def label_command(group: NodeGroup, key: str, value: str) -> str | None:
    at, labels = group.address, key_value_pairs(group.real.labels | {key: value})
    match at.format:
        case "eks":
            return shlex.join([*_eks_group(at), "--labels", json.dumps({"addOrUpdateLabels": {key: value}})])
        case "aks":
            own = [each for each in labels if not each.startswith(("kubernetes.azure.com/", "agentpool="))]
            return shlex.join([*_aks_pool(at), "--labels", *own])
    return None


def taint_command(group: NodeGroup, taint: Late) -> str | None:
    if group.address.format != "eks":
        return None
    added = {"key": taint.key, "value": taint.value, "effect": _EKS_EFFECTS[taint.effect]}
    return shlex.join([*_eks_group(group.address), "--taints", json.dumps({"addOrUpdateTaints": [added]})])


def key_value_pairs(values: dict[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in values.items()]


def _aws_tags(name: str, tags: dict[str, str]) -> str:
    shared = {"ResourceId": name, "ResourceType": "auto-scaling-group"}
    each = [shared | {"Key": key, "Value": value} for key, value in tags.items()]
    # The CLI's shorthand gives commas, brackets and quotes a meaning.
    if all(re.fullmatch(r"[\w./:-]+", text) for tag in each for text in tag.values()):
        words = [",".join([*key_value_pairs(tag), "PropagateAtLaunch=false"]) for tag in each]
    else:
        words = [json.dumps([{**tag, "PropagateAtLaunch": False} for tag in each])]
    return shlex.join(["aws", "autoscaling", "create-or-update-tags", "--tags", *words])


def _eks_group(at: Address) -> list[str]:
    names = ["--cluster-name", at.cluster or "CLUSTER", "--nodegroup-name", at.pool]
    return ["aws", "eks", "update-nodegroup-config", *names, *(["--region", at.location] if at.location else [])]


def _aks_pool(at: Address) -> list[str]:
    cluster = ["--resource-group", at.resource_group or "RESOURCE_GROUP", "--cluster-name", at.cluster or "CLUSTER"]
    return ["az", "aks", "nodepool", "update", *cluster, "--name", at.pool]


def _scale_set(at: Address) -> list[str]:
    return ["--resource-group", at.resource_group or "RESOURCE_GROUP", "--name", at.scaling_group or "SCALE_SET"]


def _gke_pool(at: Address) -> list[str]:
    cluster = ["--cluster", at.cluster or "CLUSTER", "--location", at.location or "LOCATION"]
    project = ["--project", at.project] if at.project else []
    return ["gcloud", "container", "node-pools", "update", at.pool, *cluster, *project]


def _machine_deployment(at: Address) -> list[str]:
    return [f"machinedeployment/{at.pool}", "-n", at.namespace or "default"]
