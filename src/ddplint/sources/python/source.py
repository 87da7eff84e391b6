"""A user's program text: its syntax tree, and the way from tree positions back to the file."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ddplint.places import Problem, Span


class UnreadableError(Exception):
    """A file that yields no program at all."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


@dataclass(frozen=True, slots=True)
class ShellText:
    """Shell commands inside a notebook."""

    text: str
    start: Span  # where the first character of `text` stands
    persists: bool = False  # `%cd` and `%env` outlive their line, unlike `!cd` and `%%bash`


class Source(ABC):
    """One Python program: a file, a notebook's cells, or a script that a cell writes out."""

    path: Path  # the file on disk
    text: str  # the Python that `tree` was parsed from, with "\n" line ends
    tree: ast.Module
    is_notebook: bool = False
    problems: Sequence[Problem] = ()  # parts that were left out, such as a cell that doesn't parse
    shell: Sequence[ShellText] = ()
    written: Mapping[str, Source] = {}  # `%%writefile` scripts, by the path that the cell gives

    @abstractmethod
    def span(self, node: ast.expr | ast.stmt) -> Span:
        """Where a node of `tree` stands in the file."""

    @abstractmethod
    def lines(self, cell: int | None) -> Sequence[str]:
        """The lines of the file, or of one cell, as the user sees them and without line ends."""

    @abstractmethod
    def replaced(self, changes: Sequence[tuple[Span, str]]) -> bytes:
        """The file's bytes with each span replaced by its text, and no other byte changed.

        Spans don't overlap. A "\\n" in a text becomes the line end that the file uses there.
        """
