import json
import os
import signal
import subprocess
import sys

import pytest

from podplan.cli.main import main
from tests.builders import budget, nodes, pod_spec, running, workload, write

CLUSTER = [
    *nodes(4, zones=2, labels={"pool": "a"}),
    *running("Deployment", "web", ["n0", "n1"], pod_spec(volumes=[{"name": "tmp", "emptyDir": {}}])),
    *running("Deployment", "solo", ["n2"]),
    budget("web", maxUnavailable=1),
]


@pytest.fixture
def options(tmp_path):
    return ["--from", write(tmp_path / "c.json", CLUSTER), "--fixes", "none", "--runs", "3", "--search", "0"]


@pytest.mark.parametrize(
    ("words", "first_word", "code"),
    [
        ("drain n0 --complete", "UNSAFE", 1),
        ("drain node/n0 --complete --delete-local-data", "SAFE", 0),
        ("drain n0 --complete --delete-emptydir-data=true --force=false --dry-run=client", "SAFE", 0),
        ("drain n0 --delete-emptydir-data", "UNKNOWN", 3),
        ("drain n0 --delete-emptydir-data --allow-unknown", "UNKNOWN", 0),
        ("drain n2 --complete", "RISKY", 0),
        ("drain n2 --complete --strict", "RISKY", 1),
        ("scale deployment web --replicas 4 --complete", "SAFE", 0),
        ("rollout restart deploy/solo --complete", "SAFE", 0),
        ("fail --zone z0 --deleted --complete", "RISKY", 0),
        ("upgrade -l pool=a --max-surge 25% --complete", "RISKY", 0),
        ("simulate --complete", "SAFE", 0),
    ],
)
def test_verdicts_and_exit_codes(words, first_word, code, options, capsys):
    assert main([*words.split(), *options]) == code
    assert capsys.readouterr().out.split()[0] == first_word


@pytest.mark.parametrize(
    "words",
    [
        "apply",
        "drain",
        "drain n9",
        "fail --zone z7",
        "drain -l pool=b",
        "scale web --replicas 1",
        "drain n0 --for soon",
        "drain n0 --replay x!",
        "upgrade -l pool=a --max-surge 0",
    ],
)
def test_bad_usage(words, options, capsys):
    assert main([*words.split(), *options]) == 2
    out, err = capsys.readouterr()
    assert (out, "Traceback" in err, "rror" in err) == ("", False, True)


def test_a_fault_exits_70(options, monkeypatch, capsys):
    monkeypatch.delenv("PODPLAN_DEBUG", raising=False)
    monkeypatch.setattr("podplan.simulation.world.World.resume", lambda _: 1 / 0)
    assert main(["simulate", *options]) == 70
    assert "ZeroDivisionError" in capsys.readouterr().err


def podplan(*words, **environment):
    command = [sys.executable, "-m", "podplan", *words]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


def test_manifests_from_stdin_give_the_same_bytes_in_every_process():
    rendered = "---\n# Source: web/templates/web.yaml\n" + json.dumps(workload("Deployment", "web", 7))
    words = ["apply", "-f", "-", "--nodes", "4x2cpu/4Gi,zones=2", "--runs", "9", "--search", "9", "-o", "json"]
    first, second = (podplan(*words, PYTHONHASHSEED=seed).communicate(rendered)[0] for seed in "12")
    assert first == second
    assert sum(json.loads(first)["outcomes"][0]["placement"]["Deployment/default/web"].values()) == 7


@pytest.fixture
def interruptible():
    """A background job ignores SIGINT, and its children inherit that. A handler is not inherited."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_ends_cleanly(tmp_path):
    (tmp_path / "readme.txt").write_text("Not an object, so podplan prints a note once it has read the folder.")
    write(tmp_path / "c.json", CLUSTER)
    process = podplan("upgrade", "-l", "pool=a", "--from", str(tmp_path), "--runs", "1000000")
    try:
        assert process.stderr.readline().startswith("note:")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    finally:
        process.kill()
    assert (process.returncode, out, err.strip()) == (130, "", "Interrupted.")


def test_shell_completion():
    out, _ = podplan(_PODPLAN_COMPLETE="bash_complete", COMP_WORDS="podplan dr", COMP_CWORD="1").communicate()
    assert out.split() == ["plain,drain"]
    assert "_PODPLAN_COMPLETE=zsh_complete" in podplan("completion", "zsh").communicate()[0]


def test_help_does_not_load_the_engine():
    _, imports = podplan("--help", PYTHONPROFILEIMPORTTIME="1").communicate()
    assert "podplan.cli.main" in imports
    assert "numpy" not in imports
