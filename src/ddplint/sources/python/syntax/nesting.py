"""Spots text that nests past the limit before it is parsed: a deep enough tree crashes Python 3.10."""

from __future__ import annotations

import re

from ddplint.sources.python.limits import MAX_NESTING
from ddplint.sources.python.syntax.logical_lines import logical_lines

_ALL_BUT_OPERATORS = bytes(set(range(256)) - set(b"+-*/%@&|^~<>.([\0"))
# Python 3.10 survives a tree this deep, so a `def` inside a string can't hide one that it wouldn't.
_SURVIVABLE_DEPTH = 25_000
_ELIF = re.compile(r"elif\b")


def too_deep_line(text: str) -> int | None:
    """The first line at which the nesting passes `MAX_NESTING`."""
    if not _may_be_too_deep(text):
        return None
    elifs_by_indent: dict[int, int] = {}
    for line in logical_lines(text):
        indent = line.start - text.rfind("\n", 0, line.start)
        elifs = elifs_by_indent.get(indent, 0) + 1 if _ELIF.match(text, line.start) else 0
        elifs_by_indent[indent] = elifs
        if max(elifs, line.depth) > MAX_NESTING:
            return text.count("\n", 0, line.start) + 1
    return None


def _may_be_too_deep(text: str) -> bool:
    """Clears nearly every file at the cost of a copy: no expression goes on across a `def`."""
    operators = text.encode(errors="replace").replace(b"def ", b"\0").translate(None, _ALL_BUT_OPERATORS)
    return (
        len(operators) > _SURVIVABLE_DEPTH
        or max(map(len, operators.split(b"\0"))) > MAX_NESTING
        or text.count("elif") > MAX_NESTING
    )
