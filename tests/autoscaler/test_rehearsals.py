"""The autoscaler on the clock, with the cloud and the controllers."""

import pickle

import pytest

from podplan.autoscaler.process import Autoscaler
from podplan.autoscaler.scale_up.estimator import Estimator
from podplan.autoscaler.setup import autoscaler_setup
from podplan.cluster.choices import Choices
from podplan.objects import labels
from podplan.objects.errors import InputError
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import KINDS
from podplan.objects.node_groups import parse_late
from podplan.objects.storage import CSINode
from podplan.objects.times import format_time
from podplan.scheduler.plugins.pod_topology_spread import PodTopologySpread
from podplan.simulation.addons.cluster_autoscaler.addon import CLUSTER_AUTOSCALER
from podplan.simulation.engine.chance import Sampler, Script
from podplan.simulation.engine.start import Facts, begin
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.nodes import Fail
from podplan.simulation.operations.scaling import RestartAutoscaler, SettleLate, StockOut
from podplan.simulation.operations.upgrade import Upgrade
from podplan.simulation.operations.workloads import Delete, Restart, Scale
from podplan.simulation.rehearsal import Rehearsal, Step, settled
from tests.autoscaler.recorded import cases, start_of
from tests.autoscaler.rig import NOW, RELEASE, budget, group, make, node, pod, workload


def start(groups, objects, flags="", late=()):
    inventory = Inventory(listed=set(KINDS))
    inventory.add_all(objects)
    setup = autoscaler_setup(groups, inventory, RELEASE.version, flags, "1.31.5") if groups else None
    return begin(
        Facts(inventory, RELEASE, NOW, addon_settings={CLUSTER_AUTOSCALER: setup}, late=tuple(map(parse_late, late)))
    )


class Run:
    def __init__(self, begun, *operations, choices=None, **options):
        rehearsal = Rehearsal(begun, tuple(map(Step, operations)), **options)
        self.world = rehearsal.run(choices or Sampler(0, 0))
        self.outcome = rehearsal.outcome(self.world, "")
        self.scaled = self.outcome.scaled
        self.symptoms = {type(each).__name__: each for each in self.outcome.symptoms}

    def events(self, *names):
        return [event for event in self.world.timeline if event.event in names]


def web(*nodes, cpu="3", **spec):
    """A ReplicaSet with a pod on each of these nodes; "" is a waiting one."""
    replicas = [pod(f"web-{number}", on, cpu=cpu, spec=spec) for number, on in enumerate(nodes)]
    return [workload("ReplicaSet", "web", cpu=cpu, replicas=len(nodes), spec=spec), *replicas]


TWO_FULL_NODES = [node("work-1"), node("work-2"), *web("work-1", "work-2")]


def test_a_drain_waits_for_a_new_node_and_removes_none():
    run = Run(start([group(size=2)], [*TWO_FULL_NODES, budget("web", 1)]), Drain(nodes=("work-1", "work-2")))
    assert (run.outcome.drained, run.outcome.pending, run.symptoms) == (True, {}, {})
    assert (run.scaled.scale_ups, run.scaled.removed) == ((("work", 2, 3), ("work", 3, 4)), {})
    assert run.scaled.pods_helped == 2
    assert 60 < run.scaled.longest_wait < 150


def test_an_upgrade_without_surge_counts_on_the_node_that_is_coming():
    run = Run(
        start([group(size=2, most=2)], TWO_FULL_NODES), Upgrade(nodes=("work-1",), max_surge=0, max_unavailable=1)
    )
    assert (run.outcome.pending, run.scaled.scale_ups, len(run.world.state.nodes)) == ({}, (), 2)


def test_a_surge_node_is_not_taken_for_the_one_that_the_autoscaler_asked_for():
    objects = [*TWO_FULL_NODES, pod("extra-1", cpu="3", owner=None), pod("extra-2", cpu="3", owner=None)]
    begun = start([group(size=2)], objects, "--new-pod-scale-up-delay=24h1m")
    run = Run(begun, Upgrade(nodes=("work-1",)), choices=Choices(), until=104)
    assert (run.scaled.scale_ups, len(run.events("NodeAdded"))) == ((("work", 2, 4),), 1)
    (loop,) = run.world.provisioners
    assert loop.autoscaler.view(loop.observe()).statuses["work"].upcoming == 2


def test_at_a_cut_only_pods_that_fit_a_node_on_its_way_are_excused():
    run = Run(start([group(most=2)], web("", "", "")), until=20)
    assert len(run.symptoms["PodsPending"].pod_ids) == 1
    assert "AddedInVain" not in run.symptoms


