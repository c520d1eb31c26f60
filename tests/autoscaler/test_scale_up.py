import pytest

from podplan.autoscaler.observation import NEVER
from podplan.autoscaler.outlook import Idle
from podplan.autoscaler.scale_up.balancing import dissimilarities
from podplan.autoscaler.scale_up.expanders import waste
from podplan.objects import labels
from podplan.objects.node import Taint
from podplan.objects.node_groups import GPU, Told
from tests.autoscaler.rig import NOW, Rig, containers, group, node, pod, pods

FULL_NODE = [node("work-1"), pod("busy-1", "work-1", cpu="4")]
BIG = pod("big-1", cpu="3")


def full_nodes(*names, **options):
    return [each for name in names for each in (node(name, **options), pod(f"busy-{name}", name, cpu="4"))]


@pytest.mark.parametrize(
    ("version", "flags", "ending"),
    [
        ("1.15", "--cores-total=0:5", "(it wouldn't fit if a new node is added): 1 max limit reached"),
        ("1.19", "--cores-total=0:5", "is added): 1 max cluster cpu limit reached"),
        ("1.31", "--memory-total=0:20", "scale-up: 1 max cluster memory limit reached"),
        ("1.31", "--cores-total=0:5 --memory-total=0:20", "scale-up: 1 max cluster cpu, memory limit reached"),
        ("1.35", "--cores-total=0:5", 'scale-up: 1 exceeded quota: "cluster-wide", resources: cpu'),
        ("1.33", "--max-nodes-total=1", "scale-up: max total nodes in cluster reached"),
    ],
)
def test_limit_wording(version, flags, ending):
    assert Rig([group(size=1)], [*FULL_NODE, BIG], flags, version).message().endswith(ending)


def test_the_node_total_sends_no_event_before_1_33():
    assert Rig([group(size=1)], [*FULL_NODE, BIG], "--max-nodes-total=1").message() is None


@pytest.mark.parametrize(
    ("version", "cpu", "reason"),
    [
        ("1.17", "9", "Insufficient cpu"),
        ("1.17", "1", "node(s) had taints that the pod didn't tolerate"),
        ("1.23", "9", "node(s) had taint {a: b}, that the pod didn't tolerate"),
        ("1.35", "9", "node(s) had untolerated taint(s)"),
    ],
)
def test_filters_are_those_of_the_autoscalers_release(version, cpu, reason):
    tainted = group(told=Told(taints=(Taint("a", "b", "NoSchedule"),)))
    rig = Rig([tainted], [*full_nodes("other-1"), pod("web-1", cpu=cpu)], version=version)
    assert rig.message().endswith(f": 1 {reason}")


@pytest.mark.parametrize(
    ("version", "flags", "grows"), [("1.15", "", False), ("1.16", "", True), ("1.31", "--scale-up-from-zero=0", False)]
)
def test_a_cluster_without_a_ready_node(version, flags, grows):
    assert bool(Rig([group()], [BIG], flags, version).increases()) == grows


def test_a_group_with_too_many_unready_nodes_is_skipped():
    nodes = full_nodes(*(f"work-{n}" for n in range(4)), ready=False) + full_nodes(*(f"other-{n}" for n in range(6)))
    assert Rig([group(size=4)], [*nodes, BIG]).message().endswith("1 not ready for scale-up")


@pytest.mark.parametrize(
    ("options", "flags", "version", "wait"),
    [
        ({}, "", "1.31", 2),
        ({"requests": {GPU: "1"}}, "", "1.31", 30),
        ({}, "--new-pod-scale-up-delay=1m", "1.31", 60),
        ({"annotations": {"cluster-autoscaler.kubernetes.io/pod-scale-up-delay": "5m"}}, "", "1.26", 300),
        ({"annotations": {"cluster-autoscaler.kubernetes.io/pod-scale-up-delay": "5m"}}, "", "1.25", 2),
        ({"annotations": {"cluster-autoscaler.kubernetes.io/pod-scale-up-delay": "soon"}}, "", "1.31", 2),
    ],
)
def test_young_pods_wait(options, flags, version, wait):
    rig = Rig([group(gpus=1)], [pod("web-1", age=0, **options)], flags, version)
    assert rig.scan().scale_up_due == NOW + wait
    assert (rig.increases(wait - 1), rig.increases(wait)) == ([], [("work", 0, 1)])


@pytest.mark.parametrize(
    ("waiting", "idle"),
    [
        (pod("web-1", spec={"priority": -11}), Idle.EXPENDABLE),
        (pod("web-1", owner="DaemonSet"), Idle.DAEMON),
        (pod("web-1", status={"nominatedNodeName": "work-1"}), Idle.FITS_NODE),
    ],
)
def test_pods_that_ask_for_nothing(waiting, idle):
    rig = Rig([group(size=1)], [*FULL_NODE, waiting])
    assert (rig.outlook().idle, rig.increases()) == (idle, [])


