"""Volumes that tie a pod down, and claims that get none."""

from podplan.diagnosis.causes.placement import claims, volumes
from podplan.objects.phrases import listed
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import named, quantity
from podplan.report.wording.placement.refusals import refuses

# What is wrong with the claim, and what the user has to supply.
_LACKS = {
    "claim": ("is not among the claims of its namespace", "Create the claim {claim}"),
    "deleted": ("is being deleted", "Let the deletion of {claim} finish, and create it again"),
    "its-volume": ("names the volume {volume}, which is missing or not bound to it", "Restore the volume {volume}"),
    "default-class": ("names no storage class, and there is no default", "Install a default storage class"),
    "class": ("names the storage class {cls}, which is not in the cluster", "Create the storage class {cls}"),
    "volume": ("needs a volume of {size} made by hand, and no free one matches", "Create a matching volume of {size}"),
    "capacity": (
        "needs {size}, which class {cls} cannot supply where the pod may run",
        "Give class {cls} more capacity, or wider allowedTopologies",
    ),
    "provisioner": (
        "is still unbound although class {cls} should provision it",
        "Check the events of {claim}, and the provisioner of class {cls}",
    ),
}


def _filled(text: str, cause: claims.ClaimCannotBind) -> str:
    size = quantity("storage", cause.size)
    return text.format(claim=cause.claim, cls=cause.storage_class, volume=cause.volume, size=size)


@describe_cause.register
def _(cause: claims.ClaimCannotBind) -> str:
    problem = _filled(_LACKS[cause.lack][0], cause)
    futile = "" if cause.lack == "capacity" else " More nodes do not help."
    return f"The claim {cause.claim} of {named(cause.subject)} {problem}.{futile}"


@describe_cause.register
def _(cause: volumes.VolumeZoneHasNoNode) -> str:
    tie = f"The claim {cause.claim} ties {cause.pod} to {listed(cause.places, joiner='or') or 'its zone'}"
    if cause.refusal is None:
        return f"{tie}, and no node there can reach all of its volumes."
    which = "the only node there" if cause.nodes == 1 else f"the closest of the {cause.nodes:,} nodes there"
    return f"{tie}, and {cause.node}, {which}, {refuses(cause.refusal)}."


@describe_cause.register
def _(cause: volumes.VolumePinnedToNode) -> str:
    fate = refuses(cause.refusal) if cause.refusal else "is gone"
    node = cause.node or listed(cause.places)
    return f"The data of {cause.pod} (claim {cause.claim}) is only on {node}, which {fate}. It cannot run elsewhere."


@describe_remedy.register
def _(remedy: volumes.ProvideNodeIn) -> str:
    return f"Provide a working node in {listed(remedy.places, joiner='or')}, or restore the volume in another zone"


@describe_remedy.register
def _(remedy: volumes.WaitForFirstConsumer) -> str:
    return f"For future claims, recreate class {remedy.storage_class} with volumeBindingMode WaitForFirstConsumer"


@describe_remedy.register
def _(remedy: volumes.RestoreOrMigrate) -> str:
    return f"Make {listed(remedy.places)} able to take the pod again, or copy claim {remedy.claim} to another volume"


@remedy_costs.register
def _(remedy: volumes.RestoreOrMigrate) -> list[str]:
    return ["Deleting the claim would free the pod too, but loses its data."]


@describe_remedy.register
def _(remedy: claims.UseClass) -> str:
    return f"Set the storageClassName of {remedy.claim} to {remedy.storage_class}"


@remedy_costs.register
def _(remedy: claims.UseClass) -> list[str]:
    return ["A claim or a StatefulSet that is already in the cluster may have to be recreated to change its class."]


@describe_remedy.register
def _(remedy: claims.MarkDefaultClass) -> str:
    return f"Make {remedy.storage_class} the default storage class"


@remedy_costs.register
def _(remedy: claims.MarkDefaultClass) -> list[str]:
    return ["Every claim that names no class then gets this one."]


@describe_remedy.register
def _(remedy: claims.UseClaim) -> str:
    return f"Mount the existing claim {remedy.claim}, if that is the one that was meant"


@describe_remedy.register
def _(remedy: claims.SupplyStorage) -> str:
    return _filled(_LACKS[remedy.cause.lack][1], remedy.cause)
