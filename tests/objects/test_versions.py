"""Version numbers and tables of behaviour, by table and by fuzzing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podplan.objects.errors import InputError
from podplan.objects.versions import LATEST_PATCH, Behaviour, Version, Versioned, before, between, since


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1.34.3", (1, 34, 3)),
        ("1.34.0", (1, 34, 0)),
        ("v1.29.8-eks-a737599", (1, 29, 8)),
        ("v1.30.5-gke.1014001", (1, 30, 5)),
        ("v1.28.2+k3s1", (1, 28, 2)),
        ("v1.35.0-rc.1", (1, 35, 0)),
        (" 1.29\n", (1, 29, LATEST_PATCH)),
        ("1.29+", (1, 29, LATEST_PATCH)),
    ],
)
def test_versions(text, numbers):
    assert Version.parse(text) == numbers


@pytest.mark.parametrize("text", ["", "1", "latest", "1.x", "1.29.", "1.29.3.4", "1.29.3eks", "1,29", "1.٢٩"])
def test_what_is_no_version(text):
    with pytest.raises(InputError, match="is not a version"):
        Version.parse(text)


class Table(Versioned):
    backported = since("1.20.15 1.21.9 1.22")
    dropped = before("1.23")
    brief = between("1.21", "1.21.4 1.22")
    wording = Behaviour("first", {"1.21": "second", "1.22.2": "third"})


@pytest.mark.parametrize(
    ("version", "behaviours"),
    [
        ("1.20.14", (False, True, False, "first")),
        ("1.20.15", (True, True, False, "first")),
        ("1.21.0", (False, True, True, "second")),
        ("1.21", (True, True, False, "second")),
        ("1.22.0", (True, True, False, "second")),
        ("1.23.0", (True, False, False, "third")),
    ],
)
def test_a_backport_counts_only_in_its_own_line(version, behaviours):
    table = Table(Version.parse(version))
    assert (table.backported, table.dropped, table.brief, table.wording) == behaviours


@given(st.text("v0123456789.+-e \n", max_size=12) | st.from_regex(r"\A1\.[0-9]{1,4}(\.[0-9]{1,4})?\Z") | st.text())
def test_anything_gives_a_version_that_survives_printing_or_one_error(text):
    try:
        version = Version.parse(text)
    except InputError as error:
        assert "is not a version" in str(error)
    else:
        assert Version.parse(str(version)) == version
