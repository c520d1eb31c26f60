"""What the autoscaler leaves behind, as a clause."""

from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.report.wording.phrases import counted, named
from podplan.report.wording.symptoms import describe_symptom
from podplan.simulation.addons.cluster_autoscaler import concerns


@describe_symptom.register
def _(symptom: concerns.MayGrowTwice) -> str:
    return f"the autoscaler may add a node too many to {named(symptom.subject)} for {named(symptom.workload)}"


@describe_symptom.register
def _(symptom: concerns.NodesKept) -> str:
    whose = "in" if parse_ref(symptom.subject).is_node_group else "for"
    return f"the autoscaler keeps {counted(len(symptom.nodes), 'little-used node')} {whose} {named(symptom.subject)}"


@describe_symptom.register
def _(symptom: concerns.GroupsUneven) -> str:
    sizes = "/".join(str(size) for _, size in symptom.sizes)
    return f"the groups {listed(name for name, _ in symptom.sizes)} end at {sizes} nodes"


@describe_symptom.register
def _(symptom: concerns.ZonesAbsent) -> str:
    return f"{named(symptom.subject)} has no pod in {listed(symptom.absent, joiner='or')}"
