"""The `Source` that the readers build: a tree, and where each of its lines came from."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from ddplint.places import Span
from ddplint.sources.python.source import Source


class Document(Protocol):
    """A file as the user sees and edits it."""

    path: Path

    def lines(self, cell: int | None) -> Sequence[str]: ...

    def replaced(self, changes: Sequence[tuple[Span, str]]) -> bytes: ...


class Origin(NamedTuple):
    """Where a line of a program stands in its document."""

    cell: int | None
    line: int
    margin: int = 0  # characters dropped from its start, such as `# MAGIC `


class Program(Source):
    def __init__(
        self, document: Document, text: str, tree: ast.Module, origins: Sequence[Origin] = ()
    ) -> None:
        """Without `origins`, the lines of `text` are the document's own."""
        self.path = document.path
        self.text = text
        self.tree = tree
        self._document = document
        self._origins = origins

    def span(self, node: ast.expr | ast.stmt) -> Span:
        cell, line, column = self._place(node.lineno, node.col_offset)
        _, end_line, end_column = self._place(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(self.path, line, column, end_line, end_column, cell)

    def lines(self, cell: int | None) -> Sequence[str]:
        return self._document.lines(cell)

    def replaced(self, changes: Sequence[tuple[Span, str]]) -> bytes:
        return self._document.replaced(changes)

    @cached_property
    def _parsed_lines(self) -> list[str]:
        return self.text.split("\n")

    def _place(self, line: int, utf8_offset: int) -> tuple[int | None, int, int]:
        # Before Python 3.12, a node inside a multi-line f-string can lie off the end of the text.
        line = min(line, len(self._parsed_lines))
        text = self._parsed_lines[line - 1]
        offset = max(utf8_offset, 0)
        column = 1 + (offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore")))
        if not self._origins:
            return None, line, column
        origin = self._origins[line - 1]
        return origin.cell, origin.line, column + origin.margin
