"""The scale subresource of a custom resource, through which a budget learns how many pods to expect."""

from typing import Any

from podplan.objects.custom import CustomResource
from podplan.objects.inventory import Inventory
from podplan.objects.refs import parse_ref
from podplan.objects.values import dig

USUAL_PATH = ".spec.replicas"


def scale_path_in(definition: dict[str, Any]) -> dict[str, str]:
    """Read a CustomResourceDefinition's entry for `Inventory.scale_paths`. One that is cut down gives none."""
    spec = definition.get("spec")
    kind, group, versions = dig(spec, "names", "kind"), dig(spec, "group"), dig(spec, "versions")
    if not (kind and group and (versions or dig(spec, "version"))):
        return {}
    # In apiextensions.k8s.io/v1beta1 the subresources could be given for all versions at once.
    holders = [spec, *(versions if isinstance(versions, list) else ())]
    paths = (dig(each, "subresources", "scale", "specReplicasPath") for each in holders)
    return {f"{kind}.{group}": next((path for path in paths if isinstance(path, str)), "")}


def lacks_scale(ref: str, inventory: Inventory) -> bool:
    """Whether the input shows that this resource's kind has no scale subresource."""
    return inventory.scale_paths.get(parse_ref(ref).qualified_kind) == ""


def custom_scale(ref: str, inventory: Inventory) -> int | None:
    """Return the replicas that a custom resource asks for, if the input has them."""
    if ref in inventory.scales:
        return inventory.scales[ref]
    resource, path = inventory.find(ref), inventory.scale_paths.get(parse_ref(ref).qualified_kind, USUAL_PATH)
    if isinstance(resource, CustomResource) and path == USUAL_PATH:
        replicas = resource.replicas
    else:
        replicas = dig(resource and resource.origin and resource.origin.document(), *path.split(".")[1:])
    return replicas if type(replicas) is int and replicas >= 0 else None
