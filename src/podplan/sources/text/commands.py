"""Reads the prompts and commands in a terminal history, which say what the output below them is about."""

import re
from typing import NamedTuple

from podplan.objects.kinds import kind_named
from podplan.sources.text.values import name_or_none

_PROMPT = re.compile(r"(?:\(\S+\) )?(?:[\w.-]+@[\w.-]+[: ].*?[$#%]|\[.*?\] ?[$#]|PS(?: .*?)?>|[A-Z]:\\.*?>|[$#%>])")
_KUBECTL = re.compile(r"(?:^|[\s$#%>`/\\])(?:kubectl(?:\.exe)?|oc|kc?)\s+(?=(?:.*\s)?(?:get|describe)\s)([^`]*)")
_LONGEST = 1000
_SELECTORS = ("-l", "--selector", "--field-selector")
_TAKE_A_VALUE = (*_SELECTORS, "-n", "--namespace", "-o", "--output", "-L", "--context", "--kubeconfig", "--as")


class Command(NamedTuple):
    """`Command()` stands for output whose command is not shown."""

    verb: str = ""
    kind: str = ""
    names: tuple[str, ...] = ()
    namespace: str | None = None
    selects: bool = False
    # What follows the first pipe.
    pipe: str = ""

    @property
    def narrowed(self) -> bool:
        return bool(self.names or self.selects or self.pipe)

    @property
    def drops_lines(self) -> bool:
        """Tell whether lines that stand together here may have had others between them."""
        return bool(self.pipe) and not re.fullmatch(r"\s*(?:head|tail|less|more|e?grep\b.*\s-\w*[ABC])[^|]*", self.pipe)


def read_command(line: str) -> Command | None:
    """Parse a prompt or a kubectl command. Return None for any other line."""
    line = line.strip()[:_LONGEST]
    if match := _KUBECTL.search(line):
        arguments, _, pipe = match[1].partition("|")
        return _parse(arguments.split(), pipe)
    return Command() if _PROMPT.match(line) else None


def _parse(words: list[str], pipe: str) -> Command:
    flags: dict[str, str] = {}
    plain: list[str] = []
    remaining = iter(word.strip("\"'") for word in words)
    for word in remaining:
        if word in _TAKE_A_VALUE:
            flags[word] = next(remaining, "")
        elif word.startswith("--"):
            flag, _, value = word.partition("=")
            flags[flag] = value
        elif word.startswith("-"):
            flags[word[:2]] = word[2:].removeprefix("=")
        elif word.startswith((">", ";", "&", "#", "2>")):
            break
        else:
            plain += word.split("/", 1)
    if len(plain) < 2:
        return Command()
    verb, resource, *names = plain
    kind = kind_named(resource)
    namespace = flags.get("-n") or flags.get("--namespace") or ""
    selects = any(flag in flags for flag in _SELECTORS)
    return Command(verb, kind.name if kind else resource, tuple(names), name_or_none(namespace), selects, pipe)
