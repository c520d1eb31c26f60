"""podplan's own figures against the statuses in the input."""

import pytest

from podplan.simulation.kubernetes import expected_pods
from tests import builders as b

WEB = b.running("Deployment", "web", ["n0", "n1", "n2"])


def observed(obj, generation=1, **status):
    return obj | {
        "metadata": obj["metadata"] | {"generation": generation},
        "status": {"observedGeneration": 1} | status,
    }


def budget(generation=1, **status):
    figures = {"currentHealthy": 3, "desiredHealthy": 2, "expectedPods": 3, "disruptionsAllowed": 1}
    return observed(b.budget("web", maxUnavailable=1), generation, **figures | status)


def drained(node, *objects):
    return b.simulate([*b.nodes(4), *WEB, *objects], b.drain(node), runs=2)


def test_a_budget_that_agrees_is_counted():
    result = drained("n0", budget())
    assert (result.verdict, result.self_check.summary) == ("safe", "Checked against the cluster: 1 budget agrees.")


def test_a_difference_is_an_unknown_only_where_the_operation_touches_it():
    stricter = budget(desiredHealthy=3, expectedPods=4, disruptionsAllowed=0)
    assert [each.id for each in drained("n0", stricter).unknowns] == ["status-disagrees"]
    elsewhere = drained("n3", stricter)
    assert (elsewhere.verdict, elsewhere.to_dict()["selfCheck"]["disagreed"]) == (
        "safe",
        [
            {
                "subject": "PodDisruptionBudget/default/web",
                "ours": "3 of 3 pods are healthy, and 2 must be",
                "theirs": "3 of 4 pods are healthy, and 3 must be",
            }
        ],
    )


def test_a_status_of_an_older_generation_is_not_compared():
    result = drained("n0", budget(generation=2, desiredHealthy=3, disruptionsAllowed=0))
    assert (result.verdict, result.self_check.agreed, result.self_check.disagreed) == ("safe", 0, [])


def test_the_status_alone_catches_a_finished_pod_that_the_model_overlooks(monkeypatch):
    finished = b.pod("migrate", "n3", {"app": "web"}, metadata=b.owned_by("Job", "migrate", "batch/v1"))
    finished["status"] = {"phase": "Succeeded"}
    failed = budget(
        disruptionsAllowed=0, conditions=[{"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}]
    )
    result = drained("n0", failed, finished)
    assert (result.verdict, result.self_check.agreed) == ("unsafe", 1)
    monkeypatch.setattr(expected_pods, "finished_under", lambda *_: [])
    assert drained("n0", failed, finished).verdict == "unknown"


@pytest.mark.parametrize(("used", "differs", "verdict"), [("3", 0, "safe"), ("4", 1, "safe"), ("100", 1, "unknown")])
def test_a_quota_matters_when_the_difference_is_large_for_the_room_left(used, differs, verdict):
    quota = b.thing("ResourceQuota", "q", spec={"hard": {"pods": "100"}}) | {"status": {"used": {"pods": used}}}
    result = drained("n0", quota)
    assert (len(result.self_check.disagreed), result.verdict) == (differs, verdict)


@pytest.mark.parametrize(("desired", "differs"), [(4, 0), (5, 1)])
def test_a_daemonset_wants_as_many_nodes(desired, differs):
    result = drained("n0", observed(b.workload("DaemonSet", "agent"), desiredNumberScheduled=desired))
    assert (result.self_check.agreed, len(result.self_check.disagreed)) == (1 - differs, differs)


def test_pods_that_the_cluster_refuses_for_an_unseen_reason_are_not_safe():
    top, *pods = b.running("ReplicaSet", "api", ["n0", "n1"])
    top["spec"]["replicas"] = 3
    top["status"] = {"conditions": [{"type": "ReplicaFailure", "status": "True"}]}
    assert [each.id for each in drained("n0", top, *pods).unknowns] == ["status-disagrees"]


@pytest.mark.parametrize(("reason", "differs"), [("Insufficient cpu", 0), ("Insufficient memory", 1)])
def test_a_pending_pod_has_the_same_message(reason, differs):
    huge = b.pod("huge", cpu="99")
    message = f"0/4 nodes are available: 4 {reason}. preemption: 0/4 nodes are available."
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    huge["status"] = {"phase": "Pending", "conditions": [condition]}
    result = drained("n0", huge)
    assert (result.self_check.agreed, len(result.self_check.disagreed)) == (1 - differs, differs)
