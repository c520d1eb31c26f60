"""An operator would undo an edit to its workload, so the advice names its custom resource instead."""

import pytest

from tests.builders import drain, nodes, owned_by, pod_spec, running
from tests.diagnosis.operations.rehearsing import finding, rehearse, restart

MISSPELT = pod_spec() | {"nodeSelector": {"kubernetes.io/hostname": "n0x"}}


@pytest.mark.parametrize(
    ("cause", "pods", "step", "advice"),
    [
        ("no-node-matches", MISSPELT, restart("statefulset/db"), "Select nodes by kubernetes.io/hostname=n0"),
        ("disruption-takes-all-replicas", None, drain("n0"), "Give statefulset/db 2 replicas and a budget"),
    ],
)
def test_a_managed_workload_gets_advice_and_no_patch(cause, pods, step, advice):
    objects = running("StatefulSet", "db", ["n0"], pods)

    def fixes():
        return finding(rehearse([*nodes(2), *objects], step), cause).fixes

    assert any(fix.verified and fix.summary.startswith(advice) for fix in fixes())

    objects[0]["metadata"] |= owned_by("Database", "main", "example.test/v1")
    managed = fixes()
    assert any(fix.summary.startswith(advice) for fix in managed)
    for fix in managed:
        assert "through database/main" in fix.summary
        assert (fix.verified, fix.patch, fix.command) == (False, None, None)
