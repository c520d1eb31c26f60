"""Timestamps and durations, by table and by fuzzing."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from podplan.objects.times import format_duration, format_time, parse_duration, parse_time

NOON = 1736942400


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("2025-01-15T12:00:00Z", NOON),
        ("2025-01-15T13:30:00+01:30", NOON),
        ("2025-01-15T12:00:00.250000000Z", NOON + 0.25),
        ("2025-01-15 12:00:00", NOON),
        ("2025-01-15", NOON - 12 * 3600),
    ],
)
def test_times(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "noon", "2025-13-01T00:00:00Z", "15/01/2025", "0001-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00"]
)
def test_what_is_no_time(text):
    with pytest.raises(ValueError, match="is not a time"):
        parse_time(text)


def test_the_zero_time_of_go_survives_printing():
    assert format_time(parse_time("0001-01-01T00:00:00Z")) == "0001-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("3s", 3),
        ("1.5s", 1.5),
        (".5m", 30),
        ("1h30m", 5400),
        ("250ms", 0.25),
        ("2d", 172800),
        ("1m1ms", 60.001),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == pytest.approx(seconds)


@pytest.mark.parametrize("text", ["", "5", "s", "-3s", "3 s", "3sec", "1h30", ".s", "1e3s", "3s\n"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0s"), (1.26, "1.3s"), (59.96, "1m"), (90, "1m30s"), (3600, "1h"), (3725, "1h2m"), (90000, "1d1h")],
)
def test_printed_durations(seconds, text):
    assert format_duration(seconds) == text


@given(st.integers(0, 4_000_000_000))
def test_a_printed_time_parses_to_itself(seconds):
    assert parse_time(format_time(seconds)) == seconds


@given(st.floats(0, 1e8))
def test_a_printed_duration_is_close(seconds):
    assert parse_duration(format_duration(seconds)) == pytest.approx(seconds, rel=0.05, abs=0.5)


STAMPS = st.builds(
    "{}T{}{}".format,
    st.sampled_from(["0001-01-01", "1969-12-31", "2024-02-29", "2025-02-29", "9999-12-31"]),
    st.sampled_from(["00:00:00", "23:59:59", "23:59:59.999999999", "24:00:00", "23:59:60"]),
    st.sampled_from(["Z", "", "+23:59", "-23:59", "+24:00"]),
)


@given(STAMPS | st.text())
@example("9999-12-31T23:59:59.999999999Z")
def test_anything_gives_a_time_that_can_be_printed_or_one_error(text):
    try:
        seconds = parse_time(text)
    except ValueError as error:
        assert "is not a time" in str(error)
    else:
        assert parse_time(format_time(seconds)) == pytest.approx(seconds, abs=1)


@given(st.text("0123456789.smhdnu-", max_size=10) | st.text())
def test_anything_gives_a_duration_or_one_error(text):
    try:
        assert parse_duration(text) >= 0
    except ValueError as error:
        assert "is not a duration" in str(error)
