import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

import podplan
from podplan.cli.main import main
from podplan.diagnosis.checking import running
from tests.builders import apart, budget, drain, load, nodes, pod_spec, workload, write
from tests.checking.cases import deployment

ROOT = Path(__file__).parents[2]
CLUSTER = [
    *nodes(4, zones=2),
    *deployment("web", ["n0", "n1", "n2", "n3"], pod_spec(affinity=apart("web"))),
    *deployment("pair", ["n0", "n1"]),
    budget("web", maxUnavailable=1),
]
CHANGE = [workload("Deployment", "new", 2), budget("new", minAvailable=2)]
QUICK = {"runs": 3, "search": 2, "fixes": "none"}


@pytest.mark.parametrize("manifests", [None, CHANGE])
def test_each_replay_command_shows_its_finding(tmp_path, capsys, manifests):
    words = ["--from", write(tmp_path / "my cluster.json", CLUSTER), "--complete", "--runs", "3", "--fixes", "none"]
    words += ["-f", write(tmp_path / "m.json", manifests)] if manifests else []
    assert main(["check", *words, "-o", "json"]) == 1
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert findings
    for finding in findings:
        main([*shlex.split(finding["replayCommand"])[1:], "-o", "json"])
        replayed = json.loads(capsys.readouterr().out)
        assert (finding["cause"], finding["subject"]) in [(f["cause"], f["subject"]) for f in replayed["findings"]]


@pytest.mark.parametrize("token", ["s0", "drain:nowhere:s0", "drain:n0:s0@s1", "drain:n0:???", "apply:s0"])
def test_a_wrong_token_is_bad_input(tmp_path, capsys, token):
    assert main(["check", "--from", write(tmp_path / "c.json", CLUSTER), "--replay", token]) == 2
    assert "--replay" in capsys.readouterr().err


def test_written_fixes_remove_the_finding(tmp_path, capsys):
    path = tmp_path / "web.yaml"
    before = "# Ours.\n" + yaml.safe_dump_all([workload("Deployment", "web", 3), budget("web", maxUnavailable=0)])
    path.write_text(before)
    words = ["check", "-f", str(path), "--nodes", "4x4cpu/16Gi", "--runs", "3", "--search", "0"]
    assert main([*words, "--write-fixes"]) == 1
    assert path.read_text() == before.replace("maxUnavailable: 0", "maxUnavailable: 1")
    capsys.readouterr()
    assert main(words) == 0
    assert "pdb-never-allows" not in capsys.readouterr().out


# With one run, the zone losses stay in this process.
@pytest.mark.parametrize(("manifests", "runs"), [(None, 3), (CHANGE, 3), (None, 1)])
def test_any_number_of_workers_gives_the_same_bytes(monkeypatch, manifests, runs):
    options = QUICK | {"runs": runs}
    monkeypatch.setattr(running, "_WORTH_SHARING", 0)
    serial = podplan.check(load(CLUSTER, manifests), **options).to_dict()
    with ThreadPoolExecutor(2) as pool:
        for workers in ({"jobs": 2}, {"jobs": 3}, {"executor": pool}):
            assert without_files(
                podplan.check(load(CLUSTER, manifests), **options, **workers).to_dict()
            ) == without_files(serial)


def without_files(result):
    """Each load reads from a folder of its own."""
    return result | {"findings": [each | {"source": None} for each in result["findings"]]}


def test_a_dask_cluster_gives_the_serial_result(tmp_path):
    from distributed import Client, LocalCluster

    cluster = podplan.load(write(tmp_path / "c.json", CLUSTER), complete=True)
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    # Without a dashboard the scheduler still serves its health page, by default on every interface.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local) as dask,
        Client(dask, set_as_default=False) as client,
    ):
        servers = [
            dask.scheduler.http_server.address,
            *client.run(lambda dask_worker: dask_worker.http_server.address).values(),
        ]
        assert set(servers) == {"127.0.0.1"}
        executor = client.get_executor()
        checked = podplan.check(cluster, **QUICK, executor=executor)
        simulated = podplan.simulate(cluster, [drain("n0")], runs=20, search=0, executor=executor)
    assert checked.findings and checked.to_json() == podplan.check(cluster, **QUICK).to_json()
    assert simulated.to_json() == podplan.simulate(cluster, [drain("n0")], runs=20, search=0).to_json()


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_the_action_passes_its_inputs_as_text(tmp_path):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    (tmp_path / "podplan").symlink_to(Path(sys.executable).parents[1])
    name = "my $(touch ran) `touch ran`.json"
    write(tmp_path / name, CHANGE)
    inputs = {"MANIFESTS": name, "NODES": "2x4cpu/16Gi\n1x8cpu/16Gi\n", "ARGUMENTS": "--runs=2\n--fixes=none"}
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(tmp_path / "outputs"), "SARIF_FILE": "a b/c"}
    runner["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")
    environment = os.environ | dict.fromkeys(steps[-1]["env"], "") | inputs | runner
    bash = ["bash", "-eo", "pipefail", "-c", steps[-1]["run"]]
    done = subprocess.run(bash, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, (tmp_path / "outputs").read_text()) == (1, "verdict=unsafe\n")
    assert "error: pdb-never-allows" in done.stdout
    assert "pdb-never-allows" in (tmp_path / "a b" / "c").read_text()
    assert (tmp_path / "summary").read_text().startswith("## UNSAFE: ")
    assert not (tmp_path / "ran").exists()
