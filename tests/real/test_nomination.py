"""Whether a pod keeps a nominated node on which it can no longer get room. While it does, no autoscaler helps it."""

import pytest

from podplan.simulation.rehearsal import Rehearsal
from testbed import components, store
from testbed.manifests import manifest, node, pod_spec
from testbed.releases import TESTED
from tests.builders import load

pytestmark = pytest.mark.real


def cluster(policy):
    spec = pod_spec("1", "1Gi")
    waiting = spec | {"priorityClassName": "plain", "preemptionPolicy": policy}
    return [
        manifest("scheduling.k8s.io/v1", "PriorityClass", "plain", value=0, preemptionPolicy=policy),
        node("a", "1", "4Gi"),
        manifest("v1", "Pod", "holder", "default", spec=spec | {"nodeName": "a"}),
        manifest("v1", "Pod", "waiting", "default", spec=waiting, status={"nominatedNodeName": "a"}),
    ]


def real_nomination(plane, objects):
    try:
        store.load(plane.api, objects)
        with components.scheduler(plane) as scheduler:
            # One update carries both the refusal and the nomination.
            scheduler.wait_until(lambda: plane.api.get(objects[-1])["status"].get("conditions"), "a refusal")
        return plane.api.get(objects[-1])["status"].get("nominatedNodeName", "")
    finally:
        store.wipe(plane)


@pytest.mark.parametrize("tested", TESTED, ids=lambda each: each.version)
@pytest.mark.parametrize("policy", ["PreemptLowerPriority", "Never"])
def test_a_nomination_is_cleared_when_the_real_scheduler_clears_it(plane_of, tested, policy):
    objects = cluster(policy)
    world = Rehearsal(load(objects, kube_version=tested.version)._start, ()).replay("s0")
    (waiting,) = world.state.pods_on("")
    assert waiting.nominated == real_nomination(plane_of(tested), objects)
