import ast
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddplint.codemods.errors import EditError
from ddplint.codemods.rewriting import Rewriter, moved
from ddplint.findings import SetArgument, SetEntry, SetItem
from ddplint.sources.python.files import parse_source

PATH = Path("/project/train.py")


def argument(span, position=None):
    return SetArgument(span, "k", False, position)


def entry(span, position=None):
    return SetEntry(span, "kw", "k", False, position)


def calls_of(tree, name="f"):
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == name]


def edited(text, make_edit):
    source = parse_source(PATH, text.encode())
    edits = [make_edit(source.span(call)) for call in calls_of(source.tree)]
    return source.replaced(Rewriter(source).changes(edits * 2)).decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f()", "f(k=False)"),
        ("f(a)  # c", "f(a, k=False)  # c"),
        ("f(a,)", "f(a, k=False,)"),
        ("f( a )", "f( a, k=False )"),
        ("f(a, k = True)", "f(a, k = False)"),
        ("f(k=(None  # c\n))", "f(k=(False  # c\n))"),
        ("f(a, *b)", "f(a, *b, k=False)"),
        ("f(a, *b, **c)", "f(a, *b, k=False, **c)"),
        ("f(x for x in y)", "f((x for x in y), k=False)"),
        ("f(\n    a, b  # c\n)", "f(\n    a, b, k=False  # c\n)"),
        ("f(\n    a,\n    b,  # c\n)", "f(\n    a,\n    b,  # c\n    k=False,\n)"),
        ("f(\n    a,\n    b  # c\n    # d\n)", "f(\n    a,\n    b,  # c\n    k=False\n    # d\n)"),
        ("f(\n    a,  # c\n    **b,\n)", "f(\n    a,  # c\n    k=False,\n    **b,\n)"),
        ("if x:\n\ty = f(a,\n\t      b)", "if x:\n\ty = f(a,\n\t      b,\n\t      k=False)"),
        ("f(  # c\n)", "f(k=False  # c\n)"),
        ("f(a, \\\n  b)", "f(a, \\\n  b, k=False)"),
        ("(m\n .f(a))", "(m\n .f(a, k=False))"),
        ("(m).f(a)", "(m).f(a, k=False)"),
        ("f(a, f(b, f(c)), f(d))", "f(a, f(b, f(c, k=False), k=False), f(d, k=False), k=False)"),
        ("f(a).f(b)", "f(a, k=False).f(b, k=False)"),
        ("x = f'é {f(a)!r:>4}'", "x = f'é {f(a, k=False)!r:>4}'"),
        ('x = f"{f(d["a"])}"', 'x = f"{f(d["a"], k=False)}"'),
        ("f(\r\n a,\n f(b),\r c,\r\n)\n", "f(\r\n a,\n f(b, k=False),\r c,\r\n k=False,\r\n)\n"),
    ],
)
def test_set_argument(before, after):
    assert edited(before, argument) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a, True, c)", "f(a, False, c)"),
        ("f(a, c=1)", "f(a, c=1, k=False)"),
        ("f(*a, k=1)", "f(*a, k=False)"),
    ],
)
def test_set_argument_by_position(before, after):
    assert edited(before, lambda span: argument(span, 1)) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f()", 'f(kw={"k": False})'),
        ('"""Doc."""\nf(a=\'x\')  # "c" "d"', '"""Doc."""\nf(a=\'x\', kw={\'k\': False})  # "c" "d"'),
        ("f(None)", 'f({"k": False})'),
        ("f(kw={})", 'f(kw={"k": False})'),
        ("f(kw={'k': True})", "f(kw={'k': False})"),
        ('f(kw={\'a\': 1}, b="", c="")', "f(kw={'a': 1, 'k': False}, b=\"\", c=\"\")"),
        ('f(kw={\n  "a": 1,  # c\n})', 'f(kw={\n  "a": 1,  # c\n  "k": False,\n})'),
        ("f(kw={**a})", 'f(kw={**a, "k": False})'),
        ("f(kw=dict(a=1))", "f(kw=dict(a=1, k=False))"),
        ("f(kw=dict(k=True))", "f(kw=dict(k=False))"),
        ("f(kw=dict(**a))", 'f(kw={**dict(**a), "k": False})'),
        ("f(kw=a.b)", 'f(kw={**(a.b or {}), "k": False})'),
        ("f(kw=a if b else None)", 'f(kw={**((a if b else None) or {}), "k": False})'),
        ('f"it\'s {f()}", "", ""', 'f"it\'s {f(kw={\'k\': False})}", "", ""'),
    ],
)
def test_set_entry(before, after):
    assert edited(before, lambda span: entry(span, 0)) == after
    assert edited(after, lambda span: entry(span, 0)) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [('f(kw={"a": 1})', 'f(kw={"a": 1, "k": False})'), ("f(kw=dict())", "f(kw=dict(k=False))")],
)
def test_set_item_alone_and_with_the_same_entry_set_from_outside(before, after):
    source = parse_source(PATH, before.encode())
    [call] = calls_of(source.tree)
    item = SetItem(source.span(call.keywords[0].value), "k", False)
    for edits in ([item], [item, entry(source.span(call))]):
        assert source.replaced(Rewriter(source).changes(edits)).decode() == after


