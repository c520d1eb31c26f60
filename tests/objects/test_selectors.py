"""Selectors as kubectl's -l takes them, by table and by fuzzing."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from podplan.objects.errors import InputError
from podplan.objects.meta import LabelSelector, Requirement
from podplan.objects.selectors import Clause, combine, format_selector, from_label_selector, matches, parse_selector

LABELS = {"app": "web", "example.test/rank": "7", "empty": ""}


@pytest.mark.parametrize(
    ("text", "selects"),
    [
        ("", True),
        ("app=web", True),
        (" app == web ", True),
        ("app!=web", False),
        ("tier!=db", True),
        ("app in (api, web)", True),
        ("app in(api)", False),
        ("app notin (api),empty", True),
        ("tier notin (db)", True),
        ("!tier", True),
        ("! app", False),
        ("empty=", True),
        ("tier=", False),
        ("empty in ()", True),
        ("example.test/rank>6,example.test/rank<8", True),
        ("example.test/rank>7", False),
        ("app>1", False),
        ("app=web,app=api", False),
    ],
)
def test_what_a_selector_selects(text, selects):
    assert matches(parse_selector(text), LABELS) == selects


@pytest.mark.parametrize(
    "text",
    [
        *("=web", "app=web,", "app=web, ", ",", "app=a=b", "app:web", "app web", "!app=web", "app in web"),
        *("app in (a", "app in (a b)", "app In (a)", "rank>high", "rank>", "app=wéb", "a/b/c=d", "app=-web", "app=."),
    ],
)
def test_what_is_no_selector(text):
    with pytest.raises(InputError, match="cannot read"):
        parse_selector(text)


def test_an_absent_selector_matches_nothing_and_an_empty_one_everything():
    assert not matches(from_label_selector(None), LABELS | {"": ""})
    assert matches(from_label_selector(LabelSelector()), {})


def test_equal_selectors_have_one_form():
    written = LabelSelector({"b": "1"}, (Requirement("a", "In", ("y", "x", "x")),))
    assert from_label_selector(written) == parse_selector("b=1,a in (x,y),b==1")


KEYS = st.sampled_from(["a", "in", "notin", "example.test/B_1"])
VALUES = st.sets(st.sampled_from(["", "a", "in", "1.0-x"]), min_size=1).map(lambda values: tuple(sorted(values)))
CLAUSES = (
    st.builds(Clause, KEYS, st.sampled_from(["In", "NotIn"]), VALUES)
    | st.builds(Clause, KEYS, st.sampled_from(["Exists", "DoesNotExist"]), st.just(()))
    | st.builds(Clause, KEYS, st.sampled_from(["Gt", "Lt"]), st.tuples(st.integers(0, 99).map(str)))
)


@given(st.lists(CLAUSES, min_size=1, max_size=4))
def test_a_printed_selector_parses_to_itself(clauses):
    assert parse_selector(format_selector(combine(clauses))) == combine(clauses)


@given(st.lists(st.sampled_from([*"a1=!<>(), \n/.", " in ", " notin "]), max_size=10).map("".join) | st.text())
@example("a in (b c)")
def test_anything_gives_a_selector_without_stray_characters_or_one_error(text):
    try:
        selector = parse_selector(text)
    except InputError as error:
        assert "cannot read" in str(error)
    else:
        assert not set("=!<>(), \n") & set("".join(clause.key + "".join(clause.values) for clause in selector))
