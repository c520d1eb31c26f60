import pytest

from podplan.autoscaler.readiness import member_of
from podplan.autoscaler.templates.arrival import late_for, settled_node
from podplan.autoscaler.templates.template import Ignored, TemplateSource
from podplan.objects import labels
from podplan.objects.node import Taint
from podplan.objects.node_groups import GPU, Told, parse_late
from podplan.objects.settling import settled, unsettled
from tests.autoscaler.rig import Rig, group, node, pod, workload

EBS_ZONE = "topology.ebs.csi.aws.com/zone"
DONGLE = "example.com/dongle"


@pytest.mark.parametrize(
    ("live", "version", "source"),
    [
        (node("work-1"), "1.31", TemplateSource.LIVE_NODE),
        (node("work-1", age=30), "1.31", TemplateSource.DESCRIPTION),
        (node("work-1", age=30), "1.23", TemplateSource.LIVE_NODE),
        (node("work-1", cordoned=True), "1.31", TemplateSource.DESCRIPTION),
        (node("work-1", ready=False), "1.31", TemplateSource.DESCRIPTION),
    ],
    ids=["settled", "fresh", "fresh before 1.24", "cordoned", "unready"],
)
def test_source(live, version, source):
    assert Rig([group(size=1)], [live], version=version).template().source is source


def test_a_young_node_serves_where_there_is_no_description():
    unsized = group(size=1)
    unsized.size = None
    assert Rig([unsized], [node("work-1", age=5)]).template().source is TemplateSource.YOUNG_NODE


def test_memory_outlives_the_last_node_until_it_expires():
    rig = Rig([group(size=1)], [node("work-1")], "--node-info-cache-expire-time=1h")
    rig.scan()
    rig.state.remove_nodes(["work-1"])
    rig.scan(10)
    assert (rig.template(after=10).source, rig.template(after=10).copied_from) == (TemplateSource.MEMORY, "work-1")
    rig.scan(3611)
    assert rig.template(after=3611).source is TemplateSource.DESCRIPTION


@pytest.mark.parametrize(
    ("provider", "version", "key", "value"),
    [
        ("aws", "1.21", labels.OS, None),
        ("aws", "1.21", "beta.kubernetes.io/os", "linux"),
        ("aws", "1.22.0", labels.OS, "linux"),
        ("aws", "1.22.0", "beta.kubernetes.io/os", None),
        ("aws", "1.31", labels.BETA_ZONE, "z-a"),
        ("aws", "1.27.3", EBS_ZONE, None),
        ("aws", "1.27.4", EBS_ZONE, "z-a"),
        ("azure", "1.31", "topology.disk.csi.azure.com/zone", "z-a"),
        ("azure", "1.31", "beta.kubernetes.io/arch", "amd64"),
        ("gce", "1.31", "topology.gke.io/zone", "z-a"),
        ("clusterapi", "1.31", labels.ZONE, None),
    ],
)
def test_built_in_labels(provider, version, key, value):
    assert Rig([group(provider=provider)], version=version).template().node.metadata.labels.get(key) == value


@pytest.mark.parametrize(
    ("version", "heeded_from"), [("1.14.7", "1.14.8"), ("1.15.5", "1.15.6"), ("1.18.0", "1.18.1"), ("1.17.2", None)]
)
def test_resource_tags_by_release(version, heeded_from):
    template = Rig([group(told=Told(resources={DONGLE: "2", "ephemeral-storage": "1Gi"}))], version=version).template()
    assert "ephemeral-storage" in template.node.allocatable
    assert (DONGLE in template.node.allocatable) == (heeded_from is None)
    assert [str(hint.heeded_from) for hint in template.ignored] == ([heeded_from] if heeded_from else [])


@pytest.mark.parametrize(("version", "present"), [("1.23", False), ("1.24.0", True)])
def test_eks_lookup(version, present):
    template = Rig([group(told_by_api=Told({"team": "a"}))], version=version).template()
    assert ("team" in template.node.metadata.labels) == present


