"""Delays, gates, finalizers and failure policies give the same verdict from a snapshot, which holds no command."""

import pytest

import podplan
from tests.builders import NOW, container, drain, nodes, pod, pod_spec, running, workload, write
from tests.snapshot.answers import run

PROBE = {"exec": {"command": ["hush"]}, "initialDelaySeconds": 9}
HOOK = {"preStop": {"exec": {"command": ["sh", "-c", "sleep 25; hush"]}}}
RULE = {"action": "FailJob", "onExitCodes": {"containerName": "acme", "operator": "NotIn", "values": [75]}}


@pytest.mark.parametrize("flags", [(), ("--anonymize",)])
def test_the_verdicts_survive(flags, tmp_path):
    gates = [{"conditionType": "acme.io/warm"}]
    slow = pod_spec(containers=[container(readinessProbe=PROBE, lifecycle=HOOK)], readinessGates=gates)
    once = pod_spec(containers=[container(name="acme")], restartPolicy="Never")
    held = running("Deployment", "held", ["n3", "n4", "n2"])
    held[-1]["metadata"]["finalizers"] = ["acme.io/hush"]
    objects = [
        *nodes(6),
        *running("Deployment", "web", ["n0", "n3", "n4"], slow),
        *running("Job", "batch", ["n1"], once, podFailurePolicy={"rules": [RULE]}),
        *held,
        pod("stuck", "n4", metadata={"deletionTimestamp": "2025-01-01T12:00:00Z", "finalizers": ["acme.io/hush"]}),
    ]
    source = write(tmp_path / "cluster.json", objects)
    command = ["snapshot", "--from", source, "--complete", "--kube-version", "1.34.3", *flags]
    _, text, _ = run(*command)
    assert "hush" not in text
    assert ("acme" in text) == (not flags)
    (tmp_path / "snapshot.yaml").write_text(text)
    cluster = podplan.load(tmp_path / "snapshot.yaml", now=NOW)
    names = ["node001", "node002", "node003"] if flags else ["n0", "n1", "n2"]
    results = [podplan.simulate(cluster, {"steps": [drain(name, timeout="20s")]}, runs=1, search=0) for name in names]
    assert [each.verdict for each in results] == ["unsafe", "risky", "unknown"]
    assert "readiness-gate" not in {each.id for each in results[0].unknowns}
    if not flags:
        for pods in (slow, pod_spec()):
            change = write(tmp_path / "change.json", [workload("Deployment", "web", 3, pods)])
            changed = podplan.load(tmp_path / "snapshot.yaml", manifests=change, now=NOW)
            assert podplan.simulate(changed, {"steps": []}, runs=1, search=0, fixes="none").verdict == "safe"
