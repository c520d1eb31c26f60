"""A patch fit to share: the lines around a change may hold env values, arguments or annotations."""

import re
from dataclasses import dataclass, field

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# In flow style or minified JSON, the changed line itself holds its neighbours.
_PRIVATE_VALUE = re.compile(r"""\b(env|args|command|annotations)["']?\s*:[ \t]*[^\s#]""")


@dataclass
class _Change:
    """A run of changed lines, with the number of lines before it in the old file and in the new."""

    old: int
    new: int
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        removed, added = (sum(line.startswith(sign) for line in self.lines) for sign in "-+")
        # An empty range is named by the line before it.
        header = f"@@ -{self.old + bool(removed)},{removed} +{self.new + bool(added)},{added} @@\n"
        return header + "".join(self.lines)


def shareable(patch: str) -> str | None:
    """The same unified diff without context. None if even the changed lines say too much."""
    parts: list[str | _Change] = []
    change: _Change | None = None
    old = new = old_end = new_end = 0
    for line in re.findall(r"[^\n]*\n|[^\n]+", patch):
        if line.startswith("\\"):
            if change:
                change.lines.append(line)
        elif old >= old_end and new >= new_end:
            change = None
            if hunk := _HUNK.match(line):
                (old, old_end), (new, new_end) = _span(hunk[1], hunk[2]), _span(hunk[3], hunk[4])
            else:
                parts.append(line)
        elif line.startswith(" "):
            change, old, new = None, old + 1, new + 1
        elif line.startswith("-") and _PRIVATE_VALUE.search(line):
            return None
        else:
            if change is None:
                change = _Change(old, new)
                parts.append(change)
            change.lines.append(line)
            old, new = old + line.startswith("-"), new + line.startswith("+")
    return "".join(map(str, parts))


def _span(first: str, length: str | None) -> tuple[int, int]:
    count = 1 if length is None else int(length)
    before = int(first) - bool(count)
    return before, before + count
