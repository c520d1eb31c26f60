"""Which template a replacement comes from, and whether it works."""

import json

import pytest

from podplan.cli.main import main
from tests.builders import (
    NOW,
    budget,
    container,
    drain,
    nodes,
    owned_by,
    pod,
    pod_spec,
    running,
    simulate,
    thing,
    times,
    workload,
    write,
)

HASH = "controller-revision-hash"
SMALL, HUGE = pod_spec(), pod_spec("6")


def revision(kind, number, spec):
    template = {"$patch": "replace", "metadata": {"labels": {"app": "db"}}, "spec": spec}
    labels = {"app": "db"} | ({HASH: f"db-r{number}"} if kind == "DaemonSet" else {})
    fields = {"metadata": owned_by(kind, "db"), "data": {"spec": {"template": template}}, "revision": number}
    return thing("ControllerRevision", f"db-r{number}", "apps/v1", labels, **fields)


def half_updated(kind, old, new, strategy, revisions=(1, 1)):
    """The workload, its two ControllerRevisions, and a pod of each of `revisions` on n0, n1 and so on."""
    top = workload(kind, "db", None if kind == "DaemonSet" else len(revisions), new, updateStrategy=strategy)
    if kind == "StatefulSet":
        top["status"] = {"currentRevision": "db-r1", "updateRevision": "db-r2"}
    pods = [
        pod(f"db-{n}", f"n{n}", {"app": "db", HASH: f"db-r{r}"}, metadata=owned_by(kind, "db"), **(old, new)[r - 1])
        for n, r in enumerate(revisions)
    ]
    return [top, revision(kind, 1, old), revision(kind, 2, new), *pods]


def partition(at):
    return {"rollingUpdate": {"partition": at}}


def failing(each, reason="CrashLoopBackOff"):
    each["status"]["conditions"][0]["status"] = "False"
    each["status"]["containerStatuses"] = [{"name": "main", "state": {"waiting": {"reason": reason}}}]


def image(name, cpu="100m"):
    return pod_spec(containers=[container(cpu, image=name)])


def held_on_n0():
    return half_updated("StatefulSet", pod_spec(nodeSelector={"kubernetes.io/hostname": "n0"}), SMALL, partition(2))


def with_old_default():
    limits = thing("LimitRange", "defaults", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "6"}}]})
    objects = running("Deployment", "web", ["n0", "n1"], pod_spec(containers=[container(resources={})]))
    for each in objects[2:]:
        each["spec"]["containers"] = [container()]
        mark = "LimitRanger plugin set: cpu, memory request for container main"
        each["metadata"] |= {"uid": each["metadata"]["name"], "annotations": {"kubernetes.io/limit-ranger": mark}}
    return [limits, *objects]


def test_a_pod_below_the_partition_returns_from_the_old_revision():
    assert simulate([*nodes(3), *held_on_n0()], drain("n0")).verdict == "unsafe"
    spared = half_updated("StatefulSet", SMALL, HUGE, partition(2))
    assert simulate([*nodes(3), *spared], drain("n0")).verdict == "safe"


def test_a_held_back_revision_that_the_input_lacks_is_unknown():
    objects = [each for each in held_on_n0() if each["kind"] != "ControllerRevision"]
    result = simulate([*nodes(3), *objects], drain("n0"))
    assert (result.verdict, [each.id for each in result.unknowns]) == ("unknown", ["kind-not-listed"])


@pytest.mark.parametrize("flags", [[], ["--anonymize"]])
@pytest.mark.parametrize("objects", [held_on_n0, with_old_default])
def test_a_snapshot_keeps_revisions_and_old_defaults(objects, flags, tmp_path, capsys):
    foreign = thing("ControllerRevision", "other", "apps/v1", data={"password": "hunter2"})
    cluster, saved = write(tmp_path / "c.json", [*nodes(3), *objects(), foreign]), tmp_path / "saved.json"
    main(["snapshot", "--from", cluster, "--complete", "--now", NOW, *flags, "-o", "json"])
    saved.write_text(text := capsys.readouterr().out)
    assert "hunter2" not in text
    assert not flags or not any(word in text for word in ("db-r1", "container main"))
    first = next(each["metadata"]["name"] for each in json.loads(text)["items"] if each["kind"] == "Node")
    main(["drain", first, "--from", str(saved), "--runs", "1", "--search", "0", "--fixes", "none", "-o", "json"])
    assert json.loads(capsys.readouterr().out)["verdict"] == "unsafe"


