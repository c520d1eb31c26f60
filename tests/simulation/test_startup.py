"""A workload's start-up time comes from its live pods."""

import pytest

import podplan
from podplan.api.snapshotting import take_snapshot
from podplan.objects.times import format_time, parse_time
from podplan.sources.snapshot.writer import as_json
from tests.builders import BORN, container, load, nodes, pod_spec, running, times

PROBED = pod_spec(containers=[container(readinessProbe={"tcpSocket": {"port": 80}, "initialDelaySeconds": 110})])


@pytest.mark.parametrize(
    ("took", "spec", "restarts", "option", "seconds"),
    [
        ([100, 120, 800], None, 0, None, 120),
        ([120] * 3, PROBED, 0, None, 120),
        ([120] * 3, None, 0, "10s", 10),
        ([120] * 3, None, 1, None, 10),
        ([0, 0, 5000], None, 0, None, 10),
    ],
)
def test_a_new_pod_takes_as_long_as_its_siblings(took, spec, restarts, option, seconds, tmp_path):
    web = running("Deployment", "web", ["n0"] * 3, spec)
    for each, wait in zip(web[2:], took, strict=True):
        status = {"name": "main", "restartCount": restarts}
        each["status"] |= {"startTime": format_time(parse_time(BORN) - wait), "containerStatuses": [status]}
    cluster = load([*nodes(1), *web], pod_startup=option)
    (tmp_path / "snapshot.json").write_bytes(as_json(take_snapshot(cluster)))
    for each in (cluster, podplan.load(tmp_path / "snapshot.json")):
        steps = [{"scale": {"workload": "deploy/web", "replicas": 4}}]
        result = podplan.simulate(each, steps, runs=1, search=0, fixes="none")
        assert times(result, "Ready") == [seconds]
        assert any("live siblings" in each.summary for each in result.assumptions) == (seconds != 10)