def test_a_node_that_is_smaller_than_its_template_is_added_in_vain():
    run = Run(start([group()], [pod("big-1", owner=None, requests={"memory": "16Gi"})], "--scale-down-enabled=false"))
    assert run.symptoms["AddedInVain"].nodes == tuple(run.world.state.nodes.row_of)
    assert run.events("NotTriggerScaleUp")[-1].facts["message"].endswith("1 Insufficient memory")


def test_daemons_get_their_room_on_a_new_node():
    run = Run(start([group()], [workload("DaemonSet", "logs", cpu="500m"), *web(*[""] * 8, cpu="960m")]))
    assert run.outcome.pending == {}
    assert sum(run.outcome.placement["DaemonSet/default/logs"].values()) == len(run.world.state.nodes) == 3


def test_a_new_node_gets_a_siblings_volume_limits():
    limits = make("CSINode", "work-1", spec={"drivers": [{"name": "disks", "allocatable": {"count": 25}}]})
    run = Run(start([group(size=1)], [node("work-1"), limits, *web("work-1", "")]))
    assert run.world.state.inventory.get(CSINode, "work-new-1").spec == limits.spec


def test_the_cloud_picks_the_zone():
    begun = start([group(most=1, zones=("z-a", "z-b"))], web("", nodeSelector={labels.ZONE: "z-a"}))
    runs = [Run(begun, choices=Sampler(0, number), scale_down=False) for number in range(10)]
    assert {(run.world.state.nodes.objects[0].zone, bool(run.outcome.pending)) for run in runs} == {
        ("z-a", False),
        ("z-b", True),
    }


def test_a_deleted_instance_is_replaced_by_its_group():
    unmanaged = group(size=2, autoscaled=False)
    run = Run(start([unmanaged], TWO_FULL_NODES), Fail(nodes=("work-1",), deleted=True))
    assert (list(run.world.state.nodes.row_of), run.outcome.pending) == (["work-2", "work-new-1"], {})


def test_no_instance_starts_in_a_zone_that_is_down():
    nodes = [node("work-1", labels={labels.ZONE: "z-a"}), node("work-2", labels={labels.ZONE: "z-b"})]
    begun = start([group(size=2, zones=("z-a", "z-b"))], nodes + web("work-1", "work-2"))
    run = Run(begun, Fail(zone="z-a", deleted=True))
    assert [each.zone for each in run.world.state.nodes.objects] == ["z-b", "z-b"]


def test_a_stock_out_times_out_and_another_group_steps_in():
    begun = start([group("spot"), group("dear", cpu=8)], web(), "--expander=least-waste")
    run = Run(begun, StockOut(group="spot"), Scale(workload="rs/web", replicas=1))
    assert run.scaled.scale_ups == (("spot", 0, 1), ("dear", 0, 1))
    assert 900 < run.events("ScaleUpTimedOut")[0].at < 930
    assert (run.outcome.pending, run.symptoms) == ({}, {})


def test_a_stock_out_without_end_leaves_the_pod_pending():
    run = Run(start([group()], web("")), StockOut(group="work"))
    assert [each.facts["backoff"] for each in run.events("ScaleUpTimedOut")][:4] == [300, 600, 1200, 1800]
    assert (run.outcome.pending, run.outcome.unknowns) == ({"ReplicaSet/default/web": 1}, [])


def test_a_stock_out_comes_to_rest_although_further_requests_keep_putting_off_the_backoff():
    mixed = [*web("", "", "", "", cpu="1900m"), pod("big-1", cpu="3800m", owner=None)]
    run = Run(start([group()], mixed), StockOut(group="work"))
    assert (sum(run.outcome.pending.values()), run.outcome.unknowns) == (5, [])


def test_a_stock_out_that_ends():
    run = Run(start([group()], web("")), StockOut(group="work", duration="5m"))
    assert (run.scaled.scale_ups, run.outcome.pending) == ((("work", 0, 1),), {})
    assert run.scaled.longest_wait > 300


def test_a_late_label_makes_the_group_grow_twice(tmp_path):
    run = Run(start_of(cases()["csi-zone-label-late"], tmp_path, 63))
    first, second = (event.facts for event in run.events("ScaleUp"))
    assert (first["from"], first["to"], first["reason"]) == (2, 3, "pods-pending")
    assert (second["from"], second["to"], second["reason"]) == (3, 4, "node-unsettled")
    assert (second["key"], second["seconds"]) == ("topology.ebs.csi.aws.com/zone", 5)
    assert run.symptoms["AddedInVain"].severity == "warning"


def test_with_slower_scans_a_late_taint_does_so_only_sometimes():
    steps = (SettleLate(what="taint:agent=new:NoSchedule@5s", group="work"), Scale(workload="rs/web", replicas=3))
    begun = start([group(size=2)], TWO_FULL_NODES)
    assert {len(Run(begun, *steps, choices=Sampler(0, number)).scaled.scale_ups) for number in range(12)} == {1, 2}