@pytest.mark.parametrize("kind", ["DaemonSet", "StatefulSet"])
def test_leaving_on_delete_starts_the_update(kind):
    manifest = workload(
        kind, "db", 2 if kind == "StatefulSet" else None, HUGE, updateStrategy={"type": "RollingUpdate"}
    )
    objects = half_updated(kind, SMALL, HUGE, {"type": "OnDelete"})
    assert simulate([*nodes(2), *objects], manifests=[manifest]).verdict == "unsafe"


@pytest.mark.parametrize("kind", ["DaemonSet", "StatefulSet"])
def test_a_rollback_restarts_no_pod_of_that_revision(kind):
    manifest = workload(kind, "db", 2 if kind == "StatefulSet" else None, updateStrategy={"type": "RollingUpdate"})
    result = simulate([*nodes(2), *half_updated(kind, SMALL, HUGE, {"type": "OnDelete"})], manifests=[manifest])
    assert (result.verdict, times(result, "Created")) == ("safe", [])


@pytest.mark.parametrize(("known", "created"), [(True, 0), (False, 2)])
def test_orphans_are_adopted(known, created):
    top, first, _, *pods = half_updated("StatefulSet", SMALL, SMALL, partition(0))
    for each in (first, *pods):
        del each["metadata"]["ownerReferences"]
    del top["status"]
    result = simulate([*nodes(2), *pods, *[first] * known], manifests=[top])
    assert (result.verdict, len(times(result, "Created")), len(times(result, "Gone"))) == ("safe", created, created)


@pytest.mark.parametrize(("policy", "verdict"), [("OrderedReady", "unsafe"), ("Parallel", "safe")])
def test_an_ordered_scale_in_waits_for_a_crashing_pod(policy, verdict):
    objects = running("StatefulSet", "db", ["n0", "n1", "n1"], podManagementPolicy=policy)
    failing(objects[1])
    assert simulate([*nodes(2), *objects], {"scale": {"workload": "sts/db", "replicas": 2}}).verdict == verdict


def test_a_deployment_scales_its_set_back():
    objects = running("Deployment", "web", ["n0", "n1"], pod_spec("3"))
    assert simulate([*nodes(2), *objects], {"scale": {"workload": "rs/web-old", "replicas": 3}}).verdict == "safe"


@pytest.mark.parametrize(
    ("webhook", "generation", "verdict"), [(False, 1, "unsafe"), (True, 2, "unsafe"), (True, 1, "safe")]
)
def test_a_resize_is_lost_and_what_a_webhook_set_is_not(webhook, generation, verdict):
    objects = running("Deployment", "web", ["n0", "n1"], pod_spec("3"))
    for each in objects[2:]:
        each["spec"]["containers"] = [container("1500m")]
        each["metadata"]["generation"] = generation
    hooks = [thing("MutatingWebhookConfiguration", "sizer", "admissionregistration.k8s.io/v1")] * webhook
    assert simulate([*nodes(2), *objects, *hooks], drain("n0")).verdict == verdict


@pytest.mark.parametrize("reason", ["ImagePullBackOff", "CrashLoopBackOff"])
@pytest.mark.parametrize(("name", "verdict"), [("app:1", "unsafe"), ("app:2", "safe")])
def test_a_fault_survives_an_edit_that_keeps_the_image(reason, name, verdict):
    objects = running("Deployment", "web", ["n0", "n1"])
    for each in objects[2:]:
        failing(each, reason)
    manifest = workload("Deployment", "web", 2, image(name, "200m"))
    assert simulate([*nodes(2), *objects], manifests=[manifest]).verdict == verdict


@pytest.mark.parametrize(("held", "verdict"), [(0, "unsafe"), (2, "safe")])
def test_only_the_broken_revision_comes_back_broken(held, verdict):
    objects = half_updated("StatefulSet", SMALL, image("app:2"), partition(held), (1, 1, 2))
    failing(objects[-1])
    objects[-2]["spec"]["nodeName"] = "n0"
    assert simulate([*nodes(3), *objects, budget("db", minAvailable=1)], drain("n0")).verdict == verdict


def test_a_budget_protects_an_unready_pod_that_started_at_the_time_of_the_dump():
    objects = running("Deployment", "web", ["n0", "n1"])
    for each in objects[2:]:
        failing(each)
        each["status"]["startTime"] = NOW
    assert simulate([*nodes(2), *objects, budget("web", minAvailable=1)], drain("n0")).verdict == "unsafe"
