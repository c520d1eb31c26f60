"""How many pods a budget with maxUnavailable or a percentage expects: the scales of its pods' owners, added up.

Upstream: getExpectedScale in pkg/controller/disruption/disruption.go.
"""

from functools import partial
from typing import NamedTuple

from podplan.cluster.finished import finished_under
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects.custom import CustomResource
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.refs import parse_ref
from podplan.objects.scale import custom_scale, lacks_scale
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.controllers.registry import controller_class


class Expected(NamedTuple):
    pods: int
    # Workloads whose pods have an owner without a scale, and owners whose scale the input does not show.
    unscalable: list[str]
    guessed: list[str]


def expected_pods(budget: PodDisruptionBudget, pods: list[LivePod], state: ClusterState, owners: Owners) -> Expected:
    known: dict[str, int] = {}
    unscalable, unread = [], []
    by_owner = {pod.template.owner.ref: pod for pod in pods}
    scaled_by = {_scaled_by(owner, owners): pod for owner, pod in by_owner.items() if owner}
    for owner, pod in scaled_by.items():
        controller = owners.controllers.get(owner)
        if controller and controller.scalable:
            known[owner] = controller.replicas
        elif parse_ref(owner).is_node or not controller_class(owner).has_scale or lacks_scale(owner, state.inventory):
            unscalable.append(owners.workload_of(pod))
        elif (replicas := _custom_scale(owner, state)) is not None:
            known[owner] = replicas
        else:
            unread.append(owner)
    unscalable += (owners.parents.get(job, job) for job in _finished_jobs(budget, state))
    unscalable, total = list(dict.fromkeys(unscalable)), sum(known.values())
    if not unread:
        return Expected(total, unscalable, [])
    if (rest := _rest_by_status(budget, known, state)) > 0:
        return Expected(total + rest, unscalable, [])
    family = (owners.controllers.get(ref) for owner in unread for ref in owners.family(owner))
    return Expected(total + sum(each.replicas for each in family if each), unscalable, unread)


def _scaled_by(owner: str, owners: Owners) -> str:
    """Only a Deployment answers for its ReplicaSets. Those of any other owner, a Rollout too, count themselves."""
    parent = owners.parents.get(owner)
    return parent if parent and controller_class(parent).scale_covers_its_sets else owner


def _custom_scale(owner: str, state: ClusterState) -> int | None:
    return state.store.memo(CustomResource).once(("scale", owner), partial(custom_scale, owner, state.inventory))


def _rest_by_status(budget: PodDisruptionBudget, known: dict[str, int], state: ClusterState) -> int:
    """Return what the real controller expected of the owners other than the `known` ones, when the cluster was read."""
    if budget.status is None:
        return 0
    found = ((state.inventory.find(ref), replicas) for ref, replicas in known.items())
    return budget.status.expected_pods - sum(obj.replicas if isinstance(obj, Workload) else now for obj, now in found)


def _finished_jobs(budget: PodDisruptionBudget, state: ClusterState) -> list[str]:
    """A pod that has finished holds no room, but a budget selects it until it is deleted."""
    owners = (pod.owner for pod in finished_under(budget, state) if pod.owner)
    return [owner for owner in owners if controller_class(owner).runs_to_completion]
