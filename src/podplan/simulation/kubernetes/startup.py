"""How long a workload's pods take to become ready, going by the timestamps of its live ones."""

from podplan.objects.caveats import Assumption
from podplan.objects.meta import find_condition
from podplan.objects.pod import Pod
from podplan.objects.times import parse_time
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Start

OBSERVED_STARTUP = Assumption("New pods start as fast as their live siblings did.", "--pod-startup")
# A pod that turned ready later than this after its start has probably been unready in between.
_LONGEST = 900.0
_SAMPLE = 15


def observed_startup(workload: str, start: Start) -> float | None:
    """Return the median, in seconds. None if no pod shows it, or an option states it."""
    if start.facts.states_startup:
        return None

    def median() -> float | None:
        pods, controller = start.owners.pods_of(workload, start.state), start.owners.controllers.get(workload)
        # After a rollout only the blueprint has a pod that was read.
        sibling = controller.blueprint.sibling if isinstance(controller, WorkloadController) else None
        found = [pod.found for pod in pods if pod.found] or ([sibling.found] if sibling and sibling.found else [])
        times = [seconds for pod in found[:_SAMPLE] if 0 < (seconds := _time_to_ready(pod)) <= _LONGEST]
        return sorted(times)[(len(times) - 1) // 2] if times else None

    return start.memo.once(("startup", workload), median)


def _time_to_ready(pod: Pod) -> float:
    """0 if the pod does not show it. After a restart, its Ready condition is of the restart."""
    ready = find_condition(pod.status.conditions, "Ready")
    if not (ready and ready.status == "True" and ready.last_transition_time and pod.status.start_time) or pod.failing:
        return 0.0
    return parse_time(ready.last_transition_time) - parse_time(pod.status.start_time)
