"""The lines that findings point at, for showing them and for reading their comments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

LineReader = Callable[[Path, int | None], Sequence[str]]


def line_reader(overlay: Mapping[Path, bytes]) -> LineReader:
    """Reads each file or cell once."""

    @cache
    def lines(path: Path, cell: int | None) -> Sequence[str]:
        from ddplint.sources.python.files import read_lines

        return read_lines(path, overlay, cell)

    return lines
