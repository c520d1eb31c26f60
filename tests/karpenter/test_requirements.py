"""The algebra of requirements."""

import pytest

from podplan.karpenter.requirements import Values, from_expressions, of_labels
from podplan.objects.selectors import Clause


def values(operator, *listed):
    return Values.from_expression(Clause("key", operator, listed))


@pytest.mark.parametrize(
    ("one", "other", "both"),
    [
        (values("In", "a", "b"), values("In", "b", "c"), "b"),
        (values("In", "a", "b"), values("NotIn", "a"), "b"),
        (values("NotIn", "a"), values("NotIn", "b"), "not a or b"),
        (values("In", "2", "4", "x"), values("Gt", "2"), "4"),
        (values("Gte", "4"), values("Lt", "9"), "at least 4 and at most 8"),
        (values("Gt", "4"), values("Lte", "4"), "absent"),
    ],
)
def test_values_intersect(one, other, both):
    assert str(one & other) == str(other & one) == both


@pytest.mark.parametrize(
    ("operator", "fits"), [("In", False), ("Exists", False), ("NotIn", True), ("DoesNotExist", True)]
)
def test_an_undefined_label_meets_only_a_negative_demand(operator, fits):
    wanted = from_expressions([Clause("team", operator, ("a",) if operator.endswith("In") else ())])
    assert (of_labels({}).conflict(wanted) is None) == fits
    assert of_labels({}).conflict(wanted, well_known=frozenset({"team"})) is None


def test_an_old_spelling_is_the_same_requirement():
    assert of_labels({"beta.kubernetes.io/arch": "arm64"}) is of_labels({"kubernetes.io/arch": "arm64"})