def test_a_hopeless_pod_needs_no_further_scan():
    assert Rig([group()], [pod("huge-1", cpu="9")]).scan().scale_up_due == NEVER


@pytest.mark.parametrize(("version", "increases"), [("1.35", []), ("1.36", [("work", 2, 3)])])
def test_upcoming_nodes_that_this_process_did_not_ask_for(version, increases):
    assert Rig([group(size=2)], [*FULL_NODE, BIG], version=version).increases() == increases


def test_a_scale_up_that_times_out_backs_off_for_ever_longer():
    rig = Rig([group()], [BIG])
    now, durations = 0, []
    for _ in range(5):
        assert rig.increases(now) == [("work", 0, 1)]
        assert rig.scan(now + 10).scale_up_due == NOW + now + 900
        scan = rig.scan(now + 901)
        assert scan.abandoned == {"work": 1}
        assert scan.refusals[0].message.endswith("1 in backoff after failed scale-up")
        durations.append(scan.failures[0].duration)
        assert rig.scan(now + 902).scale_up_due == scan.failures[0].until
        now += 902 + durations[-1]
    assert durations == [300, 600, 1200, 1800, 1800]


@pytest.mark.parametrize(("version", "winner"), [("1.27", "capped"), ("1.28", "roomy")])
def test_the_estimate_stops_at_the_room_in_the_group(version, winner):
    groups = [group("capped", most=1), group("roomy", most=3)]
    rig = Rig(groups, pods("web", 3, cpu="3"), "--expander=most-pods", version)
    assert rig.increases()[0][0] == winner


@pytest.mark.parametrize("version", ["1.14.8", "1.29", "1.31"])
def test_large_pods_are_packed_first(version):
    waiting = [*pods("small", 3, cpu="900m"), *pods("large", 3, cpu="3")]
    assert Rig([group()], full_nodes("other-1") + waiting, version=version).increases() == [("work", 0, 3)]


def test_a_large_estimate():
    assert Rig([group(most=2000)], pods("web", 900)).increases() == [("work", 0, 300)]


@pytest.mark.parametrize(("version", "wasted"), [("1.32", 1.75), ("1.33", 1.25)])
def test_waste_counts_init_containers_from_1_33(version, wasted):
    init = [containers("3")[0] | {"name": "init"}]
    rig = Rig([group()], [pod("web-1", spec={"initContainers": init})], version=version)
    assert waste(rig.scan().scale_up.chosen, rig.setup) == wasted


def test_a_mixed_group_is_worth_another_scan():
    nodes = full_nodes("work-1", labels={labels.ZONE: "z-a"}) + full_nodes("work-2", labels={labels.ZONE: "z-b"})
    scan = Rig([group(size=2)], [*nodes, pod("web-1", spec={"nodeSelector": {labels.ZONE: "z-b"}})]).scan()
    assert (scan.scale_up, scan.scale_up_due) == (None, NOW)


@pytest.mark.parametrize(
    ("other", "flags", "version", "differs_in"),
    [
        ({}, "", "1.31", None),
        ({"memory": "16200Mi"}, "", "1.31", None),
        ({"memory": "16000Mi"}, "", "1.31", "memory"),
        ({"pods": "109"}, "", "1.31", "pods"),
        ({"example.com/dongle": "1"}, "", "1.31", "example.com/dongle"),
        ({"labels": {"team": "b"}}, "", "1.31", "team"),
        ({"labels": {"topology.ebs.csi.aws.com/zone": "b"}}, "", "1.22", "topology.ebs.csi.aws.com/zone"),
        ({"labels": {"topology.ebs.csi.aws.com/zone": "b"}}, "", "1.23", None),
        ({"labels": {"topology.k8s.aws/zone-id": "b"}}, "", "1.33.3", "topology.k8s.aws/zone-id"),
        ({"labels": {"topology.k8s.aws/zone-id": "b"}}, "", "1.33.4", None),
        ({}, "--balancing-label=team", "1.31", "team"),
    ],
)
def test_similar_groups(other, flags, version, differs_in):
    objects = full_nodes("a-1") + full_nodes("b-1", **other) + pods("web", 4, cpu="3")
    flags += " --balance-similar-node-groups --expander=random"
    rig = Rig([group("a", 1), group("b", 1)], objects, flags, version)
    scale_up = rig.scan().scale_up
    differences = list(dissimilarities(*(option.template for option in scale_up.options), rig.setup))
    assert [each.key for each in differences[:1]] == ([differs_in] if differs_in else [])
    assert scale_up.increases == ([("a", 1, 5)] if differs_in else [("a", 1, 3), ("b", 1, 3)])


def test_balancing_passes_over_a_group_once_it_is_full():
    objects = full_nodes("a-1", "b-1") + pods("web", 5, cpu="3")
    rig = Rig([group("a", 1), group("b", 1, most=2)], objects, "--balance-similar-node-groups")
    assert rig.increases() == [("a", 1, 5), ("b", 1, 2)]
