"""Quotas and webhooks that keep pods from being created."""

from shlex import join

from podplan.diagnosis.causes.operations import quotas as q
from podplan.diagnosis.causes.operations import webhooks as w
from podplan.objects.phrases import listed
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_command, remedy_costs
from podplan.report.wording.phrases import counted, named, quantity
from podplan.simulation.kubernetes.quotas import resource_of


def _amount(key: str, value: int) -> str:
    return quantity(resource_of(key), value)


@describe_cause.register
def _(cause: q.QuotaBlocksPods) -> str:
    pods = counted(cause.pods, "surge pod" if cause.surge else "more pod")
    sentences = [
        f"{named(each.quota)} is {_amount(each.key, each.used + each.asked - each.hard)} short of {each.key} "
        f"for {pods}: {_amount(each.key, each.used)} of {_amount(each.key, each.hard)} is in use."
        for each in cause.excesses
    ]
    for quota in dict.fromkeys(quota for quota, _ in cause.unstated):
        keys = listed((key for owner, key in cause.unstated if owner == quota), 4)
        sentences.append(f"{named(quota)} refuses pods unless each container states {keys}.")
    return " ".join(sentences)


@describe_remedy.register
def _(remedy: q.RaiseQuota) -> str:
    raised = (f"{e.key} of {named(e.quota)} to {_amount(e.key, e.used + e.asked)}" for e in remedy.excesses)
    return f"Raise {listed(raised)}"


@describe_remedy.register
def _(remedy: q.SetResources) -> str:
    values = listed((f"{key} to {_amount(key, value)}" for key, value in remedy.values), 4)
    return f"{'Lower' if remedy.lowered else 'Set'} {values}"


@remedy_costs.register
def _(remedy: q.SetResources) -> list[str]:
    return ["podplan cannot see what the containers really use; check these amounts."]


@describe_cause.register
def _(cause: w.WebhookDown) -> str:
    backends = listed(map(named, cause.backends)) or named(cause.service)
    text = f"With no pod of {backends} ready, the webhook {cause.webhook} fails closed."
    text += " No pod that it covers is created."
    return text + " That includes its own, so it never comes back." * cause.blocks_itself


@describe_cause.register
def _(cause: w.WebhookSeesEvictions) -> str:
    return f"The webhook {cause.webhook} may refuse the eviction of {named(cause.pod)}; its answer is not simulated."


@describe_remedy.register
def _(remedy: w.ExemptNamespace) -> str:
    return f"Exempt the namespace {remedy.namespace} from {remedy.webhook}"


@remedy_costs.register
def _(remedy: w.ExemptNamespace) -> list[str]:
    return [f"The webhook no longer sees any pod in {remedy.namespace}."]


@describe_remedy.register
def _(remedy: w.FailOpen) -> str:
    return f"Set the failurePolicy of {remedy.webhook} to Ignore"


@remedy_costs.register
def _(remedy: w.FailOpen) -> list[str]:
    return ["While the webhook is down, pods are created without its checks or changes."]


@describe_remedy.register
def _(remedy: w.TryEviction) -> str:
    return "Ask the cluster itself, with a dry run"


@remedy_command.register
def _(remedy: w.TryEviction) -> str:
    return join(["kubectl", "drain", remedy.node, "--dry-run=server", "--ignore-daemonsets", "--delete-emptydir-data"])
