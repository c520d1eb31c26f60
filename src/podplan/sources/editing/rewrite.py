"""Moves a document's text to a new value step by step, reading it back after each."""

from dataclasses import replace
from typing import Any

from podplan.objects.errors import InputError
from podplan.sources.editing.differences import next_change
from podplan.sources.editing.splices import Splicer
from podplan.sources.editing.style import style_of
from podplan.sources.syntax.excerpts import Excerpt, tree

_MOST_STEPS = 300


def rewrite(excerpt: Excerpt, written: str, target: Any, newline: str) -> str | None:
    """Change `written` so that it parses as `target`. Return None if no small change does that.

    `written` is the excerpt as it stands in the file, with any clutter that the excerpt has blanked out. When a change
    to an anchored value shows through an alias, a later step writes the old value in place of that alias.
    """
    style = style_of(excerpt.text, tree(excerpt), newline)
    for _ in range(_MOST_STEPS):
        try:
            documents = excerpt.parse()
        except InputError:
            return None
        if len(documents) != 1:
            return None
        step = next_change(documents[0][1], target)
        if step is None:
            return written
        splices = Splicer(excerpt.text, tree(excerpt), style).splices(step, target)
        text = excerpt.text
        for start, end, inserted in reversed(splices):
            text = text[:start] + inserted + text[end:]
            written = written[:start] + inserted + written[end:]
        if text == excerpt.text:
            return None
        excerpt = replace(excerpt, text=text)
    return None
