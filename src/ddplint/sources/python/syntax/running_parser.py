"""The running Python's own parser."""

from __future__ import annotations

import ast
import warnings


def parse_quietly(text: str) -> ast.Module:
    # Warnings about users' code, such as an invalid escape, are not ours to print or to raise.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def parses(text: str) -> bool:
    try:
        parse_quietly(text)
    except SyntaxError:
        return False
    return True
