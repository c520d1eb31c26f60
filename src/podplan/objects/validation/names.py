"""The spelling of names, label keys and label values."""

import re
from typing import NamedTuple

from podplan.objects.meta import Labels, ObjectMeta
from podplan.objects.origin import FieldPath
from podplan.objects.validation.rules import Invalid

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_WORD = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_ENDS = "with a letter or digit at each end"


class Spelling(NamedTuple):
    noun: str
    pattern: re.Pattern[str]
    longest: int
    advice: str

    def check(self, text: str, path: FieldPath) -> None:
        if len(text) > self.longest:
            raise Invalid(path, f"has {len(text)} characters, and a {self.noun} may have {self.longest}")
        if not self.pattern.fullmatch(text):
            raise Invalid(path, f"{text!r} is not a valid {self.noun}; use {self.advice}" if text else "is required")


DNS_LABEL = Spelling("name", re.compile(_LABEL), 63, f"a-z, 0-9 and '-', {_ENDS}")
DNS_SUBDOMAIN = Spelling("name", re.compile(_SUBDOMAIN), 253, f"a-z, 0-9, '-' and '.', {_ENDS}")
PATH_SEGMENT = Spelling("name", re.compile(r"(?!\.\.?\Z)[^/%]+"), 4096, "no '/' or '%'")
LABEL_VALUE = Spelling("label value", re.compile(f"(?:{_WORD})?"), 63, f"letters, digits, '-', '_' and '.', {_ENDS}")
KEY = Spelling(
    "key",
    re.compile(rf"(?:(?=[^/]{{1,253}}/){_SUBDOMAIN}/)?{_WORD}"),
    317,
    f"up to 63 letters, digits, '-', '_' and '.', {_ENDS}, after an optional prefix like example.com/",
)


def check_labels(labels: Labels, path: FieldPath) -> None:
    for key, value in labels.items():
        KEY.check(key, (*path, key))
        LABEL_VALUE.check(value, (*path, key))


def check_labels_and_annotations(metadata: ObjectMeta, path: FieldPath) -> None:
    check_labels(metadata.labels, (*path, "labels"))
    for key in metadata.annotations:
        KEY.check(key.lower(), (*path, "annotations", key))
