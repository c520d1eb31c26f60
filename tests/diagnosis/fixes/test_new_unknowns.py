"""A fix is not verified if it only moves the trouble to where podplan cannot see."""

import pytest

import podplan
from tests.builders import budget, drain, load, nodes, pod_spec, running


@pytest.mark.parametrize(("scheduler", "verified"), [("default-scheduler", True), ("volcano", False)])
def test_a_fix_that_adds_an_unknown_fails(scheduler, verified):
    """The blocked drain schedules nothing. Each fix of the budget hands a new pod to the workload's scheduler."""
    web = running("Deployment", "web", ["n0", "n1"], pod_spec(schedulerName=scheduler))
    result = podplan.simulate(load([*nodes(4), *web, budget("web", minAvailable=2)]), [drain("n0")], runs=3, search=0)
    [finding] = result.findings
    assert (finding.cause, result.unknowns) == ("pdb-never-allows", [])
    assert {(fix.verified, fix.failed, "not modelled" in fix.trial) for fix in finding.fixes} == {
        (verified, not verified, not verified)
    }
