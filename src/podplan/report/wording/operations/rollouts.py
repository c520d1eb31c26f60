"""Rollouts that wait for themselves, and volumes that are attached to another node."""

from podplan.diagnosis.causes.operations import rollouts as r
from podplan.diagnosis.causes.operations.waiting import ShareNode, UseOwnOrSharedVolume, VolumeAttachedElsewhere
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import counted, named
from podplan.report.wording.rejections import detail, gist
from podplan.scheduler.evidence import AntiAffinityConflict


@describe_cause.register
def _(cause: r.RolloutCannotSurge) -> str:
    old = named(cause.old_pod)
    if cause.rejection is None:
        opening = f"The new pod cannot start: {old} has the ReadWriteOnce claim {cause.claim} attached to {cause.node}."
        return f"{opening} {_old_pods_stay(cause)} It works only when the new pod happens to land on {cause.node}."
    why = f"{gist(cause.rejection)} on {cause.node}: {detail(cause.rejection)}"
    if isinstance(cause.rejection.evidence, AntiAffinityConflict):
        why = f"required anti-affinity with {named('Pod/' + cause.rejection.evidence.other)} on {cause.node}"
    return f"The new pod fits only once an old pod is gone ({why}). {_old_pods_stay(cause)}"


def _old_pods_stay(cause: r.RolloutCannotSurge) -> str:
    written = "25% (the default)" if cause.max_unavailable is None else cause.max_unavailable
    if cause.unavailable:
        return (
            f"No more old pods go, since the {counted(cause.unavailable, 'pod')} that maxUnavailable allows is used up."
        )
    limit = "is 0" if written == 0 else f"{written} of {cause.replicas} rounds down to 0"
    return f"No old pod goes until it is ready, since maxUnavailable {limit}."


@describe_cause.register
def _(cause: VolumeAttachedElsewhere) -> str:
    return (
        f"{named(cause.pod)} is on {cause.node}, but {named(cause.holder)} has the ReadWriteOnce claim {cause.claim} "
        f"attached to {cause.holder_node} (Multi-Attach)."
    )


@describe_remedy.register
def _(remedy: r.ReplaceInPlace) -> str:
    return "Set maxUnavailable to 1 and maxSurge to 0"


@remedy_costs.register
def _(remedy: r.ReplaceInPlace) -> list[str]:
    if remedy.replicas <= 1:
        return ["Each rollout takes the only pod down until the new one is ready."]
    return [f"A rollout runs with {remedy.replicas - 1} of {remedy.replicas} pods."]


@describe_remedy.register
def _(remedy: r.Recreate) -> str:
    return "Use the Recreate strategy"


@remedy_costs.register
def _(remedy: r.Recreate) -> list[str]:
    return ["Each rollout stops all pods before it starts any."]


@describe_remedy.register
def _(remedy: r.CountOwnRevision) -> str:
    return "Add matchLabelKeys [pod-template-hash] to the spread rule"


@describe_remedy.register
def _(remedy: r.AvoidOwnRevision) -> str:
    return "Add matchLabelKeys [pod-template-hash] to the anti-affinity rule"


@remedy_costs.register
def _(remedy: r.AvoidOwnRevision) -> list[str]:
    return [
        "Old and new pods may share a node during a rollout.",
        "Pods that already run with the old rule still repel new ones: replacing those takes maxUnavailable 1.",
    ]


@describe_remedy.register
def _(remedy: ShareNode) -> str:
    return f"Require the same node as the pods of {named(remedy.workload)}"


@remedy_costs.register
def _(remedy: ShareNode) -> list[str]:
    return ["Losing that node takes all of these pods."]


@describe_remedy.register
def _(remedy: UseOwnOrSharedVolume) -> str:
    return f"Give each pod its own claim, or replace {remedy.claim} with a ReadWriteMany one"