def test_scale_down_drains_after_its_timer():
    run = Run(start([group(size=2, least=1)], [node("work-1"), node("work-2"), *web("work-1", "work-2", cpu="1")]))
    ((removed, _),) = run.scaled.removed.items()
    (kept,) = run.world.state.nodes.row_of
    assert [(each.event, each.node) for each in run.events("ScaleDown", "Evicted", "NodeRemoved")] == [
        ("ScaleDown", removed),
        ("Evicted", removed),
        ("NodeRemoved", removed),
    ]
    assert 600 < run.events("ScaleDown")[0].at < 620
    assert "group-at-minimum" in run.scaled.unremovable[kept]


def test_a_drain_that_always_fails_is_a_loop():
    second = make("PodDisruptionBudget", "again", spec={"selector": {}, "minAvailable": 1})
    objects = [node("work-1"), node("static-1"), *web("work-1", "static-1", cpu="1"), budget("web", 1), second]
    run = Run(start([group(size=1)], objects))
    assert (run.scaled.removed, run.symptoms["ScalingLoop"].subject, run.outcome.unknowns) == ({}, "Node/work-1", [])
    assert all(taint.effect != "NoSchedule" for taint in run.world.state.nodes["work-1"].spec.taints)


def test_a_young_node_turns_ready():
    run = Run(start([group(size=1)], [node("work-1", ready=False, age=30, taints=[labels.NOT_READY]), *web("")]))
    assert (run.scaled.scale_ups, run.outcome.pending) == ((), {})


def test_a_later_rehearsal_starts_from_the_new_sizes():
    grown = settled(start([group(size=2)], TWO_FULL_NODES), [Scale(workload="rs/web", replicas=3)])
    run = Run(pickle.loads(pickle.dumps(grown)), Scale(workload="rs/web", replicas=4))
    assert run.scaled.scale_ups == (("work", 3, 4),)


def test_what_is_not_modelled_matters_only_once_a_pod_waits():
    begun = start([group(size=2)], TWO_FULL_NODES, "--gpu-total=a:0:1")
    assert Run(begun, Scale(workload="rs/web", replicas=1)).outcome.unknowns == []
    assert len(Run(begun, Scale(workload="rs/web", replicas=3)).outcome.unknowns) == 1


def test_where_karpenter_would_act_is_unknown():
    begun = start([], [node("auto-1", labels={"karpenter.sh/nodepool": "default"}), *web("auto-1")])
    run = Run(begun, Scale(workload="rs/web", replicas=2))
    assert run.symptoms["PodsPending"].doubtful
    assert "Karpenter" in run.outcome.unknowns[0].summary


@pytest.mark.parametrize(
    ("groups", "step", "words"),
    [([], RestartAutoscaler(), "no node groups"), ([group()], StockOut(group="works"), "did you mean work")],
)
def test_steps_that_name_nothing(groups, step, words):
    with pytest.raises(InputError, match=words):
        Run(start(groups, []), step)


def test_a_search_that_always_copies_the_commonest_node_still_gets_to_the_one_that_fits():
    full = [node("work-1"), node("work-2"), node("work-3", labels={"disk": "ssd"}), *web("work-1", "work-2", "work-3")]
    waiting = pod("db", "", cpu="3", spec={"nodeSelector": {"disk": "ssd"}})
    run = Run(start([group(size=3)], [*full, waiting]), choices=Script([]), until=600)
    # One node in three fits, so it is picked for sure after fifteen scans.
    assert [event.at for event in run.events("ScaleUp")][:1] == [pytest.approx(150, abs=11)]


def test_a_pod_that_no_group_can_take_brings_on_no_more_scans(monkeypatch):
    scans, scan = [], Autoscaler.scan
    monkeypatch.setattr(Autoscaler, "scan", lambda *args, **options: scans.append(args) or scan(*args, **options))
    begun = start([group(size=2)], [*TWO_FULL_NODES, pod("giant", cpu="100", owner=None)])
    run = Run(begun, *(Scale(workload="rs/web", replicas=count) for count in (1, 2, 1, 2)))
    assert (len(scans), len(run.events("NotTriggerScaleUp"))) == (1, 1)
    run = Run(begun, *(Scale(workload="rs/web", replicas=count) for count in (1, 3)))
    assert run.scaled.scale_ups == (("work", 2, 3),)


def with_daemons(count):
    """Each node has 2 cpu left beside its daemon, and so has the template, whose node is the last to be rolled."""
    names = [f"work-{number}" for number in range(count)]
    daemons = [pod(f"agent-{number}", name, cpu="2", owner="DaemonSet") for number, name in enumerate(names)]
    fillers = [pod(f"filler-{number}", name, cpu="1500m", owner=None) for number, name in enumerate(names)]
    objects = [*map(node, reversed(names)), workload("DaemonSet", "agent", cpu="2"), *daemons, *fillers]
    return start([group(size=count, most=count + 1)], [*objects, pod("big", cpu="3", owner=None)])


