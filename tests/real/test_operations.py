"""Generated operations on the real controllers, compared with podplan's verdicts and end states."""

import pytest

from testbed.cases import save_case
from testbed.operations.comparison import AGREES, RUNS, misplaced
from testbed.operations.end_state import end_state
from testbed.operations.generator import ROTA
from testbed.operations.runner import perform
from testbed.operations.series import run_series
from testbed.releases import NEWEST, WITH_POLICY_FILES
from tests.builders import nodes, workload

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("release", "size"), [(NEWEST, len(ROTA)), (WITH_POLICY_FILES, 4)], ids=["1.34", "1.21"], indirect=["release"]
)
def test_a_short_series_agrees_both_ways(release, size, tmp_path):
    results = list(run_series(release, 1, range(size)))

    assert [each for each in results if isinstance(each, Exception)] == []
    assert [f"{save_case(tmp_path, case)} {graded}" for case, graded in results if graded.grade != AGREES] == []
    assert release != NEWEST or {"safe", "unsafe"} <= {graded.truth for _, graded in results}
    for case, graded in results:
        if graded.truth == "safe":
            # The real run is one draw too, and now and then it draws an end state that few runs have.
            assert not (misplaced(case) and misplaced(case, 10 * RUNS)), save_case(tmp_path, case)


def test_a_dump_comes_back_to_life_with_its_pods_in_place(plane_of):
    plane, ready = plane_of(NEWEST), {"conditions": [{"type": "Ready", "status": "True"}]}
    workloads = [workload("Deployment", "web", 3), workload("StatefulSet", "db", 2)]
    case = {"objects": [*nodes(3, status=ready), *workloads], "podStartup": "0s", "podShutdown": "0s"}
    dump = perform(plane, case | {"command": ["apply"]})["objects"]

    again = perform(plane, case | {"objects": dump, "command": ["scale", "deployment/web", "--replicas", "0"]})

    def pod_names(objects):
        return sorted(item["metadata"]["name"] for item in objects if item["kind"] == "Pod")

    assert pod_names(again["objects"]) == pod_names(dump)
    assert again["expected"]["placement"] == {
        "StatefulSet/default/db": end_state(dump)["placement"]["StatefulSet/default/db"]
    }
