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


@pytest.mark.parametrize(
    ("policy", "replicas", "stops"), [("OrderedReady", 1, True), ("OrderedReady", 2, False), ("Parallel", 1, False)]
)
def test_an_ordered_scale_in_cannot_pass_a_pod_on_a_node_that_is_down(policy, replicas, stops):
    objects = [*nodes(2), *running("StatefulSet", "db", ["n0", "n0", "n1"], podManagementPolicy=policy)]
    objects[1]["status"]["conditions"] = [{"type": "Ready", "status": "Unknown"}]
    result = simulate(objects, {"scale": {"workload": "sts/db", "replicas": replicas}})
    assert ("scale-in of statefulset/db to 1 stops at 3 pods" in result.summary) == stops
    assert (result.verdict == "unsafe") == stops


def test_a_deployment_scales_its_set_back():
    objects = running("Deployment", "web", ["n0", "n1"], pod_spec("3"))
    assert simulate([*nodes(2), *objects], {"scale": {"workload": "rs/web-old", "replicas": 3}}).verdict == "safe"


def sizer(resource="pods", **fields):
    rules = [{"operations": ["CREATE"], "apiGroups": [""], "resources": [resource]}]
    webhooks = [{"name": "sizer.example.com", "rules": rules, **fields}]
    return thing("MutatingWebhookConfiguration", "sizer", "admissionregistration.k8s.io/v1", webhooks=webhooks)


@pytest.mark.parametrize(
    ("hooks", "generation", "changed", "verdict"),
    [
        ([], 1, 2, "unsafe"),
        ([sizer()], 2, 2, "unsafe"),
        ([sizer()], 1, 2, "safe"),
        ([sizer("services")], 1, 2, "unsafe"),
        ([sizer(objectSelector={"matchLabels": {"app": "other"}})], 1, 2, "unsafe"),
        ([sizer()], 1, 1, "unsafe"),
    ],
)
def test_a_resize_is_lost_and_what_a_webhook_set_is_not(hooks, generation, changed, verdict):
    objects = running("Deployment", "web", ["n0", "n1"], pod_spec("2600m"))
    for each in objects[2 : 2 + changed]:
        each["spec"]["containers"] = [container("1400m")]
        each["metadata"] |= {"generation": generation, "creationTimestamp": NOW}
    objects.append(pod("load", "n1", cpu="100m") if changed == 2 else pod("load", "n0"))
    assert simulate([*nodes(2), *objects, *hooks], drain("n0", podSelector="app")).verdict == verdict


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


def broken_web(reason):
    objects = running("Deployment", "web", ["n0", "n1"])
    for each in objects[2:]:
        failing(each, reason)
    return objects


def edit_of_web(**fields):
    return workload("Deployment", "web", 2, pod_spec(containers=[container(**fields)]))


