"""Rebuilds the f-strings that the running Python can't parse, as `ast.JoinedStr` nodes."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from ddplint.sources.python.syntax.running_parser import parse_quietly

MARKER = "_"


class StandIn(NamedTuple):
    """A string that was overwritten with `(_(field)(field)...)`."""

    start: int
    end: int
    template: ast.expr  # the string, with a placeholder for each field's expression


def fields_of(node: cst.CSTNode) -> Iterator[cst.FormattedStringExpression]:
    """A string's replacement fields in order, with those of its format specs."""
    parts = node.children
    if isinstance(node, cst.FormattedStringExpression):
        yield node
        parts = node.format_spec or ()
    for part in parts:
        yield from fields_of(part)


def template_of(node: cst.BaseString) -> ast.expr:
    statement = parse_quietly(f"({_spelled_plainly(node)})").body[0]
    assert isinstance(statement, ast.Expr)
    return statement.value


def restore_strings(tree: ast.Module, characters: Sequence[str], stand_ins: Sequence[StandIn]) -> None:
    if not stand_ins:
        return
    line_starts = [0, *(index + 1 for index, text in enumerate(characters) if text.endswith("\n"))]

    def position(index: int) -> tuple[int, int]:
        line = bisect_right(line_starts, index)
        return line, len("".join(characters[line_starts[line - 1] : index]).encode())

    templates = {}
    for start, end, template in stand_ins:
        for node in ast.walk(template):
            if isinstance(node, ast.expr):
                node.lineno, node.col_offset = position(start)
                node.end_lineno, node.end_col_offset = position(end)
        templates[position(start + 1)] = template
    _Restorer(templates).visit(tree)


def _spelled_plainly(node: cst.CSTNode) -> str:
    if isinstance(node, cst.ConcatenatedString):
        return f"{_spelled_plainly(node.left)} {_spelled_plainly(node.right)}"
    if isinstance(node, cst.FormattedString):
        return node.start + "".join(map(_spelled_plainly, node.parts)) + node.end
    if isinstance(node, cst.FormattedStringExpression):
        conversion = f"!{node.conversion}" if node.conversion else ""
        spec = ":" + "".join(map(_spelled_flat, node.format_spec)) if node.format_spec else ""
        return "{" + MARKER + "=" * bool(node.equal) + conversion + spec + "}"
    return cst.Module(()).code_for_node(node)


def _spelled_flat(part: cst.CSTNode) -> str:
    """Older Pythons allow no field in the format spec of a field that is itself in one."""
    return ("{" + MARKER + "}") * len(list(fields_of(part))) or _spelled_plainly(part)


class _Restorer(ast.NodeTransformer):
    def __init__(self, templates: dict[tuple[int, int], ast.expr]) -> None:
        self.templates = templates

    def visit_Call(self, node: ast.Call | ast.Name) -> ast.AST:
        template = self.templates.pop((node.lineno, node.col_offset), None)
        if template is None:
            return self.generic_visit(node)
        expressions: list[ast.expr] = []
        chain: ast.expr = node
        while isinstance(chain, ast.Call):
            whole = ast.copy_location(ast.Tuple(chain.args, ast.Load()), chain)
            expressions.append(self.visit(chain.args[0] if len(chain.args) == 1 else whole))
            chain = chain.func
        _fill(template, expressions)
        return template

    visit_Name = visit_Call


def _fill(string: ast.expr | None, expressions_last_first: list[ast.expr]) -> None:
    for part in string.values if isinstance(string, ast.JoinedStr) else ():
        if isinstance(part, ast.FormattedValue):
            part.value = expressions_last_first.pop()
            _fill(part.format_spec, expressions_last_first)
