"""How many pods a Job runs, and how it takes their loss."""

import pytest

from tests.builders import drain, nodes, pod_spec, running, simulate, times, workload

ONCE = pod_spec(restartPolicy="Never")


@pytest.mark.parametrize(
    ("spec", "pods"),
    [
        ({}, 1),
        ({"parallelism": 3}, 3),
        ({"parallelism": 3, "completions": 2}, 2),
        ({"parallelism": 3, "completions": 9}, 3),
        ({"parallelism": 3, "suspend": True}, 0),
    ],
)
def test_the_pods_of_a_new_job(spec, pods):
    result = simulate(nodes(2), manifests=[workload("Job", "batch", pods=ONCE, **spec)])
    assert len(times(result, "Scheduled")) == pods


@pytest.mark.parametrize(
    ("spec", "status", "pods"),
    [
        ({"completions": 5}, {"succeeded": 3}, 2),
        ({}, {"succeeded": 1}, 0),
        ({"completions": 5}, {"conditions": [{"type": "Failed", "status": "True"}]}, 0),
        ({"completions": 5}, {"conditions": [{"type": "Failed", "status": "False"}]}, 3),
    ],
)
def test_a_job_starts_only_what_is_left_to_do(spec, status, pods):
    job = workload("Job", "batch", pods=ONCE, parallelism=3, **spec) | {"status": status}
    assert len(times(simulate([*nodes(2), job]), "Scheduled")) == pods


@pytest.mark.parametrize(
    ("failed", "limit", "replaced_at"), [(0, 6, [10]), (2, 6, [40]), (5, 6, [320]), (6, 6, []), (6, 7, [360])]
)
def test_earlier_failures_lengthen_the_pause_and_count_towards_the_limit(failed, limit, replaced_at):
    job, its_pod = running("Job", "batch", ["n0"], ONCE, backoffLimit=limit)
    result = simulate([*nodes(2), job | {"status": {"failed": failed}}, its_pod], drain("n0"))
    assert (times(result, "Created"), result.verdict) == (replaced_at, "safe" if replaced_at else "risky")


ON_DISRUPTION = {"onPodConditions": [{"type": "DisruptionTarget"}]}


def policy(action, when):
    return {"podFailurePolicy": {"rules": [{"action": action} | when]}}


def on_exit(operator, *values):
    return {"onExitCodes": {"operator": operator, "values": list(values)}}


@pytest.mark.parametrize(
    ("spec", "evict", "replaced"),
    [
        (policy("FailJob", ON_DISRUPTION), True, False),
        (policy("FailJob", ON_DISRUPTION), False, True),
        (policy("Ignore", ON_DISRUPTION) | {"backoffLimit": 0}, True, True),
        (policy("Ignore", ON_DISRUPTION) | {"backoffLimit": 0}, False, False),
        (policy("FailJob", on_exit("NotIn", 0, 75)), True, False),
        (policy("FailJob", on_exit("In", 42)), True, True),
        ({"backoffLimitPerIndex": 0, "completions": 1}, True, False),
        ({"backoffLimitPerIndex": 1, "completions": 1}, True, True),
        (policy("FailIndex", ON_DISRUPTION) | {"backoffLimitPerIndex": 1, "completions": 1}, True, False),
    ],
)
def test_the_policy_and_the_limits_decide_whether_a_lost_pod_is_replaced(spec, evict, replaced):
    result = simulate(
        [*nodes(2), *running("Job", "batch", ["n0"], ONCE, **spec)], drain("n0", disableEviction=not evict)
    )
    assert (len(times(result, "Created")), result.verdict) == ((1, "safe") if replaced else (0, "risky"))


def test_an_index_remembers_its_failures():
    job = running("Job", "batch", ["n0"], ONCE, backoffLimitPerIndex=1, completions=1)
    result = simulate([*nodes(2), *job], drain("n0"), {"uncordon": {"nodes": ["n0"]}}, drain("n1"))
    assert (len(times(result, "Created")), result.verdict) == (1, "risky")


def test_a_replacement_may_have_to_wait_until_the_pod_has_gone():
    job = running("Job", "batch", ["n0"], ONCE, podReplacementPolicy="Failed")
    result = simulate([*nodes(2), *job], drain("n0"))
    assert times(result, "Created") == [times(result, "Gone")[0] + 10]


@pytest.mark.parametrize(("change", "deleted"), [({"parallelism": 1}, 2), ({"suspend": True}, 3)])
def test_pods_that_the_job_deletes_itself_are_no_failures(change, deleted):
    spec = {"parallelism": 3, "backoffLimit": 0}
    job = running("Job", "batch", ["n0", "n0", "n1"], ONCE, **spec)
    result = simulate([*nodes(2), *job], manifests=[workload("Job", "batch", pods=ONCE, **spec | change)])
    assert (len(times(result, "Deleted")), result.verdict) == (deleted, "safe")


@pytest.mark.parametrize(("failed", "pods"), [("", 4), ("2", 3), ("0,2-3", 1)])
def test_an_index_that_has_failed_gets_no_pod(failed, pods):
    spec = {"completionMode": "Indexed", "completions": 4, "parallelism": 4, "backoffLimitPerIndex": 0}
    job = workload("Job", "batch", pods=ONCE, **spec) | {"status": {"failedIndexes": failed}}
    assert len(times(simulate([*nodes(2), job]), "Scheduled")) == pods


@pytest.mark.parametrize(("most", "stopped"), [(1, 1), (2, 0)])
def test_one_failed_index_too_many_ends_the_others(most, stopped):
    spec = {"completionMode": "Indexed", "completions": 3, "parallelism": 3, "backoffLimitPerIndex": 0}
    job, *pods = running("Job", "batch", ["n0", "n1"], ONCE, maxFailedIndexes=most, **spec)
    result = simulate([*nodes(2), job | {"status": {"failedIndexes": "2"}}, *pods], drain("n0"))
    assert (len(times(result, "Deleted")), times(result, "Created"), result.verdict) == (stopped, [], "risky")