def test_a_daemon_on_a_node_that_is_not_copied_brings_on_no_scan(monkeypatch):
    scans, scan = [], Autoscaler.scan
    monkeypatch.setattr(Autoscaler, "scan", lambda *args, **options: scans.append(args) or scan(*args, **options))
    run = Run(with_daemons(30), Restart(workload="ds/agent"))
    assert len(run.events("Ready")) >= 30 and len(scans) < 10


def test_a_smaller_daemon_on_the_copied_node_makes_room_for_a_pod_that_no_group_could_take():
    assert Run(with_daemons(5), Apply(objects=())).scaled.scale_ups == ()
    run = Run(with_daemons(5), Apply(objects=(workload("DaemonSet", "agent", cpu="500m"),)))
    assert (run.scaled.scale_ups, run.outcome.pending) == ((("work", 5, 6),), {})


def test_an_empty_group_expects_a_daemon_set_that_the_run_has_applied():
    big = workload("Deployment", "web", cpu="3")
    run = Run(
        start([group()], [node("other-1", cpu="1")]), Apply(objects=(workload("DaemonSet", "agent", cpu="2"), big))
    )
    assert run.scaled.scale_ups == ()
    assert run.outcome.pending["Deployment/default/web"] == 1


def test_an_empty_group_does_not_expect_a_daemon_set_that_the_run_has_deleted():
    objects = [node("other-1", cpu="1"), workload("DaemonSet", "agent", cpu="2"), *web("")]
    assert Run(start([group()], objects), Apply(objects=())).scaled.scale_ups == ()
    run = Run(start([group()], objects), Delete(object="daemonset/agent"))
    assert (len(run.scaled.scale_ups), run.outcome.pending) == (1, {})


def test_a_pod_whose_nominated_node_has_gone_to_another_gets_a_new_node():
    waiting = pod("late-0", cpu="3", status={"nominatedNodeName": "work-1"})
    objects = [*TWO_FULL_NODES, workload("ReplicaSet", "late", cpu="3"), waiting]
    run = Run(start([group(size=2)], objects))
    assert (run.outcome.pending, run.scaled.scale_ups) == ({}, (("work", 2, 3),))


def test_a_pod_that_waits_for_its_victim_keeps_its_nominated_node():
    preempted = {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]}
    leaving = {"deletionTimestamp": format_time(NOW + 30)}
    victim = pod("web-0", "work-1", cpu="3", owner=None, meta=leaving, status=preempted)
    waiting = pod("late-0", cpu="3", spec={"priority": 10}, status={"nominatedNodeName": "work-1"})
    objects = [node("work-1"), victim, workload("ReplicaSet", "late", cpu="3"), waiting]
    run = Run(start([group(size=1)], objects), scale_down=False, until=2)
    assert [each.nominated for each in run.world.state.pods_on("")] == ["work-1"]


def spread_over_zones(app, replicas, zones, **more):
    selector = {"matchLabels": {"app": app}}
    rule = {"maxSkew": 1, "topologyKey": labels.ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
    spec = {"topologySpreadConstraints": [rule | more]}
    hosts = (f"{zones[number % len(zones)]}-{number // len(zones) % 12}" for number in range(replicas))
    members = [pod(f"{app}-{number}", on, cpu="1", spec=spec) for number, on in enumerate(hosts)]
    return [workload("ReplicaSet", app, cpu="1", replicas=replicas, spec=spec), *members]


@pytest.mark.parametrize("more", [{}, {"nodeTaintsPolicy": "Honor"}, {"minDomains": 3}], ids=str)
def test_tests_of_templates_that_scans_share_change_no_decision(more, monkeypatch):
    zones = ("a", "b", "c")
    groups = [group(zone, 12, most=40, zones=(zone,)) for zone in zones]
    hosts = [node(f"{zone}-{number}", labels={labels.ZONE: zone}) for zone in zones for number in range(12)]
    objects = [*hosts, *spread_over_zones("web", 108, zones, **more), *spread_over_zones("api", 5, zones)]
    tests, test = [], Estimator.first_rejections
    monkeypatch.setattr(Estimator, "first_rejections", lambda *given: tests.append(given) or test(*given))

    def course():
        tests.clear()
        return Run(start(groups, objects), Fail(zone="a")).world.timeline, len(tests)

    shared, few = course()
    monkeypatch.setattr(PodTopologySpread, "surroundings", lambda *_: None)
    apart, many = course()
    assert shared == apart and any(each.event == "NotTriggerScaleUp" for each in shared)
    assert few < many / 2
