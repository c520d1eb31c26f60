from contextlib import suppress

import pytest

from podplan.sources.syntax.plain_text import decode

STARTS = [
    "",
    "#ü\n",
    "# 日本語\n",
    "\x1b[0;32mkind\x1b[0m: Pod\n",
    "#" * 40 + "\n",
    "# coding: latin-1\n",
    '[{"',
    "```\n",
]
LETTERS = ["e", "é", "üü", "Ã", "€", "\u2019", "\xa0", "Ж", "🌍"]


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_a_short_text_with_one_odd_letter_comes_back(codec):
    for text in (f"{start}a: caf{letter}\n" for start in STARTS for letter in LETTERS):
        with suppress(UnicodeEncodeError):
            assert decode(text.encode(codec)).text == text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_one_letter_at_the_end_of_a_long_text_decides(codec):
    text = "kind: Pod\n" * 1_100_000 + "a: 5 €\n"
    assert decode(text.encode(codec)).text == text


def test_any_bytes_give_text():
    assert decode(b"").text == ""
    assert len(decode(bytes(range(2, 256))).text) == 254
