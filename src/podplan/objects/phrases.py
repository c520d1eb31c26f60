"""Lists in English, for the messages of every layer."""

from collections.abc import Iterable, Sequence


def listed(items: Iterable[str], most: int | None = 3, joiner: str = "and") -> str:
    """Join items as `a, b and c`, or as `a, b, c and 4 more`. One item past `most` is still named."""
    words = list(items)
    return listed_exactly(words, most if most is not None and len(words) > most + 1 else None, joiner)


def listed_exactly(items: Sequence[str], most: int | None = None, joiner: str = "and") -> str:
    """Join items like `listed`, but never name more than `most`. Without `most`, name them all."""
    words = list(items[:most])
    if len(words) < len(items):
        words.append(f"{len(items) - len(words):,} more")
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)
