"""Turns what the real cluster did into a verdict. It shares no code with podplan, and reads none of its output."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from testbed.api import Json
from testbed.operations.reading import (
    condition,
    failed_indexes,
    is_live,
    is_serving,
    of_kind,
    pods_wanted_by_job,
    ref_of,
    top_owner,
)

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "ReplicaSet", "ReplicationController")


class Harm(NamedTuple):
    verdict: str  # `unsafe` or `risky`
    what: str
    subject: str = ""


@dataclass
class Standing:
    """A workload at one moment, with its pods that are neither terminating nor finished."""

    workload: Json
    pods: list[Json]
    is_new: bool = False

    @property
    def wanted(self) -> int:
        if self.workload["kind"] == "DaemonSet":
            return int(self.workload["status"]["desiredNumberScheduled"])
        return (
            pods_wanted_by_job(self.workload)
            if self.workload["kind"] == "Job"
            else int(self.workload["spec"]["replicas"])
        )

    @property
    def ready(self) -> int:
        return sum(map(is_serving, self.pods))

    @property
    def missing(self) -> tuple[int, int]:
        """How many of its replicas are not ready, and how many of its pods are Pending or not even created."""
        return max(0, self.wanted - self.ready), self.pending + max(0, self.wanted - len(self.pods))

    @property
    def pending(self) -> int:
        return sum("nodeName" not in pod["spec"] for pod in self.pods)

    @property
    def piled(self) -> int:
        """How many pods it has, if all are on one node."""
        return len(self.pods) if not self.pending and len({pod["spec"]["nodeName"] for pod in self.pods}) == 1 else 0


def verdict_of(harms: list[Harm]) -> str:
    return next((each for each in ("unsafe", "risky") if any(harm.verdict == each for harm in harms)), "safe")


def harms_of(case: Json) -> list[Harm]:
    """What is worse after the recorded command than before it, or was so in passing."""
    course = case["course"]
    harms = [] if course["succeeded"] else [Harm("unsafe", "kubectl fails or hangs")]
    if course["restless"]:
        return [*harms, Harm("unsafe", "pods are replaced without end")]
    before, after = _standings(case["objects"], course["after"]), _standings(course["after"], course["after"])
    down = went_down(case)
    for ref, end in after.items():
        found = _harms_to(before.get(ref) or _adopted_by(end, case), end, case, went_down=ref in down)
        harms += [Harm(verdict, what, ref) for verdict, what in found]
    return [*harms, *_emptied_services(case, after), *_harms_to_pods(case)]


def went_down(case: Json) -> set[str]:
    """The workloads that lost their last ready pod at some moment."""
    course = case["course"]
    by_uid = _by_uid(course["after"])
    owner_of = {pod["metadata"]["uid"]: top_owner(pod, by_uid) for pod in of_kind(case["objects"], "Pod")}
    owner_of |= {
        state["uid"]: top_owner(by_uid[state["owner"]], by_uid) for state in course["pods"] if state["owner"] in by_uid
    }
    refs = {uid: ref_of(owner) for uid, owner in owner_of.items() if owner["kind"] != "Pod"}
    serving = {pod["metadata"]["uid"] for pod in of_kind(case["objects"], "Pod") if is_serving(pod)}
    down = set()
    for state in (each for each in course["pods"] if each["uid"] in refs):
        if state["serving"]:
            serving.add(state["uid"])
        elif state["uid"] in serving:
            serving.remove(state["uid"])
            if refs[state["uid"]] not in map(refs.get, serving):
                down.add(refs[state["uid"]])
    return down


def _by_uid(objects: list[Json]) -> dict[str, Json]:
    return {item["metadata"]["uid"]: item for item in objects}


def _standings(objects: list[Json], final: list[Json]) -> dict[str, Standing]:
    """A pod counts for the workload that owns it in the end, so that an adoption loses none."""
    by_uid = _by_uid(objects) | _by_uid(final)
    tops = (item for item in of_kind(objects, *WORKLOADS) if top_owner(item, _by_uid(objects)) is item)
    standings = {ref_of(item): Standing(item, []) for item in tops}
    for pod in filter(is_live, of_kind(objects, "Pod")):
        if standing := standings.get(ref_of(top_owner(pod, by_uid))):
            standing.pods.append(pod)
    return standings


def _adopted_by(end: Standing, case: Json) -> Standing | None:
    """For a new workload, the pods that were there for it already."""
    by_uid = _by_uid(case["objects"]) | _by_uid(case["course"]["after"])
    pods = [pod for pod in of_kind(case["objects"], "Pod") if is_live(pod)]
    mine = [pod for pod in pods if top_owner(by_uid[pod["metadata"]["uid"]], by_uid) is end.workload]
    sized = end.workload | {"spec": end.workload["spec"] | {"replicas": len(mine)}}
    return Standing(sized, mine, is_new=True) if mine else None


def _harms_to(start: Standing | None, end: Standing, case: Json, *, went_down: bool) -> Iterator[tuple[str, str]]:
    kind, verb, after = end.workload["kind"], case["command"][0], case["course"]["after"]
    rolls = start is None or start.is_new or _pace(start.workload) != _pace(end.workload)
    if rolls and not _is_rolled_out(end):
        yield "unsafe", "a rollout never finishes"
    # A DaemonSet's status may go on counting a lost node.
    is_counted = (kind, verb) != ("DaemonSet", "fail")
    # A stuck rollout that is scaled out gains both ready and unready pods, and is no worse off.
    missing = (0, end.missing[1]) if start and end.ready > start.ready else end.missing
    if is_counted and any(
        now > before for now, before in zip(missing, start.missing if start else (0, 0), strict=True)
    ):
        if verb == "fail" and end.ready and _waits_for_lost_pod(end.workload):
            yield "risky", "a pod is tied to the lost node"
        else:
            yield "unsafe", "more pods are missing"
    if kind == "StatefulSet" and start and len(end.pods) - end.wanted > max(0, len(start.pods) - start.wanted):
        yield "unsafe", "a scale-in never finishes"
    if kind == "Job":
        if start and _job_losses(end.workload) > _job_losses(start.workload):
            yield "risky", "a Job or an index fails"
    elif kind == "DaemonSet":
        if went_down and verb != "fail":
            yield "risky", "a DaemonSet has no ready pod"
    else:
        recreates = rolls and end.workload["spec"].get("strategy", {}).get("type") == "Recreate"
        if went_down and end.wanted and not recreates:
            yield ("unsafe", "no replica is ready") if end.wanted > 1 else ("risky", "the only replica is down")
        if start and end.piled > max(2, start.piled) and _has_another_node(end.pods[0], after):
            yield "unsafe", "all replicas are on one node"


def _pace(workload: Json) -> object:
    """What starts a rollout when it changes: the template, and how much of the workload must follow it."""
    return workload["spec"]["template"], _held_back(workload)


def _held_back(workload: Json) -> float:
    """How many of its pods may stay as they are."""
    strategy = workload["spec"].get("updateStrategy", {})
    if workload["spec"].get("paused") or strategy.get("type") == "OnDelete":
        return float("inf")
    return float(strategy.get("rollingUpdate", {}).get("partition", 0))


def _is_rolled_out(end: Standing) -> bool:
    kind, status, held = end.workload["kind"], end.workload["status"], _held_back(end.workload)
    if held >= end.wanted:
        return True
    if kind == "StatefulSet":
        current = (
            pod
            for pod in end.pods
            if pod["metadata"]["labels"]["controller-revision-hash"] == status.get("updateRevision")
        )
        done = {int(pod["metadata"]["name"].rpartition("-")[2]) for pod in current if is_serving(pod)}
        return done.issuperset(range(int(held), end.wanted))
    if kind == "DaemonSet":
        return bool(min(status.get("updatedNumberScheduled", 0), status.get("numberAvailable", 0)) >= end.wanted)
    counts = {status.get(field, 0) for field in ("replicas", "updatedReplicas", "availableReplicas")}
    return kind != "Deployment" or counts == {end.wanted}


def _waits_for_lost_pod(workload: Json) -> bool:
    return bool(workload["kind"] == "StatefulSet" or workload["spec"].get("podReplacementPolicy") == "Failed")


def _job_losses(job: Json) -> int:
    return failed_indexes(job) + ("True" in (condition(job, "Failed"), condition(job, "FailureTarget")))


def _has_another_node(pod: Json, objects: list[Json]) -> bool:
    spec = pod["spec"]
    tolerated = {each.get("key") for each in spec.get("tolerations", []) if "tolerationSeconds" not in each}
    return any(
        node["metadata"]["name"] != spec["nodeName"]
        and spec.get("nodeSelector", {}).items() <= node["metadata"]["labels"].items()
        and all(taint["key"] in tolerated for taint in node["spec"].get("taints", []))
        for node in of_kind(objects, "Node")
    )


def _emptied_services(case: Json, after: dict[str, Standing]) -> Iterator[Harm]:
    """Unless the workloads behind it were scaled to 0."""
    before, end = case["objects"], case["course"]["after"]
    services, by_uid = {ref_of(each): each for each in of_kind(end, "Service")}, _by_uid(before) | _by_uid(end)
    for old in of_kind(before, "Service"):
        owners = {ref_of(top_owner(by_uid[pod["metadata"]["uid"]], by_uid)) for pod in _endpoints(old, before)}
        is_asked_for = all(ref in after and not after[ref].wanted for ref in owners)
        if not is_asked_for and not _endpoints(services[ref_of(old)], end):
            yield Harm("unsafe", "a Service has no endpoints", ref_of(old))


def _endpoints(service: Json, objects: list[Json]) -> list[Json]:
    selector, namespace = service["spec"].get("selector"), service["metadata"]["namespace"]
    pods = (pod for pod in of_kind(objects, "Pod") if pod["metadata"]["namespace"] == namespace and is_serving(pod))
    return [pod for pod in pods if selector and selector.items() <= pod["metadata"].get("labels", {}).items()]


def _harms_to_pods(case: Json) -> Iterator[Harm]:
    verb, *arguments = case["command"]
    before, after = (
        _by_uid(list(filter(is_live, of_kind(each, "Pod")))) for each in (case["objects"], case["course"]["after"])
    )
    for uid, pod in before.items():
        if verb in ("drain", "fail") and uid not in after and "ownerReferences" not in pod["metadata"]:
            yield Harm("risky", "a bare pod is lost", ref_of(pod))
    for uid, pod in after.items():
        if verb == "drain" and uid not in before and pod["spec"].get("nodeName") in arguments:
            yield Harm("risky", "a pod returns to the drained node", ref_of(pod))
