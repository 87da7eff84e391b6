"""Finds where a logical line ends and how deep it nests, without parsing it.

`tokenize` can't do this: before Python 3.12 it misreads newer f-strings, and it stops at the first error.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ddplint.sources.python.limits import MAX_LIBCST_CHARACTERS, MAX_LIBCST_NESTING, MAX_NESTING

_GAP = re.compile(r"(?:[ \t\f\n]+|#[^\n]*)*")
_CODE_TOKEN = re.compile(
    r"""#[^\n]*|\\\n|(?P<prefix>(?i:r[bft]|[bft]r|[rbuft])?)(?P<quote>"{3}|'{3}|["'])|\w+|\S|\n"""
)
_STRING_TOKEN = re.compile(r"""\\[^{}]|["'\n{}]""")
_OPERATORS = frozenset([*"+-*/%@&|^~<>.", "and", "or", "not", "if", "for", "await", "lambda"])
# A bracket takes libcst's parser through every level of its expression grammar.
_LIBCST_BRACKET_COST = 10


class LogicalLine(NamedTuple):
    start: int
    end: int  # before any trailing comment
    depth: int  # an upper estimate of its syntax tree's depth
    t_prefixes: list[int]  # where the `t` of each t-string stands


@dataclass(slots=True)
class _Level:
    """An open bracket, string or replacement field."""

    is_field: bool = False
    quote: str = ""  # set while reading a string's text or a field's format spec
    has_fields: bool = False
    chain: int = 0  # operators since the last comma
    inner: int = 0  # the deepest level closed since the last comma
    deepest: int = 0
    open_lambdas: int = 0  # their commas separate parameters, not items

    def end_item(self) -> int:
        self.deepest = max(self.deepest, self.chain + self.inner)
        self.chain = self.inner = 0
        return self.deepest


def logical_lines(text: str) -> Iterator[LogicalLine]:
    position = 0
    while (position := _skip_gap(text, position)) < len(text):
        line = logical_line(text, position)
        yield line
        position = max(line.end, position + 1)


def _skip_gap(text: str, position: int) -> int:
    """The first position from `position` on that is neither white space nor a comment."""
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def logical_line(text: str, start: int) -> LogicalLine:
    return _Scanner(text, start, bracket_cost=1, string_cost=0).scan()


def is_safe_for_libcst(statement: str) -> bool:
    """Whether libcst can parse one logical line without running out of stack or memory."""
    if len(statement) > MAX_LIBCST_CHARACTERS:
        return False
    # libcst also nests the parts of an implicitly concatenated string.
    return _Scanner(statement, 0, _LIBCST_BRACKET_COST, string_cost=1).scan().depth <= MAX_LIBCST_NESTING


def open_quotes(text: str) -> set[str]:
    """The quotes of the strings that an expression has opened and not closed by the end of `text`."""
    scanner = _Scanner("(" + text, 0, bracket_cost=1, string_cost=0)
    scanner.read()
    return {level.quote for level in scanner.levels if level.quote}


class _Scanner:
    def __init__(self, text: str, start: int, bracket_cost: int, string_cost: int) -> None:
        self.text = text
        self.start = self.position = self.end = start
        self.bracket_cost = bracket_cost
        self.string_cost = string_cost
        self.levels = [_Level()]
        self.t_prefixes: list[int] = []

    def scan(self) -> LogicalLine:
        self.read()
        while len(self.levels) > 1:
            self.end = len(self.text)
            self._close()
        return LogicalLine(self.start, self.end, self.levels[0].end_item(), self.t_prefixes)

    def read(self) -> None:
        # The rest of a line that is past the limit doesn't matter, and may be megabytes long.
        # Strings add no depth, but at most every other level is one.
        while (level := self.levels[-1]).chain <= MAX_NESTING and len(self.levels) <= 3 * MAX_NESTING:
            token = (_STRING_TOKEN if level.quote else _CODE_TOKEN).search(self.text, self.position)
            if token is None or (token[0] == "\n" and len(self.levels) == 1):
                break
            self.position = token.end()
            if level.quote:
                self._read_string(level, token)
            elif token[0][0] == "#":
                continue
            else:
                self._read_code(level, token)
            self.end = self.position

    def _read_code(self, level: _Level, token: re.Match[str]) -> None:
        word = token[0]
        if token["quote"]:
            level.chain += self.string_cost
            prefix = token["prefix"].lower()
            if "t" in prefix:
                self.t_prefixes.append(token.start() + prefix.index("t"))
            self.levels.append(_Level(quote=token["quote"], has_fields="f" in prefix or "t" in prefix))
        elif word in _OPERATORS:
            level.chain += 1
            level.open_lambdas += word == "lambda"
        elif word in ("(", "[", "{"):
            level.chain += 1
            self.levels.append(_Level())
        elif word in (")", "]", "}") and len(self.levels) > 1:
            self._close()
        elif word == ":" and level.is_field:
            level.quote, level.has_fields = self.levels[-2].quote, True
        elif word == ":" and level.open_lambdas:
            level.open_lambdas -= 1
        elif word in (",", ";") and not level.open_lambdas:
            level.end_item()

    def _read_string(self, level: _Level, token: re.Match[str]) -> None:
        if token[0] == "{" and level.has_fields:
            if not level.is_field and self.text.startswith("{{", token.start()):
                self.position += 1
            else:
                self.levels.append(_Level(is_field=True))
        elif level.is_field:
            if token[0] == "}":
                self._close()
        elif self.text.startswith(level.quote, token.start()):
            self.position = token.start() + len(level.quote)
            self._close()
        elif token[0] == "\n" and len(level.quote) == 1:  # never closed
            self.position = token.start()
            self._close()

    def _close(self) -> None:
        closed = self.levels.pop()
        is_string = closed.quote and not closed.is_field
        parent = self.levels[-1]
        parent.inner = max(parent.inner, closed.end_item() + (0 if is_string else self.bracket_cost))
