"""Helm's hooks in a rendered chart."""

import pytest

import podplan
from tests.builders import apart, load, nodes, pod, pod_spec, running, workload


def hook(manifest, events, weight=0):
    manifest["metadata"]["annotations"] = {"helm.sh/hook": events, "helm.sh/hook-weight": str(weight)}
    return manifest


def job(name, events, cpu="100m", weight=0, **spec):
    return hook(
        workload("Job", name, pods=pod_spec(cpu, restartPolicy="Never", **spec), backoffLimit=0), events, weight
    )


def apply(cluster, *manifests):
    return podplan.simulate(load(cluster, list(manifests)), runs=3, search=0, fixes="none")


def created(result):
    return [each.subject.rpartition("/")[2].split("-")[0] for each in result.timeline if each.event == "Created"]


@pytest.mark.parametrize("events", ["test", "Test-Success", "pre-delete, post-rollback", "pre-install,crd-install"])
def test_a_hook_of_neither_an_install_nor_an_upgrade_is_not_applied(events):
    cluster = load(nodes(1), [workload("Deployment", "web", 1), hook(pod("probe", cpu="99"), events)])
    result = podplan.simulate(cluster, runs=1, fixes="none")
    assert (result.verdict, created(result)) == ("safe", ["web"])
    assert cluster.notes == ["probe is not applied: Helm does not run this hook on install or upgrade."]


def test_hooks_run_one_at_a_time_around_the_release():
    """The node has room for only one of the pre hooks, or for the Deployment."""
    hooks = [job("post", "post-install"), job("second", "pre-install", "3", 5), job("first", "pre-install", "3", -1)]
    result = apply(nodes(1), workload("Deployment", "web", 1, pod_spec("3")), *hooks)
    assert (result.verdict, created(result)) == ("safe", ["first", "second", "web", "post"])


def test_a_hook_that_cannot_be_placed_holds_the_upgrade_back():
    cluster = [*nodes(1), *running("Deployment", "web", ["n0"])]
    blocked = job("migrate", "pre-upgrade", affinity=apart("web"))
    result = apply(cluster, workload("Deployment", "web", 1, pod_spec("200m")), blocked)
    assert (result.verdict, created(result)) == ("unsafe", ["migrate"])


@pytest.mark.parametrize("cpu", ["100m", "200m"])
def test_a_hook_job_that_exists_is_made_anew(cpu):
    done = job("migrate", "pre-install,pre-upgrade") | {"status": {"succeeded": 1}}
    result = apply([*nodes(1), done], job("migrate", "pre-install,pre-upgrade", cpu))
    assert (result.verdict, result.unknowns, created(result)) == ("safe", [], ["migrate"])


def test_hooks_leave_nothing_for_a_drain_to_trip_over():
    manifests = [hook(pod("notify"), "post-upgrade"), job("migrate", "pre-upgrade")]
    assert podplan.check(load(nodes(2), manifests), fixes="none").findings == []
