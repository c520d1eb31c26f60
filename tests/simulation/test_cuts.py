"""`--for` stops the clock. What has not happened by then is never taken to go well."""

import pytest

from tests.builders import budget, drain, nodes, pod_spec, running, simulate, thing

WEB = running("Deployment", "web", ["n0", "n1"], pod_spec("3"))


@pytest.mark.parametrize(
    ("objects", "step", "duration"),
    [
        ([*nodes(2), *WEB, budget("web", minAvailable=2)], {"upgrade": {"nodes": ["n0"]}}, "30s"),
        ([*nodes(2), *WEB], {"fail": {"nodes": ["n0"], "deleted": True}}, "70s"),
        ([*nodes(1), *running("Job", "batch", ["n0"])], drain("n0"), "9s"),
    ],
)
def test_an_operation_that_is_cut_off_before_it_goes_wrong_is_unknown(objects, step, duration):
    assert simulate(objects, step).verdict == "unsafe"
    cut = simulate(objects, step, duration=duration)
    assert cut.verdict == "unknown"
    assert "--for" in cut.unknowns[0].remedy


def test_a_refused_pod_counts_at_a_cut():
    objects = [*nodes(5), *WEB, thing("ResourceQuota", "small", spec={"hard": {"pods": "3"}})]
    result = simulate(objects, {"scale": {"workload": "deploy/web", "replicas": 5}}, duration="5s")
    assert (result.verdict, result.findings[0].cause) == ("unsafe", "quota-blocks-pods")


def test_an_upgrade_that_has_ended_by_the_cut_is_judged():
    steps = [{"upgrade": {"nodes": ["n0"]}}, {"at": "199s", "scale": {"workload": "deploy/web", "replicas": 1}}]
    assert simulate([*nodes(2), *WEB], *steps, duration="200s").verdict == "safe"
