"""Pods that will not go."""

from shlex import join

from podplan.diagnosis.causes.operations import terminating as t
from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.objects.times import format_duration
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_command, remedy_costs
from podplan.report.wording.phrases import agreeing, named


@describe_cause.register
def _(cause: t.PodStuckTerminating) -> str:
    reasons = [f"{cause.node} is down, so no kubelet confirms that it has stopped"] if cause.node_down else []
    if cause.finalizers:
        reasons.append(
            f"it has the {agreeing(len(cause.finalizers), 'finalizer', 'finalizers')} {listed(cause.finalizers)}"
        )
    late = f", {format_duration(cause.overdue)} past its deadline" if cause.overdue else ""
    why = "; ".join(reasons) or f"the kubelet on {cause.node} has not stopped it"
    return f"{named(cause.pod)} stays Terminating{late}: {why}."


@describe_cause.register
def _(cause: t.PodStranded) -> str:
    why = "it tolerates an unreachable node without a time limit"
    if not cause.tolerates:
        why = "so many nodes are down that the node controller has stopped evicting"
    return f"{named(cause.pod)} stays on the lost node {cause.node} and is not replaced: {why}."


@describe_remedy.register
def _(remedy: t.RepairFinalizer) -> str:
    return f"Repair the controller that should remove {listed(remedy.finalizers)}"


@describe_remedy.register
def _(remedy: t.MarkOutOfService) -> str:
    return f"Once {remedy.node} is known to be off, taint it out-of-service"


@remedy_command.register
def _(remedy: t.MarkOutOfService) -> str:
    return join(["kubectl", "taint", "node", remedy.node, t.OUT_OF_SERVICE])


@describe_remedy.register
def _(remedy: t.DeleteLostNode) -> str:
    return f"Once {remedy.node} is known to be off, delete its Node object"


@remedy_command.register
def _(remedy: t.DeleteLostNode) -> str:
    return join(["kubectl", "delete", "node", remedy.node])


@remedy_costs.register(t.MarkOutOfService)
@remedy_costs.register(t.DeleteLostNode)
def _(remedy: t.MarkOutOfService | t.DeleteLostNode) -> list[str]:
    return [f"If {remedy.node} is only cut off, its pods run twice."]


@describe_remedy.register
def _(remedy: t.SkipWaiting) -> str:
    return f"Drain with --skip-wait-for-delete-timeout={remedy.seconds}"


@remedy_costs.register
def _(remedy: t.SkipWaiting) -> list[str]:
    return ["The drain ends, but the pod is still there."]


@describe_remedy.register
def _(remedy: t.ForceDelete) -> str:
    if isinstance(remedy, t.DropFinalizers):
        return f"Remove the finalizers of {named(remedy.pod)}"
    return f"Force-delete {named(remedy.pod)}"


@remedy_command.register
def _(remedy: t.ForceDelete) -> str:
    _, _, namespace, name = parse_ref(remedy.pod)
    if isinstance(remedy, t.DropFinalizers):
        patch = '{"metadata":{"finalizers":null}}'
        return join(["kubectl", "-n", namespace, "patch", "pod", name, "--type=merge", "-p", patch])
    return join(["kubectl", "-n", namespace, "delete", "pod", name, "--force", "--grace-period=0"])


@remedy_costs.register
def _(remedy: t.ForceDelete) -> list[str]:
    if isinstance(remedy, t.DropFinalizers):
        return ["Whatever the finalizers were to clean up is left behind."]
    return ["If the pod is still running, two copies run at once."]


@describe_remedy.register
def _(remedy: t.LimitToleration) -> str:
    return f"Tolerate node.kubernetes.io/unreachable for {remedy.seconds} seconds only"
