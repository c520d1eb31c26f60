"""What a detector may look at."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects.workloads import Workload
from podplan.scheduler.assessment import Assessment, assess
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.world import World

if TYPE_CHECKING:
    from podplan.autoscaler.outlook import Forecaster
    from podplan.simulation.addons.cluster_autoscaler.loop import ScanLoop


@dataclass
class Scene:
    """The end of one run. For `explain` it is the cluster as it stands, and the rehearsal has no steps."""

    rehearsal: Rehearsal
    world: World
    # From a pod's id to the state just before it was placed; None where that is not known.
    state_before: Callable[[int], ClusterState | None]
    # Made by the first detector that needs it.
    forecaster: "Forecaster | None" = None
    # The work left for trying remedies out, counted in pods forked. It keeps a large cluster's diagnosis short.
    allowance: int = 2_000_000

    def afford(self, work: int) -> bool:
        self.allowance -= work
        return self.allowance >= 0

    @property
    def state(self) -> ClusterState:
        return self.world.state

    @property
    def scan_loop(self) -> "ScanLoop | None":
        """cluster-autoscaler as it took part in the run."""
        from podplan.simulation.addons.cluster_autoscaler.loop import ScanLoop

        return self.world.find_actor(ScanLoop)

    def pod(self, pod_id: int) -> LivePod:
        pod = self.state.pods[pod_id]
        assert pod is not None
        return pod

    def workload_of(self, pod: LivePod) -> str:
        return self.world.owners.workload_of(pod)

    def workload(self, ref: str) -> Workload | None:
        """The object as it is at the end of the run, if the input has it."""
        controller = self.world.owners.controllers.get(ref)
        return controller.workload if isinstance(controller, WorkloadController) else None

    def assess(self, pod: LivePod, state: ClusterState | None = None) -> Assessment:
        """`pod` must not be on a node of that state."""
        return assess(pod, self.world.start.setup, state or self.state, preemption=False)
