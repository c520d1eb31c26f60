"""Drains, rollouts, scales and node losses on the real controllers, compared with podplan's rehearsal."""

import pytest

from testbed.cases import save_case
from testbed.operations.comparison import RUNS, disagreements
from testbed.operations.end_state import end_state
from testbed.operations.generator import ROTA, generate
from testbed.operations.runner import perform
from testbed.operations.series import record
from testbed.releases import NEWEST, WITH_POLICY_FILES, Release

pytestmark = pytest.mark.real

# By index into the rota: every kind of operation once, and drains with budgets and zonal disks.
SERIES = [
    *(generate(NEWEST, seed=0, index=index) for index in (0, 1, 2, 3, 5, 6, 7)),
    *(generate(WITH_POLICY_FILES, seed=0, index=index) for index in (4, 8, 9)),
]


@pytest.mark.parametrize("generated", SERIES, ids=lambda case: case["name"])
def test_the_real_end_state_is_among_the_outcomes(plane_of, generated, tmp_path):
    release = Release(generated["kubernetesVersion"].removeprefix("v"))
    case = record(plane_of(release), generated)

    # The real run is one draw too, and now and then it draws an outcome that few runs have.
    lines = disagreements(case) and disagreements(case, runs=10 * RUNS)
    assert not lines, f"{save_case(tmp_path, case)}: {lines[0]}"


def test_a_dump_comes_back_to_life_with_its_pods_in_place(plane_of):
    plane = plane_of(NEWEST)
    case = generate(NEWEST, seed=0, index=ROTA.index("statefulset")) | {"command": ["apply"]}
    dump = perform(plane, case).before
    scale = ["scale", "deployment/web", "--replicas", "0"]

    operation = perform(plane, case | {"objects": dump, "command": scale})

    def pod_names(objects):
        return sorted(item["metadata"]["name"] for item in objects if item["kind"] == "Pod")

    assert pod_names(operation.before) == pod_names(dump)
    placement = end_state(dump)["placement"]
    del placement["Deployment/default/web"]
    assert operation.end["placement"] == placement