@pytest.mark.parametrize(
    ("text", "make_edit", "words"),
    [
        ("f(*a)", lambda span: argument(span, 1), "may already pass `k`"),
        ("f'{f\"{f()}\"}'", entry, "both kinds of quote"),
        ("f(" + "'a' " * 20_000 + ")", argument, "too deeply"),
    ],
    ids=range(3),
)
def test_an_edit_that_could_break_the_call_is_refused(text, make_edit, words):
    with pytest.raises(EditError, match=words):
        edited(text, make_edit)


GAPS = st.sampled_from(["", " ", "\n    ", "\r\n\t", "  # é, (\n  ", "\n\n  # note\n  ", " \\\n "])
POSITIONAL = [
    "a",
    "*rest",
    "(b)",
    "'é)'",
    "lambda p, q: p",
    "g(\n1,\n)",
    "f(c)",
    "f(\n c,\n d\n)",
    '"""\n"""',
]
KEYWORDS = ["z=1", "k=True", "kw={ 'a' : 1, }", "**more"]


@st.composite
def layouts(draw):
    items = draw(st.lists(st.sampled_from(POSITIONAL), max_size=3))
    items += draw(st.lists(st.sampled_from(KEYWORDS), unique=True, max_size=3))
    pieces = [draw(GAPS) + item + draw(GAPS) for item in items]
    trailing_comma = "," if items and draw(st.booleans()) else ""
    return f"f({','.join(pieces)}{trailing_comma}{draw(GAPS)})"


def without_keyword(text, keyword):
    tree = ast.parse(text)
    for call in calls_of(tree):
        call.keywords = [given for given in call.keywords if given.arg != keyword]
    return ast.dump(tree)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(layouts(), st.sampled_from([(argument, "k", "False"), (entry, "kw", "'k': False}")]))
def test_any_layout_parses_differs_only_inside_the_call_and_settles(call, kind):
    make_edit, keyword, value = kind
    head, tail = "if x:\r\n    é = ", ", g(1)  # end\ny = 2"
    before = head + call + tail
    after = edited(before, make_edit)

    assert after.startswith(head + "f(") and after.endswith(")" + tail)
    assert without_keyword(after, keyword) == without_keyword(before, keyword)
    for node in calls_of(ast.parse(after)):
        [given] = [given for given in node.keywords if given.arg == keyword]
        assert ast.unparse(given.value).endswith(value)
    assert [after.count(comment) for comment in ("# é, (", "# note")] == [
        call.count("# é, ("),
        call.count("# note"),
    ]
    assert edited(after, make_edit) == after

    old, new = parse_source(PATH, before.encode()), parse_source(PATH, after.encode())
    changes = Rewriter(old).changes(make_edit(old.span(node)) for node in calls_of(old.tree))
    for name in "fg":
        expected = [(span.line, span.column) for span in map(new.span, calls_of(new.tree, name))]
        assert [moved(old.span(node), changes) for node in calls_of(old.tree, name)] == expected
