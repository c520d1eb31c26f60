import pytest

from podplan.autoscaler.observation import NEVER
from podplan.autoscaler.scale_down.evidence import Reason
from podplan.objects import labels
from podplan.objects.node_groups import GPU, GroupOptions
from podplan.objects.times import format_time
from tests.autoscaler.rig import NOW, Rig, budget, group, node, pod, workload

SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict"
SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
IN_MEMORY = {"volumes": [{"name": "scratch", "emptyDir": {"medium": "Memory"}}]}
HOST_PATH = {"volumes": [{"name": "logs", "hostPath": {"path": "/var/log"}}]}
OVERDUE = {"deletionTimestamp": format_time(NOW - 61)}


def rig_with(objects, flags="", version="1.31.5", own=None, nodes=None):
    nodes = nodes or [node("work-1")]
    return Rig([own or group(size=len(nodes))], [*nodes, node("static-1", cpu="64"), *objects], flags, version)


def web(**options):
    return pod("web-1", "work-1", **options)


POD_RULES = {
    "plain": ([web()], "", "1.31", []),
    "mirror": ([web(owner=None, annotations={labels.MIRROR_POD: "x"})], "", "1.31", []),
    "long terminating": ([web(owner=None, meta=OVERDUE)], "", "1.31", []),
    "terminating": ([web(owner=None, meta={"deletionTimestamp": format_time(NOW)})], "", "1.31", ["no-controller"]),
    "controller gone": ([web(), workload("ReplicaSet", "other")], "", "1.31", ["controller-gone"]),
    "gone beats safe": (
        [web(annotations={SAFE: "true"}), workload("ReplicaSet", "b")],
        "",
        "1.31",
        ["controller-gone"],
    ),
    "few replicas": ([web(), workload("ReplicaSet", "web")], "--min-replica-count=2", "1.31", ["too-few-replicas"]),
    "daemon": ([web(owner="DaemonSet", spec=HOST_PATH)], "", "1.31", []),
    "safe": ([web(owner=None, spec=SCRATCH, annotations={SAFE: "true"}), budget("web", 0)], "", "1.31", []),
    "job": ([web(owner="Job", api="batch/v1")], "", "1.31", []),
    "custom": ([web(owner="Rollout", api="example.com/v1")], "", "1.31", ["no-controller"]),
    "expendable": ([web(owner=None, spec={"priority": -11})], "", "1.31", []),
    "system": ([web(namespace="kube-system")], "", "1.32", ["system-pod"]),
    "system, old": ([web(namespace="kube-system")], "", "1.33", []),
    "system, young": ([web(namespace="kube-system", age=60)], "", "1.33", ["system-pod"]),
    "system, budget": ([web(namespace="kube-system"), budget("web", 1, "kube-system")], "", "1.31", []),
    "on completion": ([web(annotations={SAFE: "on-completion"})], "", "1.36", ["not-safe-to-evict"]),
    "on completion, unread": ([web(annotations={SAFE: "on-completion"})], "", "1.35", []),
    "host path": ([web(spec=HOST_PATH)], "", "1.31", ["local-storage"]),
    "memory volume": ([web(spec=IN_MEMORY)], "", "1.27", []),
    "memory volume, old": ([web(spec=IN_MEMORY)], "", "1.26", ["local-storage"]),
    "listed volume": ([web(spec=SCRATCH, annotations={SAFE + "-local-volumes": "a,scratch"})], "", "1.26.3", []),
    "listed, unread": (
        [web(spec=SCRATCH, annotations={SAFE + "-local-volumes": "scratch"})],
        "",
        "1.26.2",
        ["local-storage"],
    ),
    "every reason": (
        [web(owner=None, spec=SCRATCH | {"nodeSelector": {"a": "b"}}, annotations={SAFE: "false"}), budget("web", 0)],
        "",
        "1.31",
        ["budget-spent", "local-storage", "no-controller", "no-destination", "not-safe-to-evict"],
    ),
}


@pytest.mark.parametrize(("objects", "flags", "version", "reasons"), POD_RULES.values(), ids=POD_RULES)
def test_pod_rules(objects, flags, version, reasons):
    assert rig_with(objects, flags, version).reasons("work-1") == reasons
    assert rig_with(objects, flags + " --scale-down-unneeded-time=1s", version).removed(2) == (
        [] if reasons else ["work-1"]
    )


@pytest.mark.parametrize(("version", "removed"), [("1.33.3", []), ("1.33.4", ["work-1"]), ("1.32.6", ["work-1"])])
def test_exactly_at_the_threshold(version, removed):
    assert rig_with([web(cpu="2")], version=version).removed() == removed


