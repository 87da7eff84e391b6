"""Follows a notebook's shell lines, in which `{x}` and `$x` may be Python variables."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ddplint.sources.python.source import ShellText
from ddplint.sources.shell.expansion import unknown_value
from ddplint.sources.shell.interpreter import Shell
from ddplint.sources.shell.state import State
from ddplint.sources.shell.words import MANY, MAX_TEXT, ONE, Places, Text

_PYTHON_FIELD = re.compile(r"(?<![${])\{([A-Za-z_][^{}\n]*)\}")


def read_notebook(shell: Shell, places: Places, texts: Sequence[ShellText], names: Mapping[str, str]) -> None:
    kernel = State()
    for text in texts:
        source = _filled(places.add(text.text, text.start), names)
        state = kernel if text.persists else kernel.copy()
        for match in re.finditer(r"\$(\w+)", source.chars):
            if match[1] in names:
                state.set(match[1], source[match.start() : match.end()].made(names[match[1]]))
        shell.read(source, state)


def _filled(text: Text, names: Mapping[str, str]) -> Text:
    chars: list[str] = []
    origins: list[int] = []
    position = 0
    for match in _PYTHON_FIELD.finditer(text.chars):
        place = text[match.start() : match.end()]
        is_known = match[1] in names and len(origins) < MAX_TEXT
        value = place.made(names[match[1]]) if is_known else unknown_value(match[1], place)[0]
        for part in (text[position : match.start()], value):
            chars.append(part.chars)
            origins += part.origins
        position = match.end()
    return Text("".join(chars) + text.chars[position:], (*origins, *text.origins[position:]))


def python_constants(tree: ast.Module) -> dict[str, str]:
    """The text of each variable that is set just once, to a literal or an f-string."""
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    stores = Counter(node.id for node in nodes if not isinstance(node.ctx, ast.Load))
    names: dict[str, str] = {}
    for assignment in _assignments(tree):
        match assignment:
            case ast.Name(name), (ast.Constant() | ast.JoinedStr()) as value if stores[name] == 1:
                parts = value.values if isinstance(value, ast.JoinedStr) else [value]
                text = "".join(_text(part, names) for part in parts[:200])
                names[name] = text if len(text) < MAX_TEXT and len(parts) <= 200 else MANY
    return names


def _assignments(tree: ast.Module) -> Iterator[tuple[ast.expr, ast.expr]]:
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                yield from zip(targets, values, strict=True)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield target, value


def _text(node: ast.expr, names: Mapping[str, str]) -> str:
    match node:
        case ast.Constant(value) if not isinstance(value, int) or value.bit_length() < 64:
            return str(value)
        case ast.FormattedValue(ast.Name(name), -1, None):
            return names.get(name, unknown_value(name, Text())[0].chars)
    return ONE
