"""Reads syntax newer than the running Python, by overwriting it with older syntax of the same width.

libcst sees one logical line at a time, and only those that Python rejects. That keeps it fast and off
deep trees, and leaves Python's own parser to report a real syntax error.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from ddplint.sources.python.syntax.logical_lines import is_safe_for_libcst, logical_lines
from ddplint.sources.python.syntax.newer_strings import (
    MARKER,
    StandIn,
    fields_of,
    restore_strings,
    template_of,
)
from ddplint.sources.python.syntax.running_parser import parse_quietly, parses

# The text before and after a clause that makes it a whole statement, by its first word.
_FRAMES = {
    "@": ("", "\ndef _(): pass"),
    "elif": ("if _: pass\n", ""),
    "else": ("if _: pass\n", ""),
    "try": ("", "\nfinally: pass"),
    "except": ("try: pass\n", ""),
    "finally": ("try: pass\n", ""),
    "case": ("match _:\n ", ""),
}
_FIRST_WORD = re.compile(r"@|\w*")


def parse_newer(text: str) -> tuple[str, ast.Module]:
    """The overwritten text and its tree. Raises `SyntaxError`."""
    characters = list(text)
    stand_ins: list[StandIn] = []
    for line in logical_lines(text):
        for index in line.t_prefixes:  # a t-string evaluates its fields as an f-string does
            characters[index] = "f"
        clause = "".join(characters[line.start : line.end])
        statements = list(_statements(clause))
        if any(parses(before + clause + after) for before, after in statements):
            continue
        if not is_safe_for_libcst(clause):
            break
        for before, after in statements:
            if _overwrite(before + clause + after, line.start - len(before), characters, stand_ins):
                break
        else:
            break  # a real error, which Python is about to report
    older = "".join(characters)
    tree = parse_quietly(older)
    restore_strings(tree, characters, stand_ins)
    return older, tree


def _statements(clause: str) -> Iterator[tuple[str, str]]:
    first = _FIRST_WORD.match(clause)
    word = first[0] if first else ""
    body = "" if not clause.endswith(":") else "\n case _: pass" if word == "match" else " pass"
    if word in _FRAMES:
        before, after = _FRAMES[word]
        yield before, body + after
    if word not in _FRAMES or word == "case":  # `case` may be a variable
        yield "", body


def _overwrite(statement: str, offset: int, characters: list[str], stand_ins: list[StandIn]) -> bool:
    overwriter = _Overwriter(statement, offset, characters, stand_ins)
    try:
        module = cst.parse_module(statement)
        if module.code != statement:  # libcst dropped some white space, so its positions are off
            return False
        MetadataWrapper(module, unsafe_skip_copy=True).visit(overwriter)
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError):
        return False
    except SyntaxError:  # in a string's own text, such as a bad escape
        return False
    return True


class _Overwriter(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, statement: str, offset: int, characters: list[str], stand_ins: list[StandIn]) -> None:
        self.line_starts = list(accumulate((len(line) + 1 for line in statement.split("\n")), initial=offset))
        self.characters = characters
        self.stand_ins = stand_ins
        self.string_parts: set[cst.CSTNode] = set()

    def visit_TypeParameters(self, node: cst.TypeParameters) -> bool:
        self._blank(*self._range(node))
        return False

    def visit_TypeAlias(self, node: cst.TypeAlias) -> None:
        self._move_left(self._range(node)[0], *self._range(node.name))

    def visit_LazyImport(self, node: cst.CSTNode) -> None:
        start, end = self._range(node)
        keyword = next(index for index in range(start, end) if self.characters[index] in ("i", "f"))
        self._move_left(
            start, keyword, keyword + len("import" if self.characters[keyword] == "i" else "from")
        )

    visit_LazyImportFrom = visit_LazyImport

    def visit_ExceptHandler(self, node: cst.ExceptHandler | cst.ExceptStarHandler) -> None:
        if isinstance(node.type, cst.Tuple) and not node.type.lpar:
            # Brackets would take two more characters. A union names the same classes.
            for element in node.type.elements:
                if isinstance(element.comma, cst.Comma):
                    comma = self.characters.index(",", self._range(element.comma)[0])
                    self._write(comma, " " if element is node.type.elements[-1] else "|")

    def visit_ExceptStarHandler(self, node: cst.ExceptStarHandler) -> None:
        self._write(self.characters.index("*", self._range(node)[0]), " ")
        self.visit_ExceptHandler(node)

    def visit_Index(self, node: cst.Index) -> None:
        if node.star:
            self._hide_star(node)

    def visit_Annotation(self, node: cst.Annotation) -> None:
        if isinstance(node.annotation, cst.StarredElement):
            self._hide_star(node.annotation)

    def visit_ListComp(self, node: cst.ListComp | cst.SetComp | cst.GeneratorExp) -> None:
        if isinstance(node.elt, cst.StarredElement):
            self._hide_star(node.elt)

    visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_StarredDictComp(self, node: cst.CSTNode) -> None:
        self._write(self.characters.index("*", self._range(node)[0]), "_:")

    def visit_FormattedString(self, node: cst.BaseString) -> None:
        """Turns `f"a{x}b{y!r}"` into `(_ (x) (y)  )`, which `restore_strings` turns back in the tree."""
        if isinstance(node, cst.ConcatenatedString):
            self.string_parts |= {node.left, node.right}
        if node in self.string_parts or parses(f"({cst.Module(()).code_for_node(node)})"):
            return
        start, end = self._range(node)
        self.stand_ins.append(StandIn(start, end, template_of(node)))
        self._write(start, "(" + MARKER)
        done = start + 2
        for field in fields_of(node):
            opening = self._range(field)[0]
            self._blank(done, opening)
            self._write(opening, "(")
            closing = (
                self._range(field.equal)[0]
                if field.equal
                else self._range(field.whitespace_after_expression)[1]
            )
            self._write(closing, ")")
            done = closing + 1
        self._blank(done, end - 1)
        self._write(end - 1, ")")

    visit_ConcatenatedString = visit_FormattedString

    def _hide_star(self, node: cst.CSTNode) -> None:
        # A space would turn the items into their container; `~` leaves their value unknown.
        self._write(self.characters.index("*", self._range(node)[0]), "~")

    def _range(self, node: cst.CSTNode) -> tuple[int, int]:
        place = self.get_metadata(PositionProvider, node)
        return (
            self.line_starts[place.start.line - 1] + place.start.column,
            self.line_starts[place.end.line - 1] + place.end.column,
        )

    def _move_left(self, target: int, start: int, end: int) -> None:
        word = "".join(self.characters[start:end])
        self._blank(target, end)
        self._write(target, word)

    def _blank(self, start: int, end: int) -> None:
        for index in range(start, end):
            self._write(index, "\\" if self.characters[index].endswith("\n") else " ")

    def _write(self, start: int, text: str) -> None:
        # A line may grow at its end without moving anything.
        for index, character in enumerate(text, start):
            self.characters[index] = character + ("\n" if self.characters[index].endswith("\n") else "")