@pytest.mark.parametrize(
    ("version", "gpus", "removed"), [("1.31", "1", True), ("1.31", "2", False), ("1.14", "1", False)]
)
def test_only_the_gpu_counts_on_a_gpu_node(version, gpus, removed):
    objects = [web(cpu="4", requests={GPU: gpus}), node("static-2", **{GPU: "4"})]
    assert bool(rig_with(objects, version=version, nodes=[node("work-1", **{GPU: "4"})]).removed()) == removed


@pytest.mark.parametrize(("version", "removed"), [("1.22", []), ("1.23", ["work-1"])])
def test_a_groups_own_options(version, removed):
    own = group(size=1, options=GroupOptions(scale_down_utilization_threshold=0.8, scale_down_unneeded_time=60))
    assert rig_with([web(cpu="3")], version=version, own=own).removed(61) == removed


@pytest.mark.parametrize(("ready", "wait"), [(True, 600), (False, 1200)])
def test_timers(ready, wait):
    rig = rig_with([], nodes=[node("work-1", ready=ready)])
    assert rig.scan().scale_down_due == NOW + wait
    assert (len(rig.scan(wait).removals), len(rig.scan(wait + 1).removals)) == (0, 1)


@pytest.mark.parametrize(("flags", "removed"), [("", 0), ("--scale-down-delay-type-local", 1)])
def test_a_scale_up_pauses_scale_down(flags, removed):
    waiting = pod("big-1", cpu="70")
    flags += " --scale-down-unneeded-time=1s"
    rig = Rig([group(size=1), group("large", cpu=96)], [node("work-1"), waiting], flags)
    assert rig.increases() == [("large", 0, 1)]
    rig.scan(10)
    assert len(rig.scan(20).removals) == removed
    assert removed or len(rig.scan(600).removals) == 1


def test_a_blocked_node_is_looked_at_again_only_after_a_change_and_the_timeout():
    rig = rig_with([web(owner=None)])
    assert rig.scan().scale_down_due == NEVER
    rig.state.remove_pod(rig.state.pods_on("work-1")[0])
    scan = rig.scan(10, revision=1)
    assert (scan.unneeded, scan.scale_down_due) == ([], NOW + 300)
    assert rig.scan(301, revision=1).unneeded == ["work-1"]


@pytest.mark.parametrize(
    ("busy", "flags", "version", "count"),
    [
        (False, "", "1.31", 10),
        (False, "--max-empty-bulk-delete=4", "1.25", 4),
        (True, "", "1.31", 1),
        (True, "--max-drain-parallelism=3", "1.31", 3),
        (True, "--max-drain-parallelism=3", "1.27", 1),
    ],
)
def test_how_many_go_at_once(busy, flags, version, count):
    nodes = [node(f"work-{number}") for number in range(12)]
    pinned = {"nodeSelector": {"lifecycle": "static"}}
    residents = [pod(f"web-{each.name}", each.name, spec=pinned) for each in nodes] if busy else []
    assert len(rig_with(residents, flags, version, nodes=nodes).removed()) == count


def test_each_removal_uses_up_room():
    nodes = [node("work-1"), node("work-2"), node("static-1", cpu="1")]
    residents = [pod(f"web-{n}", f"work-{n}", spec={"nodeSelector": {"lifecycle": "static"}}) for n in (1, 2)]
    rig = Rig([group(size=2)], nodes + residents, "--max-drain-parallelism=2")
    assert rig.removed() == ["work-1"]
    assert list(rig.autoscaler.unremovable["work-2"]) == [Reason.NO_DESTINATION]


def test_the_memory_floor_counts_removals_under_way():
    rig = rig_with([], "--memory-total=32:100", nodes=[node("work-1"), node("work-2")])
    assert len(rig.removed()) == 1


@pytest.mark.parametrize(("version", "removed"), [("1.32.2", []), ("1.32.3", ["work-1"])])
def test_the_drained_node_as_a_spread_domain(version, removed):
    rule = {"maxSkew": 1, "topologyKey": labels.HOSTNAME, "whenUnsatisfiable": "DoNotSchedule"}
    spec = {"topologySpreadConstraints": [rule | {"labelSelector": {"matchLabels": {"app": "web"}}}]}
    assert rig_with([web(spec=spec), pod("web-2", "static-1", spec=spec)], version=version).removed() == removed


def test_a_review_says_why_each_other_node_refuses():
    rig = rig_with([web(spec={"nodeSelector": {"lifecycle": "work"}})])
    rig.autoscaler.review_nodes(rig.seen(), explain=True)
    (stay,) = rig.autoscaler.unremovable["work-1"][Reason.NO_DESTINATION]
    assert {name: [each.plugin for each in found] for name, found in stay.rejections.items()} == {
        "static-1": ["NodeAffinity"]
    }
