import re

import pytest

from podplan.autoscaler.outlook import Forecaster
from podplan.simulation.addons.cluster_autoscaler.addon import autoscaler_of
from podplan.simulation.engine.chance import Sampler
from podplan.simulation.rehearsal import Rehearsal
from tests.autoscaler.recorded import cases, start_of

RUNS = 3
# With mixed sizes, every scale-up after the first is a matter of chance and of how long the nodes take.
FIRST_SCALE_UP_ONLY = ("packing-large-and-small", "packing-three-sizes")
LOGGED = {
    "no node group config": "unmanaged",
    "marked as no scale down": "opted-out",
    "min size reached": "group-at-minimum",
    "minimal limit exceeded": "cluster-at-minimum",
    "utilization threshold": "above-threshold",
    "can reschedule only": "no-destination",
    "not safe to evict": "not-safe-to-evict",
    "is not replicated": "no-controller",
    "is not available": "controller-gone",
    "kube-system pod present": "system-pod",
    "local storage present": "local-storage",
    "pod disruption budget": "budget-spent",
}


def reasons(message):
    opening, _, listed = message.partition(": ")
    return opening, sorted(re.split(r", (?=\d)", listed))


@pytest.mark.parametrize("name", [name for name, case in cases().items() if "later" not in case])
def test_agrees_with_the_real_autoscaler(name, tmp_path):
    case = cases()[name]
    real, boot, kept = case["expected"], case.get("boot"), 1 if name in FIRST_SCALE_UP_ONLY else None
    start = start_of(case, tmp_path, boot["afterSeconds"] if boot else 600)
    until = 2 * boot["afterSeconds"] if boot else 10 if "--scale-down-enabled=false" in case["flags"] else 120
    rehearsal = Rehearsal(start, (), until=until)
    recorded = [
        (sorted((step["group"], step["from"], step["to"]) for step in each["scaleUps"][:kept]), each["removedNodes"])
        for each in (real, *case["alternatives"])
    ]
    for run in range(RUNS):
        scaled = rehearsal.outcome(rehearsal.run(Sampler(0, run)), "").scaled
        assert (sorted(scaled.scale_ups[:kept]), sorted(scaled.removed)) in recorded
        for node, logged in real["unremovable"].items() if sorted(scaled.removed) == real["removedNodes"] else ():
            assert next(reason for text, reason in LOGGED.items() if text in logged) in scaled.unremovable[node]

    if not real["scaleUps"] and not real["removedNodes"]:
        waiting = start.state.pods_on("")
        forecaster = Forecaster.as_found(autoscaler_of(start.facts), start.state, start.now, waiting, start.setup)
        said = {pod.key: message for pod in waiting if (message := forecaster.outlook(pod).message)}
        assert {pod: reasons(text) for pod, text in said.items()} == {
            pod: reasons(text) for pod, text in real["notTriggerScaleUp"].items()
        }
