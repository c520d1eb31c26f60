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
