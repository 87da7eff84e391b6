"""Python text of any version to a syntax tree of the running one."""

from __future__ import annotations

import ast

from ddplint.sources.python.limits import MAX_COMMAS, MAX_NESTING
from ddplint.sources.python.syntax.nesting import too_deep_line
from ddplint.sources.python.syntax.running_parser import parse_quietly


class ParseError(Exception):
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line
        self.message = message


def parse(text: str) -> tuple[str, ast.Module]:
    """The text that was parsed, whose characters stand where those of `text` do, and its tree."""
    if text.count(",") > MAX_COMMAS:
        raise ParseError(None, f"too large to read: the limit is {MAX_COMMAS:,} commas")
    if line := too_deep_line(text):
        limit = f"the limit is {MAX_NESTING:,} operators in one expression, or `elif`s in one statement"
        raise ParseError(line, f"nested too deeply to read: {limit}")
    try:
        return _parse_any_version(text)
    except SyntaxError as error:
        raise ParseError(error.lineno or None, f"syntax error: {error.msg}") from None
    except (RecursionError, MemoryError):  # the parser reports its own stack overflow as a MemoryError
        raise ParseError(None, "nested too deeply, or too large, for Python to parse") from None
    except ValueError:
        raise ParseError(None, "holds a NUL or half of a surrogate pair, which Python can't parse") from None


def _parse_any_version(text: str) -> tuple[str, ast.Module]:
    try:
        return text, parse_quietly(text)
    except SyntaxError:
        from ddplint.sources.python.syntax.newer_syntax import parse_newer  # imports libcst

        return parse_newer(text)
