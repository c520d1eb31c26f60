"""Tells from its content what a file is, and what to give instead of the wrong kind of file."""

import re
from collections.abc import Iterator
from itertools import islice

from podplan.objects.errors import InputError
from podplan.sources.disk.blobs import HEAD_BYTES, packing
from podplan.sources.syntax import plain_text

DUMP_COMMAND = "kubectl get nodes,pods,deploy,rs,sts,ds,pdb,svc,pvc,pv,sc -A -o json"

_LINE = re.compile(r"[^\r\n]+")
_KEYS = "kind|apiVersion|items|metadata|gitVersion"
_OBJECT_LINE = re.compile(rf"""^[ \t>]*(?:- +)?[{{\[ ]*["']?(?:{_KEYS})["']?[ \t]*:""", re.MULTILINE)
_FLOW_OBJECT = re.compile(rf"""(?:\s|#.*)*+[-{{\[](?s:.*?)\b(?:{_KEYS})["']?\s*:""")
_KIND_LINE = re.compile(r"""^[ \t]*(?:- +)?[{\[ ]*["']?(?:kind|apiVersion)["']?[ \t]*:""", re.MULTILINE)
_KUBECTL_TEXT = re.compile(r"\bName:|\bNAME\b")
_LOG_LINE = re.compile(
    r"[IWEF]\d{4} \d\d:\d\d|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d"
    r'|(?:time|ts|level)=|\{"(?:level|ts|time|timestamp|@timestamp|log|msg|severity)":|\[?(?:INFO|WARN|ERROR|DEBUG)\b'
)
_TEMPLATE_ACTION = re.compile(r"^[^#\n]*?\{\{-?\s*(?:[.$(]|/\*|[a-z]\w*\s)", re.MULTILINE)


def mentions_objects(text: str) -> bool:
    """Tell whether this text is meant as Kubernetes objects, even if it does not parse."""
    return bool(_OBJECT_LINE.search(text) or _FLOW_OBJECT.match(text))


def declares_kind(text: str) -> bool:
    return bool(_KIND_LINE.search(text))


def may_hold_objects(head: bytes) -> bool:
    """Judge a member of a folder or an archive by its first bytes, so that logs and images are never read."""
    text = plain_text.decode(head).text
    if _is_binary(text) or is_log(text):
        return False
    return mentions_objects(text) or bool(_KUBECTL_TEXT.search(text))


def is_log(text: str) -> bool:
    first = list(islice(_lines(text), 20))
    stamped = sum(1 for line in first if _LOG_LINE.match(line))
    if not stamped or stamped * 2 < len(first):
        return False
    # kubectl's own warnings above the data are log lines too.
    rest = next((line for line in _lines(text) if not _LOG_LINE.match(line)), "")
    return not (rest.strip() in ("{", "[", "---") or _OBJECT_LINE.match(rest) or _KUBECTL_TEXT.match(rest))


def _is_binary(text: str) -> bool:
    """Tell whether the text starts with zero bytes in it. Zeros at its end are only padding."""
    start = text[:512]
    return "\0" in (start.rstrip("\0") or start)


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text, 0, HEAD_BYTES))


def refuse_binary(name: str, head: bytes) -> None:
    if _is_binary(plain_text.decode(head).text) and not packing(head):
        raise InputError(f"{name}: is not text; give JSON, YAML, a folder, or a .gz, .tar.gz or .zip of those")


def refuse_log(name: str, text: str) -> None:
    if is_log(text):
        raise InputError(f"{name}: is a log, and a log does not hold the objects; give the output of `{DUMP_COMMAND}`")


def refuse_template(name: str, text: str, first_line: int = 1) -> None:
    """Raise an error if text that failed to parse is a Helm template that was never rendered."""
    if action := _TEMPLATE_ACTION.search(text):
        line = first_line + text.count("\n", 0, action.end())
        raise InputError(
            f"{name}:{line}: is a Helm template that was not rendered; give the output of `helm template CHART`"
        ) from None
