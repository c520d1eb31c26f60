"""A workload kind that is only an entry in the two tables gets the same trials as a built-in one."""

from podplan.objects.kinds import KINDS, Kind
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.registry import CONTROLLERS
from podplan.simulation.controllers.stateful_set import StatefulSetController
from tests.builders import nodes, owned_by, pod, thing, workload
from tests.checking.cases import check

VERSION = "toys.example.com/v1"


class Herd(Workload):
    group = "toys.example.com"


def test_it_is_rolled_out_and_scaled_in(monkeypatch):
    monkeypatch.setitem(KINDS, Herd.kind_key, Kind(Herd, "herds", (VERSION,)))
    monkeypatch.setitem(CONTROLLERS, Herd.kind_key, StatefulSetController)
    herd = workload("Herd", "web", 3) | {"apiVersion": VERSION}
    pods = [pod(f"web-{n}", f"n{n}", {"app": "web"}, metadata=owned_by("Herd", "web", VERSION)) for n in range(3)]
    spec = {"scaleTargetRef": {"apiVersion": VERSION, "kind": "Herd", "name": "web"}, "maxReplicas": 5}
    hpa = thing("HorizontalPodAutoscaler", "web", "autoscaling/v1", spec=spec)
    [row] = check([*nodes(3), herd, *pods, hpa], runs=1).workloads
    assert (row.trials["rollout"], row.trials["scale-in"]) == ("ok", "ok")
