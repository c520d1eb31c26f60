"""--write-fixes changes the intended lines of the user's files, and nothing else."""

import difflib
import json
import shutil
from pathlib import Path

import pytest

import podplan
from podplan.cli.demos import DEMOS
from podplan.cli.main import main

DEMO = DEMOS["windows-spread"]
CLUSTER = ["--from", "cluster.yaml", "--complete", "--kube-version", "1.21.2"]
APPLY = ["apply", "-f", "site.yaml", *CLUSTER, "--runs", "5", "--search", "0", "--jobs", "1"]
MENDED = ["-               name: site", "+               app: site"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DEMO.folder, tmp_path / "demo"))
    return Path("site.yaml")


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


def answer(capsys, *words):
    capsys.readouterr()
    main([*words, "-o", "json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("verb", ["apply", "check"])
def test_only_the_intended_line_changes_and_the_finding_is_gone(site, capsys, verb):
    original = ("# Ours.\n" + site.read_text().replace("replicas: 6", "replicas: 6  # peak")).replace("\n", "\r\n")
    site.write_bytes(original.encode())
    words = [verb, *APPLY[1:]]

    assert main([*words, "--write-fixes"]) == 1

    assert "wrote site.yaml" in capsys.readouterr().err
    assert site.read_bytes() == original.replace("              name: site", "              app: site").encode()
    causes = [each["cause"] for each in answer(capsys, "check", *APPLY[1:])["findings"]]
    assert "selector-matches-nothing" not in causes


def test_two_findings_in_one_file_are_both_written(site, capsys):
    first = site.read_text()
    original = first + "---\n" + first.replace("site", "shop")
    site.write_text(original)

    main([*APPLY, "--write-fixes"])

    assert changed_lines(original, site.read_text()) == [*MENDED, *(line.replace("site", "shop") for line in MENDED)]
    assert answer(capsys, *APPLY)["verdict"] == "safe"


def test_rendered_helm_output_is_left_alone_and_its_template_is_named(site, capsys):
    original = "---\n# Source: web/templates/site.yaml\n" + site.read_text()
    site.write_text(original)

    main([*APPLY, "--write-fixes"])

    output = capsys.readouterr()
    assert site.read_text() == original
    assert "web/templates/site.yaml" in output.out
    assert "web/templates/site.yaml" in output.err


def test_a_dump_is_never_edited(tmp_path, monkeypatch, capsys):
    demo = DEMOS["drain-anti-affinity"]
    monkeypatch.chdir(shutil.copytree(demo.folder, tmp_path / "demo"))

    fix = answer(capsys, *demo.command.split(), "--write-fixes")["findings"][0]["fixes"][0]

    assert fix["patch"] is None
    assert fix["command"].startswith("kubectl patch statefulset/ledger -n default ")
    assert Path("cluster.yaml").read_bytes() == (demo.folder / "cluster.yaml").read_bytes()


def test_only_verified_fixes_can_be_written(site):
    original = site.read_bytes()
    assert main([*APPLY, "--write-fixes", "--fixes", "suggest"]) == 2
    assert site.read_bytes() == original


def test_a_file_that_cannot_be_written_leaves_the_others_as_they_were(site):
    other, original = Path("shop.yaml"), site.read_text()
    other.write_text(original.replace("site", "shop"))
    other.chmod(0o444)
    assert main([*APPLY, "-f", "shop.yaml", "--write-fixes"]) == 2
    assert site.read_text() == original


def test_python_verifies_by_default(site):
    cluster = podplan.load("cluster.yaml", manifests=site, complete=True, kube_version="1.21.2")
    assert podplan.simulate(cluster, runs=5).findings[0].fixes[0].verified
    assert not podplan.simulate(cluster, runs=5, fixes="suggest").findings[0].fixes[0].verified
    with pytest.raises(podplan.InputError, match="fixes must be"):
        podplan.simulate(cluster, runs=5, fixes="yes")


def test_explain_tries_its_fixes_on_the_running_cluster(site):
    site.write_text(site.read_text().replace("os: windows", "os: windwos").replace("  replicas: 6", "  replicas: 1"))
    cluster = podplan.load("cluster.yaml", manifests=site, complete=True)
    fix = podplan.explain(cluster).findings[0].fixes[0]
    assert fix.verified
    assert "+        kubernetes.io/os: windows\n" in fix.patch
