"""Which quotes a new string should use."""

from __future__ import annotations

import ast
import re
from collections import Counter

from ddplint.places import Span
from ddplint.sources.python.source import Source
from ddplint.sources.python.syntax.logical_lines import open_quotes

_COMMENT_OR_STRING = re.compile(r"""#.*|("{3}|'{3})(?s:.*?)\1|(["'])(?:\\.|[^\\\n])*?\2""")


class Quotes:
    def __init__(self, source: Source) -> None:
        programs = [source, *source.written.values()]
        used = Counter(
            match[2] for program in programs for match in _COMMENT_OR_STRING.finditer(program.text)
        )
        self._preferred = "'\"" if used["'"] > used['"'] else "\"'"
        self._source = source
        self._f_strings = [
            program.span(node)
            for program in programs
            for node in ast.walk(program.tree)
            if isinstance(node, ast.JoinedStr)
        ]

    def allowed_at(self, span: Span) -> str:
        """The file's usual quote first. Before Python 3.12, a field can't hold its f-string's quote."""
        around = [
            string for string in self._f_strings if string.order < span.order and _ends_after(string, span)
        ]
        if not around:
            return self._preferred
        outermost = min(around, key=lambda string: string.order)
        lines = list(self._source.lines(span.cell)[outermost.line - 1 : span.line])
        lines[-1] = lines[-1][: span.column - 1]
        taken = open_quotes("\n".join(lines)[outermost.column - 1 :])
        return "".join(quote for quote in self._preferred if quote not in taken)


def _ends_after(first: Span, second: Span) -> bool:
    return first.cell == second.cell and (first.end_line, first.end_column) > (second.line, second.column)
