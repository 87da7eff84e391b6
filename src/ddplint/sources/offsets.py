"""Turns offsets in a file's text into spans."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from ddplint.places import Span


class Offsets:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def span(self, start: int, end: int) -> Span:
        first, last = bisect_right(self._starts, start), bisect_right(self._starts, end)
        return Span(
            self._path, first, start - self._starts[first - 1] + 1, last, end - self._starts[last - 1] + 1
        )

    def spans(self, pattern: re.Pattern[str]) -> Iterator[Span]:
        return (self.span(*match.span()) for match in pattern.finditer(self._text))