@pytest.mark.parametrize(("version", "dongles"), [("1.26.2", None), ("1.26.3", "2")])
def test_resource_tags_add_to_a_live_node_but_never_override(version, dongles):
    tagged = group(size=1, told=Told({"team": "a"}, resources={DONGLE: "2", "cpu": "9"}))
    template = Rig([tagged], [node("work-1")], version=version).template()
    assert (template.node.allocatable.get(DONGLE), template.node.allocatable["cpu"]) == (dongles, "4")
    assert ("label", "team", "a", Ignored.NODE_WINS, None) in template.ignored


def test_gce_takes_reserved_amounts_off():
    template = Rig([group(provider="gce", told=Told(reserved={"cpu": "80m"}))]).template()
    assert (template.node.status.capacity["cpu"], template.node.allocatable["cpu"]) == ("4", "3920m")


@pytest.mark.parametrize(
    ("key", "flags", "version", "kept"),
    [
        ("ignore-taint.cluster-autoscaler.kubernetes.io/a", "", "1.17", True),
        ("ignore-taint.cluster-autoscaler.kubernetes.io/a", "", "1.18", False),
        ("startup-taint.cluster-autoscaler.kubernetes.io/a", "", "1.28", True),
        ("startup-taint.cluster-autoscaler.kubernetes.io/a", "", "1.29", False),
        ("a", "--ignore-taint=a", "1.31", False),
        ("a", "--status-taint=a", "1.31", False),
        (labels.NOT_READY, "", "1.31", False),
    ],
)
def test_taints_left_out(key, flags, version, kept):
    template = Rig([group(told=Told(taints=(Taint(key, "", "NoSchedule"),)))], (), flags, version).template()
    assert bool(template.node.spec.taints) == kept


@pytest.mark.parametrize(
    ("flags", "version", "priority_class", "count"),
    [
        ("", "1.33", "", 0),
        ("--force-ds", "1.31", "", 1),
        ("", "1.32", "system-node-critical", 0),
        ("", "1.33", "system-node-critical", 1),
    ],
)
def test_a_daemon_that_the_live_node_lacks(flags, version, priority_class, count):
    objects = [node("work-1"), workload("DaemonSet", "logs", spec={"priorityClassName": priority_class})]
    assert len(Rig([group(size=1)], objects, flags, version).template().pods) == count


def test_outlook_sets_the_template_beside_the_real_node():
    (outlook,) = Rig([group()], [pod("big-1", requests={"memory": "16Gi"})]).outlook().groups
    assert outlook.verdict.fits
    assert [each.reason for each in outlook.real_rejections] == ["Insufficient memory"]
    assert [(each.key, each.first) for each in outlook.deciding] == [("memory", "16Gi")]


def arriving(own_group, siblings, zone="z-a"):
    setup = Rig([own_group]).setup
    return settled_node(own_group, "new", zone, [member_of(each, setup) for each in siblings], setup)


def test_a_new_node_takes_after_its_siblings_but_not_their_quirks():
    zonal = {labels.ZONE: "z-a", EBS_ZONE: "z-a"}
    first = node("work-1", labels=zonal | {"by-hand": "yes"}, taints=["own", "shared"], cordoned=True, cpu="3")
    new = arriving(group(), [first, node("work-2", labels=zonal, taints=["shared"])], "z-b")
    assert new.metadata.labels == {labels.ZONE: "z-b", EBS_ZONE: "z-b", labels.HOSTNAME: "new", "lifecycle": "work"}
    assert ([taint.key for taint in new.spec.taints], new.spec.unschedulable) == (["shared"], False)
    assert new.allocatable["cpu"] == "3"


def test_a_new_node_gets_the_gpu_that_a_young_sibling_still_lacks():
    assert arriving(group(gpus=1), [node("work-1", age=5)]).allocatable[GPU] == "1"


def test_late_things_settle():
    own = group(gpus=2)
    final = arriving(own, [])
    words = [f"label:{EBS_ZONE}@5s", f"resource:{GPU}@5s", "taint:a=b:NoSchedule@5s", "label:not-on-this-group@5s"]
    late = late_for(own, final, [parse_late(each) for each in words])
    early = unsettled(final, late)
    assert EBS_ZONE not in early.metadata.labels
    assert (GPU in early.allocatable, early.spec.taints) == (False, (Taint("a", "b", "NoSchedule"),))
    assert settled(early, late) == final
