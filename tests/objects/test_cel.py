"""Kubernetes' CEL functions, and the difference between an error and what podplan cannot tell."""

import sys

import pytest

from podplan.objects.cel.evaluation import Failed, Undecided, evaluate, fault_in
from podplan.objects.cel.library import quantity, semver
from podplan.objects.quantity import canonical_quantity

DEVICE = {"device": {"memory": quantity("80Gi"), "driver": semver("1.10.0"), "many": list(range(200))}}


@pytest.mark.parametrize(
    "expression",
    [
        "device.memory == quantity('81920Mi') && device.memory.isGreaterThan(quantity('80G'))",
        "quantity('1').sub(quantity('500m')).add(2).compareTo(quantity('2.5')) == 0",
        "quantity('2k').asInteger() == 2000 && !quantity('1m').isInteger() && quantity('-1n').sign() == -1",
        "isQuantity('1Gi') && !isQuantity('1GB') && quantity('250m').asApproximateFloat() == 0.25",
        "device.driver.isGreaterThan(semver('1.9.0')) && device.driver.minor() == 10",
        "semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10')) && semver('1.0.0-rc.10').isLessThan(semver('1.0.0'))",
        "semver('1.0.0+a') == semver('1.0.0') && !isSemver('v1.0')",
        "sets.contains([1, 2], [2]) && !sets.intersects(['a'], ['b']) && [1, 2].sum() == 3 && [1, 2].max() == 2",
        "device.absent || cel.bind(size, device.?size.orValue(1), size == 1)",
    ],
)
def test_true_expressions(expression):
    assert evaluate(expression, DEVICE) is True


@pytest.mark.parametrize(
    ("expression", "raised", "words"),
    [
        ("device.absent", Failed, "no such key: absent"),
        ("quantity('1GB')", Failed, "not a quantity"),
        ("device.many.all(a, device.many.all(b, true))", Undecided, "too many steps"),
        ("['a']" + ".map(s, s + s)" * 21, Undecided, "cost too much"),
        ("url('a').getHost() == ''", Undecided, "cannot evaluate"),
    ],
)
def test_expressions_without_a_value(expression, raised, words):
    with pytest.raises(raised, match=words):
        evaluate(expression, DEVICE)


@pytest.mark.parametrize(
    ("expression", "is_fault"),
    [("device.a <", True), ("devise.a", True), ("url('a')", False), ("device.all(k, v, k == v)", False)],
)
def test_only_what_kubernetes_would_not_compile_is_a_fault(expression, is_fault):
    assert bool(fault_in(expression, ("device",))) == is_fault


def test_without_the_evaluator_nothing_is_decided(monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python", None)
    assert fault_in("(", ("unused",)) is None
    with pytest.raises(Undecided, match="cel-expr-python"):
        evaluate("true", {"unused": 1})


@pytest.mark.parametrize(
    ("written", "stored"),
    [(0.5, "500m"), ("1000m", "1"), ("1024Mi", "1Gi"), ("1.5Gi", "1536Mi"), (2000, "2k"), (0, "0")],
)
def test_the_servers_spelling_of_a_quantity(written, stored):
    assert canonical_quantity(written) == stored
