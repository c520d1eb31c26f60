"""Quantities, by table and by fuzzing."""

import math
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from podplan.objects.quantity import LARGEST, amount, amounts, format_amount, parse_quantity

SUFFIXES = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
    "e3": Fraction(1000),
    "E-2": Fraction(1, 100),
    "e+0": Fraction(1),
}


@pytest.mark.parametrize(
    ("resource", "quantity", "expected"),
    [
        ("cpu", "500m", 500),
        ("cpu", 2, 2000),
        ("cpu", 0.1, 100),
        ("cpu", ".5", 500),
        ("cpu", "5.", 5000),
        ("cpu", "0.0001", 1),
        ("cpu", 1e-07, 1),
        ("cpu", "+1", 1000),
        ("cpu", "-1.5", -1500),
        ("memory", "1.5Gi", 1610612736),
        ("memory", "129M", 129_000_000),
        ("memory", "129e6", 129_000_000),
        ("memory", 1e16, 10**16),
        ("memory", "1288490188800m", 1288490189),
        ("memory", "512m", 1),
        ("memory", "1E", LARGEST),
        ("memory", "1e999", LARGEST),
        ("nvidia.com/gpu", "1", 1),
    ],
)
def test_amounts(resource, quantity, expected):
    assert amount(resource, quantity) == expected
    assert amounts({resource: quantity}) == {resource: expected}


@pytest.mark.parametrize(
    "quantity", ["", ".", "Mi", "1K", "1GB", "1gi", "1 Gi", "1,5", "1_000", "0x10", "1e", "1e3Mi", "--1", "٣", math.nan]
)
def test_what_is_no_quantity(quantity):
    with pytest.raises(ValueError, match="is not a quantity"):
        parse_quantity(quantity)


def test_the_answer_does_not_depend_on_what_was_parsed_before():
    assert parse_quantity(1.0) == parse_quantity(1.0, False) == 1
    for arguments in [(True,), (True, False)]:
        with pytest.raises(ValueError, match="is not a quantity"):
            parse_quantity(*arguments)


@pytest.mark.parametrize(
    ("resource", "value", "text"),
    [
        ("cpu", 1500, "1500m"),
        ("cpu", 2000, "2"),
        ("memory", 3 * 2**29, "1536Mi"),
        ("memory", 0, "0"),
        ("pods", 1024, "1024"),
    ],
)
def test_formatting(resource, value, text):
    assert format_amount(resource, value) == text


@given(st.integers(0, 10**9), st.text("0123456789", max_size=9), st.sampled_from(sorted(SUFFIXES)), st.booleans())
def test_parsing_is_exact_and_rounds_up(whole, fraction, suffix, milli):
    exact = Fraction(f"{whole}.{fraction}0") * SUFFIXES[suffix] * (1000 if milli else 1)
    assert parse_quantity(f"{whole}.{fraction}{suffix}", milli) == min(math.ceil(exact), LARGEST)


@given(st.sampled_from(["cpu", "memory", "hugepages-2Mi", "pods"]), st.integers(0, 2**20), st.integers(0, 36))
def test_formatting_loses_nothing(resource, digits, shift):
    assert amount(resource, format_amount(resource, digits << shift)) == digits << shift


@given(st.text("0123456789.+-eEKMGimn _\n", max_size=12) | st.text() | st.floats() | st.integers())
@example("9" * 5000)
@example("1e" + "9" * 50)
def test_anything_gives_a_bounded_amount_or_one_error(quantity):
    try:
        value = parse_quantity(quantity)
    except ValueError as error:
        assert "is not a quantity" in str(error)
    else:
        assert abs(value) <= LARGEST
