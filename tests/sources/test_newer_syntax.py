import ast
from pathlib import Path

import libcst
import pytest

from ddplint.sources.python.files import parse_source
from ddplint.sources.python.source import UnreadableError

PATH = Path("/project/train.py")
NEWER = [
    "def f[T: (int, str), *Ts, **P](x: T): go(1)",
    "def f[T = int](x): go(1)",
    "class A[\n    T,  # é\n\n    U,\n](B, k=go(1)): pass",
    "class É[É]: go(1)",
    "if x:\n\ttype Pair[T] = go(1)",
    "a = 1; type B = int; go(1)",
    "try: pass\nexcept* E: go(1)",
    "try: pass\nexcept A, B: go(1)",
    "try: pass\nexcept* A, B,: go(1)",
    "x[*a, go(1)]",
    "def f(*args: *Ts): go(1)",
    'print(f"é {d["é"]!r:>{go(1)}} #")',
    'print(f"{"\\n".join(x)}", go(1))',
    'x = f"{\n    go(1)  # it\'s {\n}"',
    'x = f"{f"{f"{go(1)}"}"}"',
    'x = ("a"  # c\n     f"{d["k"] = }"\n     f"{go(1), 2}")',
    'x = t"a {go(1)}"',
    'x = f"{a:{b:{go(1)}}}"',
    'x = Rt"\\d" t"b"; go(1)',
    'x = t"""\n{a}\n""", go(1)',
    '@deco(f"{d["k"]}", go(1))\ndef f(): pass',
    'if a: pass\nelif f"{d["k"]}":  # c\n    go(1)',
    'try: f"{d["k"]}"\nfinally: go(1)',
    'match f"{d["k"]}":\n    case 1 if f"{d["k"]}": go(1)',
    'case = f"{d["k"]}", go(1)',
]
if hasattr(libcst, "LazyImport"):
    NEWER += [
        "lazy import os; go(1)",
        "lazy from . import a; go(1)",
        "[*x for x in go(1)]",
        "{**x for x in go(1)}",
    ]


def tree_of(text):
    return parse_source(PATH, text.encode()).tree


@pytest.mark.parametrize("text", NEWER)
def test_newer_syntax_keeps_its_places(text):
    source = parse_source(PATH, f"import a\n{text}\nlast = 1\n".encode())
    [call] = [
        node for node in ast.walk(source.tree) if isinstance(node, ast.Call) and ast.unparse(node) == "go(1)"
    ]
    span = source.span(call)
    assert source.lines(None)[span.line - 1][span.column - 1 : span.end_column - 1] == "go(1)"
    assert source.span(source.tree.body[-1]).line == text.count("\n") + 3


def test_a_newer_f_string_keeps_its_text_and_fields():
    newer = tree_of('x = "a" f"cuda:{d["rank"]!s:>{w}}\\t{{{y}"')
    assert ast.unparse(newer) == ast.unparse(ast.parse("x = f\"acuda:{d['rank']!s:>{w}}\\t{{{y}\""))


@pytest.mark.parametrize(
    "fault",
    ["x = = 1", "x = (1,", "x = 'open", "  x = 1", "x = 1)", "def f[](): pass", "x = $", 'f"{d["k"]}\\xz"'],
)
@pytest.mark.parametrize("line", [1, 4])
def test_a_real_error_among_newer_syntax_gets_its_line(fault, line):
    lines = ["type A = int", 'b = t"{d["k"]}"', "c = 1", "d = 2", "class E[T]: pass"]
    lines.insert(line - 1, fault)
    with pytest.raises(UnreadableError) as caught:
        tree_of("\n".join(lines))
    assert caught.value.problem.line == line
