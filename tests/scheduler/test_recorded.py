import pytest

import podplan
from testbed.scheduling.comparison import difference
from tests.recorded import cases, load_case

RELEASES = sorted({case["kubernetesVersion"] for case in cases("scheduler").values()})


@pytest.mark.parametrize("release", RELEASES)
def test_every_decision_is_the_real_one(release, tmp_path):
    differences = {}
    for name, case in cases("scheduler").items():
        if case["kubernetesVersion"] == release:
            result = podplan.explain(load_case(case, tmp_path), fixes="none").to_dict()
            explained = {entry["pod"]: entry for entry in result["pods"]}
            differences |= {f"{name} {pod}": difference(real, explained[pod]) for pod, real in case["expected"].items()}
    assert len(differences) > 100
    assert {name: found for name, found in differences.items() if found} == {}
