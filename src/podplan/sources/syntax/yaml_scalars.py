"""Reads unquoted YAML scalars by kubectl's rules, which are neither YAML 1.1 nor 1.2."""

import json
import math
import re

Scalar = str | int | float | bool | None

WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
}
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_BARE_FRACTION = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")
_LOOKS_LIKE_DATE_OR_NUMBER = re.compile(r"[0-9]{4}-[0-9]+-[0-9]+.*|[0-9_.]+(?:[eE][-+]?[0-9]+)?|0[xXoObB].*")


def resolve(text: str) -> Scalar:
    """Return the value of an unquoted scalar. Raises ValueError for infinity and NaN, which JSON cannot carry."""
    if text in WORDS:
        return WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{text} is not a number that Kubernetes accepts; quote it if it is text")
    if text[0] == "." and not _BARE_FRACTION.fullmatch(text):
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if match["octal"] else 0)
        if -(2**63) <= number < (2**63 if text[0] == "+" else 2**64):
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return whole_if_possible(float(digits))
    return text


def whole_if_possible(number: float) -> int | float:
    """Turn 3.0 into 3, as kubectl does."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def as_key(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def is_easily_misread(text: str) -> bool:
    """Tell whether kubectl or another reader may take this text, without quotes, for something else."""
    if not text.isprintable() or _NOT_FINITE.fullmatch(text) or _LOOKS_LIKE_DATE_OR_NUMBER.fullmatch(text):
        return True
    return resolve(text) != text
