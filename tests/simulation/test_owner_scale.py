"""Where a budget gets the scale of a custom owner."""

import pytest

from tests.builders import budget, drain, nodes, owned_by, pod, simulate, thing

VERSION = "acme.example/v1"
PODS = [pod(f"db-{n}", f"n{n}", {"app": "db"}, metadata=owned_by("Ledger", "db", VERSION)) for n in range(3)]


def ledger(**spec):
    return thing("Ledger", "db", VERSION, metadata={"namespace": "default"}, spec=spec)


def definition(path=None):
    version = {"name": "v1", "subresources": {"scale": {"specReplicasPath": path}} if path else {}}
    spec = {"group": "acme.example", "names": {"kind": "Ledger"}, "versions": [version]}
    return thing("CustomResourceDefinition", "ledgers.acme.example", "apiextensions.k8s.io/v1", spec=spec)


def guarded(*objects, expected=0):
    status = {"status": {"expectedPods": expected}} if expected else {}
    return [*nodes(4), *PODS, budget("db", maxUnavailable=1) | status, *objects]


# Three pods are healthy, so one may go if three are expected, and none if four are.
CLUSTERS = [
    (guarded(ledger(replicas=3)), "safe"),
    (guarded(ledger(replicas=4)), "unsafe"),
    (guarded(ledger(replicas=4, members=3), definition(".spec.members")), "safe"),
    (guarded(ledger(replicas=3, members=4), definition(".spec.members")), "unsafe"),
    (guarded(ledger(replicas=3), definition()), "unsafe"),
    (guarded(expected=3), "safe"),
    (guarded(ledger(), expected=4), "unsafe"),
    (guarded(ledger()), "unknown"),
]


@pytest.mark.parametrize(("cluster", "verdict"), CLUSTERS)
def test_the_scale_comes_from_the_definition_the_resource_or_the_status(cluster, verdict):
    result = simulate(cluster, drain("n0"), runs=2)
    assert (result.verdict, [each.id for each in result.unknowns]) == (
        verdict,
        ["owner-scale"] * (verdict == "unknown"),
    )
