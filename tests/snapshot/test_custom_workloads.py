"""Snapshots of Rollouts, CronJobs, hooks and other owners give the same answers, and hold no private name."""

import pytest

from tests.builders import NOW, budget, nodes, workload
from tests.simulation.test_argo_rollouts import NEW, ROUTED, borrowing, canary, healthy, revision, rollout
from tests.simulation.test_cron_jobs import cron_job
from tests.simulation.test_helm_hooks import job
from tests.simulation.test_owner_scale import CLUSTERS
from tests.snapshot.answers import assert_same_answers, write_list

EFFORT = ["--runs=2", "--search=0"]
STEPS = canary({"setWeight": 50}, {"analysis": {"templates": [{"templateName": "ledger"}]}}, {"pause": {}}, **ROUTED)
PAUSED = {"stableRS": "old", "currentPodHash": "fresh", "currentStepIndex": 2, "pauseConditions": [{"reason": "x"}]}


def inputs(folder, cluster, manifests=()):
    words = [
        "--from",
        write_list(folder / "cluster.json", cluster),
        "--complete",
        "--kube-version",
        "1.34.3",
        "--now",
        NOW,
    ]
    return [*words, "-f", write_list(folder / "manifests.json", manifests)] if manifests else words


def assert_private(folder):
    hidden = (folder / "hidden.json").read_text().lower().replace("webhook", "")
    assert [word for word in ("web", "ledger", "acme", "members", "report", "migrate", "fresh") if word in hidden] == []


@pytest.mark.parametrize("cluster", [cluster for cluster, _ in CLUSTERS])
def test_the_scale_of_a_custom_owner_stays(cluster, tmp_path):
    assert_same_answers(["drain", "n0", *EFFORT], inputs(tmp_path, cluster), tmp_path)
    assert_private(tmp_path)


def test_a_paused_rollout_stays(tmp_path):
    sets = [*revision("old", ["n0", "n1"]), *revision("fresh", ["n0"])]
    cluster = [*nodes(2), rollout(2, STEPS, status=PAUSED), *sets, budget("web", maxUnavailable=1)]
    assert_same_answers(["drain", "n0", *EFFORT], inputs(tmp_path, cluster), tmp_path)
    assert_private(tmp_path)


@pytest.mark.parametrize(
    ("found", "manifests"),
    [
        (healthy(["n0", "n1"], STEPS), [rollout(2, STEPS, NEW)]),
        ([], [borrowing(2), workload("Deployment", "web", 0)]),
        ([cron_job()], [cron_job("200m")]),
        ([cron_job()], [cron_job()]),
        ([], [workload("Deployment", "web", 1), job("migrate", "pre-install"), job("report", "test")]),
    ],
)
def test_an_apply_stays(found, manifests, tmp_path):
    assert_same_answers(["apply", *EFFORT], inputs(tmp_path, [*nodes(2), *found], manifests), tmp_path)
    assert_private(tmp_path)