def from_a_snapshot(objects, manifests, flags, tmp_path, capsys):
    files = ["--from", write(tmp_path / "c.json", objects), "-f", write(tmp_path / "m.json", manifests)]
    main(["snapshot", *files, "--complete", "--now", NOW, *flags, "-o", "json"])
    (saved := tmp_path / "saved.json").write_text(capsys.readouterr().out)
    main(["apply", "--from", str(saved), "--runs", "1", "--search", "0", "--fixes", "none", "-o", "json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("reason", "edit", "verdict"),
    [
        ("CrashLoopBackOff", {"env": [{"name": "MODE", "value": "x"}]}, "unknown"),
        ("CrashLoopBackOff", {"args": ["--fixed"]}, "unknown"),
        ("CrashLoopBackOff", {"resources": {"limits": {"memory": "1Gi"}}}, "unknown"),
        ("CrashLoopBackOff", {"imagePullPolicy": "Never"}, "unsafe"),
        ("ImagePullBackOff", {"args": ["--fixed"]}, "unsafe"),
        ("ImagePullBackOff", {"imagePullPolicy": "Never"}, "unknown"),
    ],
)
def test_an_edit_that_may_cure_a_fault_is_unknown_also_in_a_snapshot(reason, edit, verdict, tmp_path, capsys):
    objects, manifest = [*nodes(2), *broken_web(reason)], edit_of_web(**edit)
    result = simulate(objects, manifests=[manifest])
    assert (result.verdict, [each.id for each in result.unknowns]) == (
        verdict,
        ["fault-may-remain"] * (verdict == "unknown"),
    )
    assert from_a_snapshot(objects, [manifest], [], tmp_path, capsys)["verdict"] == verdict


@pytest.mark.parametrize("name", ["api", "fresh"])
@pytest.mark.parametrize(("runs_elsewhere", "verdict"), [(False, "unsafe"), (True, "safe")])
def test_an_image_that_cannot_be_pulled_fails_in_every_workload(name, runs_elsewhere, verdict):
    others = running("Deployment", "api", ["n0", "n1"], image("api:1")) + [pod("proof", "n0")] * runs_elsewhere
    objects = [*nodes(2), *broken_web("ImagePullBackOff"), *others]
    assert simulate(objects, manifests=[workload("Deployment", name, 2)]).verdict == verdict


def test_a_good_and_a_broken_revision_start_side_by_side():
    objects = half_updated("StatefulSet", SMALL, image("app:2"), partition(2), (1, 1, 2))
    objects[0]["spec"]["podManagementPolicy"] = "Parallel"
    failing(objects[-1])
    objects[-1]["spec"]["nodeName"] = "n0"
    result = simulate([*nodes(3), *objects], drain("n0"))
    assert [each.subject for each in result.timeline if each.event == "Ready"] == ["Pod/default/db-0"]
    assert result.verdict == "safe"


def test_a_good_pod_that_returns_from_a_broken_revision_is_a_loss():
    objects = half_updated("StatefulSet", SMALL, image("app:2"), {"type": "OnDelete"}, (1, 1, 2))
    failing(objects[-1])
    assert simulate([*nodes(3), *objects], drain("n1")).verdict == "unsafe"


@pytest.mark.parametrize("flags", [[], ["--anonymize"]])
@pytest.mark.parametrize("kind", ["DaemonSet", "StatefulSet"])
def test_a_snapshot_shows_a_rollback_as_one(kind, flags, tmp_path, capsys):
    manifest = workload(kind, "db", 2 if kind == "StatefulSet" else None, updateStrategy={"type": "RollingUpdate"})
    objects = [*nodes(2), *half_updated(kind, SMALL, HUGE, {"type": "OnDelete"})]
    result = from_a_snapshot(objects, [manifest], flags, tmp_path, capsys)
    assert (result["verdict"], [each["event"] for each in result["timeline"]]) == ("safe", ["Applied"])


@pytest.mark.parametrize(("cpu", "replaced"), [("3", 0), ("900m", 2)])
def test_a_deployment_adopts_the_replica_set_that_it_selects(cpu, replaced):
    _, orphan, *pods = running("Deployment", "web", ["n0", "n1"], pod_spec("3"))
    del orphan["metadata"]["ownerReferences"]
    orphan["metadata"]["labels"] = {"app": "web"}
    result = simulate([*nodes(2), orphan, *pods], manifests=[workload("Deployment", "web", 2, pod_spec(cpu))])
    assert (len(times(result, "Created")), len(times(result, "Gone"))) == (replaced, replaced)
    assert result.verdict in ("safe", "risky")
    assert list(result.outcomes[0].placement) == ["Deployment/default/web"]


@pytest.mark.parametrize(("size", "replaced"), [("0.5Gi", 0), ("1Gi", 1)])
def test_a_set_has_the_template_whichever_way_a_quantity_is_spelt(size, replaced):
    def with_scratch(limit):
        return pod_spec(volumes=[{"name": "scratch", "emptyDir": {"sizeLimit": limit}}])

    _, orphan, *pods = running("Deployment", "web", ["n0"], with_scratch("512Mi"))
    del orphan["metadata"]["ownerReferences"]
    orphan["metadata"]["labels"] = {"app": "web"}
    result = simulate([*nodes(1), orphan, *pods], manifests=[workload("Deployment", "web", 1, with_scratch(size))])
    assert len(times(result, "Created")) == replaced


def orphaned(kind, generation="1"):
    _, first, _, *pods = half_updated(kind, SMALL, SMALL, partition(0))
    for each in (first, *pods):
        del each["metadata"]["ownerReferences"]
    for each in pods:
        each["metadata"]["labels"]["pod-template-generation"] = generation
    return [first, *pods]


@pytest.mark.parametrize(("generation", "created"), [("1", 0), ("2", 2)])
def test_a_new_daemon_set_takes_first_generation_pods_for_current(generation, created):
    manifest = workload("DaemonSet", "db", pods=image("app:2"))
    result = simulate([*nodes(2), *orphaned("DaemonSet", generation)], manifests=[manifest])
    assert len(times(result, "Created")) == created


@pytest.mark.parametrize(
    ("edit", "verdict"), [({}, "unsafe"), ({"args": ["-v"]}, "unknown"), ({"image": "app:2"}, "safe")]
)
def test_adopted_pods_show_that_their_image_crashes(edit, verdict):
    first, *pods = orphaned("DaemonSet", "2")
    for each in pods:
        failing(each)
    manifest = workload("DaemonSet", "db", pods=pod_spec(containers=[container("200m", **edit)]))
    assert simulate([*nodes(2), first, *pods], manifests=[manifest]).verdict == verdict


def test_a_terminating_orphan_keeps_its_name_and_holds_up_the_update():
    objects = orphaned("StatefulSet")
    objects[1]["metadata"]["deletionTimestamp"] = "2025-01-01T01:00:00Z"
    manifest = workload("StatefulSet", "db", 2, image("app:2"), podManagementPolicy="Parallel")
    result = simulate([*nodes(2), *objects], manifests=[manifest])
    assert (result.verdict, times(result, "Created"), times(result, "Deleted")) == ("unsafe", [], [])


def test_a_daemon_set_replaces_its_unready_pods_first_and_at_once():
    objects = running("DaemonSet", "agent", ["n0", "n1", "n2"])
    for each in objects[2:]:
        failing(each)
    result = simulate([*nodes(3), *objects], manifests=[workload("DaemonSet", "agent", pods=image("app:2"))])
    deleted = [(each.node, each.at == 0) for each in result.timeline if each.event == "Deleted"]
    assert deleted == [("n1", True), ("n2", True), ("n0", False)]


def test_a_pod_that_was_pending_already_does_not_make_a_node_loss_worse():
    objects = running("StatefulSet", "db", ["n0", "n1", None], pod_spec("3"))
    assert simulate([*nodes(2), *objects], {"fail": {"nodes": ["n1"]}}).verdict == "risky"


@pytest.mark.parametrize(
    "manifest",
    [
        thing("Service", "fn", "serving.knative.dev/v1", spec={"template": {"spec": pod_spec()}}),
        thing("Ingress", "shop", "extensions/v1beta1"),
    ],
)
def test_a_snapshot_keeps_the_unknowns_of_its_manifests(manifest, tmp_path, capsys):
    web = workload("Deployment", "web", 1)
    expected = [each.id for each in simulate(nodes(2), manifests=[manifest, web]).unknowns]
    result = from_a_snapshot(nodes(2), [manifest, web], [], tmp_path, capsys)
    assert expected
    assert [each["id"] for each in result["unknowns"]] == expected
