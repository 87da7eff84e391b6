"""Reads `# noqa` and `# ddplint: ignore` comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ddplint.findings import Finding
from ddplint.places import Span
from ddplint.sources.lines import LineReader

# `tokenize` would stop at a notebook's magics, at a launcher and at syntax newer than its own.
_STRING_OR_COMMENT = re.compile(
    r"""
      \#[^\n]*
    | \"\"\" [^"\\]* (?: (?: \\. | "(?!"") ) [^"\\]* )* \"\"\"
    | '''    [^'\\]* (?: (?: \\. | '(?!'') ) [^'\\]* )* '''
    | " [^"\\\n]* (?: \\. [^"\\\n]* )* "
    | ' [^'\\\n]* (?: \\. [^'\\\n]* )* '
    | \\.
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(
    r"""
    \#\s* (?:
        noqa\b (?P<noqa> \s*: (?: [\s,]* (?: [a-z]+\d+ | ddp ) \b )* | (?: [\s,]+ [a-z]+\d+ \b )+ )?
      | ddplint \s*:\s* ignore (?![\w-]) (?P<ignore> \s*\[ [^\]]* | \s*: [\w\s,]* | (?: [\s,]+ ddp\d+ )+ )?
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OUR_CODE = re.compile(r"\bDDP\d*\b")


class Suppressions:
    def __init__(self, lines: LineReader) -> None:
        self._lines = lines
        self._comments: dict[tuple[Path, int | None], dict[int, str]] = {}

    def silence(self, finding: Finding) -> bool:
        # A bare comment on a related line was written for something else.
        return self.cover(finding.code, finding.span) or any(
            self.cover(finding.code, label.span, bare=False) for label in finding.related
        )

    def cover(self, code: str, span: Span, bare: bool = True) -> bool:
        """Whether a comment on a line of `span` names `code` or, if `bare`, names no code."""
        for directive in self._directives(span):
            listed = directive["noqa"] or directive["ignore"]
            if code.startswith(tuple(_OUR_CODE.findall(listed.upper()))) if listed else bare:
                return True
        return False

    def _directives(self, span: Span) -> Iterator[re.Match[str]]:
        key = span.path, span.cell
        lines = self._lines(*key)
        for number, line in enumerate(lines[span.line - 1 : span.end_line], span.line):
            if _DIRECTIVE.search(line):
                if key not in self._comments:
                    self._comments[key] = _comments(lines)
                yield from _DIRECTIVE.finditer(self._comments[key].get(number, ""))


def _comments(lines: Sequence[str]) -> dict[int, str]:
    text = "\n".join(lines)
    comments = {}
    number, counted = 1, 0
    for token in _STRING_OR_COMMENT.finditer(text):
        if token[0].startswith("#"):
            number += text.count("\n", counted, token.start())
            counted = token.start()
            comments[number] = token[0]
    return comments
