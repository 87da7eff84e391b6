import ast
import codecs
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddplint.places import Span
from ddplint.sources.python.files import parse_source, read_lines
from ddplint.sources.python.source import UnreadableError

PATH = Path("/project/tune.ipynb")
SCRIPT = Path("/project/tune.py")


def notebook(*sources, as_list=True, **metadata):
    cells = [
        {
            "cell_type": "code",
            "outputs": [{"source": "go(1) é"}],
            "source": text.splitlines(True) if as_list else text,
        }
        for text in sources
    ]
    return {"metadata": metadata, "cells": [{"cell_type": "markdown", "source": ["# Title's"]}, *cells]}


def read(*sources, **metadata):
    return parse_source(PATH, json.dumps(notebook(*sources, **metadata)).encode())


def go_spans(source):
    calls = [node for node in ast.walk(source.tree) if isinstance(node, ast.Call)]
    return [source.span(call) for call in calls if ast.unparse(call.func) == "go"]


def shown(source, span):
    return source.lines(span.cell)[span.line - 1][span.column - 1 : span.end_column - 1]


def test_cells_are_one_program_with_places_in_each_cell():
    source = read("a = 1", "", "\nb = 'é', go(1)\n")
    assert ast.unparse(source.tree) == "a = 1\nb = ('é', go(1))"
    assert ast.dump(ast.parse(source.text), include_attributes=True) == ast.dump(
        source.tree, include_attributes=True
    )
    assert go_spans(source) == [Span(PATH, 2, 10, 2, 15, cell=4)]
    assert source.is_notebook


@pytest.mark.parametrize(
    "cell",
    [
        "%load_ext autoreload\ngo(1)",
        "!echo it's (\ngo(1)",
        "if a:\n    !pip install a \\\n  b \\\nc\nelse:\n\t%cd x\ngo(1)",
        "files = !ls\na, b = %sx ls\ngo(1)",
        "torch.nn?\n??torch\nnp.*load*?\ngo(1)",
        "%%time\ngo(1)",
        "\n#@title Train\n%%capture out\n%%time\ngo(1)",
        "%time go(1)",
        "if a:\n  %time x = go(1)",
        "x = %time go(1)",
        "%time !ls\n%time\ngo(1)",
        "await go(1)",
        "  x = 1\n  go(1)",
        "x = (a\n  % go(1)\n  != 2)",
        "x = a \\\n  %go(1)",
        "x = '''\n!not a command \\\n''', go(1)",
        "x = go(1)  # why?",
        "a != go(1)",
        'print("loss = %f" % go(1))',
        'r"""Why?\n"""\ngo(1)',
        "d['k'], (a, b) = !ls\nd['k']?\ngo(1)",
        "%python\ngo(1)",
        "type A = int\r\ngo(1)\r\n",
        "run = go(1)",
    ],
)
def test_code_among_magics_is_read_in_place(cell):
    source = read(cell)
    assert list(source.problems) == []
    assert [shown(source, span) for span in go_spans(source)] == ["go(1)"]


@pytest.mark.parametrize(
    "cell", ["%%html\n<b>go(1)", "%%bash\ngo(1)", "%sql\nSELECT go(1) FROM t", "%md go(1)\nit's"]
)
def test_cells_in_other_languages_are_skipped(cell):
    source = read(cell)
    assert (source.tree.body, list(source.problems)) == ([], [])


def test_an_empty_file_is_an_empty_notebook():
    source = parse_source(PATH, b"")
    assert (source.tree.body, source.replaced([])) == ([], b"")


def test_a_notebook_in_another_language_holds_no_python():
    assert read("x <- go(1)", kernelspec={"language": "R"}).tree.body == []


@pytest.mark.parametrize(
    ("cell", "text", "line", "column", "persists"),
    [
        ("a = 1\n!torchrun \\\n  a.py", "torchrun \\\n  a.py", 2, 2, False),
        ("out = !python a.py", "python a.py", 1, 8, False),
        ("%pip install torch==2.1", "pip install torch==2.1", 1, 2, False),
        ("pip install torch==2.1", "pip install torch==2.1", 1, 1, False),
        ("%conda install a", "conda install a", 1, 2, False),
        ("%cd src", "cd src", 1, 2, True),
        ("!cd src", "cd src", 1, 2, False),
        ("%env A=b", "export A=b", 1, 1, True),
        ("%env A b c", "export A='b c'", 1, 1, True),
        ("%run -i a.py --x", "python a.py --x", 1, 2, False),
        ("%%bash\ncd a\nls", "cd a\nls", 2, 1, False),
        ("%%script bash\nls", "ls", 2, 1, False),
        ("%sh ls\npwd", "ls\npwd", 1, 5, False),
    ],
)
def test_shell_commands(cell, text, line, column, persists):
    [shell] = read(cell).shell
    assert (shell.text, shell.start.line, shell.start.column, shell.persists) == (
        text,
        line,
        column,
        persists,
    )
    assert shell.start.cell == 2


def test_written_scripts_are_programs_of_their_own():
    source = read("%%writefile a/t.py\nx = 1", "%%writefile -a a/t.py\n\ngo(1)", "%%writefile c.yaml\na: [")
    assert source.tree.body == []
    assert list(source.written) == ["a/t.py"]
    script = source.written["a/t.py"]
    assert ast.unparse(script.tree) == "x = 1\ngo(1)"
    assert go_spans(script) == [Span(PATH, 3, 1, 3, 6, cell=3)]


def test_a_broken_cell_costs_only_itself():
    source = read("a = 1", "%%time\nb = 1\nc = (", "%%writefile t.py\n)", "'\ud83d'", "go(1)")
    assert sorted((problem.cell, problem.line) for problem in source.problems) == [(3, 3), (4, 2), (5, 1)]
    assert ast.unparse(source.tree) == "a = 1\ngo(1)"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (json.dumps(notebook("a")).encode()[:-9], "cut short"),
        (b"[]", "no list of cells"),
        (b'{"worksheets": []}', "format 3"),
        (b'{"cells": [{"source": [1]}]}', "cell 1"),
        (b"[" * 200_000, "too deep"),
        (b"\xff", "UTF-8"),
    ],
    ids=range(6),
)
def test_a_broken_notebook_is_refused(data, words):
    with pytest.raises(UnreadableError, match=words):
        parse_source(PATH, data)
    assert read_lines(PATH, {PATH: data}, 1) == ()


SAVERS = {
    "jupyter": lambda value: json.dumps(value, indent=1, ensure_ascii=False).encode(),
    "kaggle": lambda value: json.dumps(value, separators=(",", ":")).encode(),
    "windows": lambda value: codecs.BOM_UTF8 + json.dumps(value, indent="\t").replace("\n", "\r\n").encode(),
    "html-safe": lambda value: json.dumps(value, indent=2).replace("=", "\\u003d").encode(),
}


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
@pytest.mark.parametrize("as_list", [True, False])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("head", ["", 'a = "\\\\"\n'])
def test_an_edit_is_saved_as_the_notebook_was(save, as_list, line_end, head):
    before = f"{head}x = '🙂', go(1)"
    after = before.replace("go(1)", 'go(1,\n  é="b")')
    if head:
        before, after = (text.replace("\n", line_end) for text in (before, after))
    source = parse_source(PATH, save(notebook("z = 1", before, as_list=as_list)))
    [span] = go_spans(source)
    edited = source.replaced([(replace(span, column=span.end_column - 1), ',\n  é="b")')])
    assert edited == save(notebook("z = 1", after, as_list=as_list))


DATABRICKS = """\
# Databricks notebook source
# MAGIC %pip install torch==2.1

# COMMAND ----------

# MAGIC %md
# MAGIC it's go(2)

# COMMAND ----------

# DBTITLE 1,Train
!nvidia-smi
go(1)

# COMMAND ----------

# MAGIC %%writefile t.py
# MAGIC go(3)

# COMMAND ----------

def broken(:
"""
PERCENT = """\
# %% [markdown]
# !not a command
# %%
# %pip install a \\
#   b
# % of the data
go(1)
# %% language="bash"
# ls
"""


def test_a_databricks_file():
    source = parse_source(SCRIPT, DATABRICKS.encode())
    assert source.is_notebook
    assert go_spans(source) == [Span(SCRIPT, 13, 1, 13, 6)]
    assert go_spans(source.written["t.py"]) == [Span(SCRIPT, 18, 9, 18, 14)]
    assert [(shell.text, shell.start.line) for shell in source.shell] == [
        ("pip install torch==2.1", 2),
        ("nvidia-smi", 12),
    ]
    assert [(problem.cell, problem.line) for problem in source.problems] == [(None, 22)]


def test_a_percent_file():
    source = parse_source(SCRIPT, PERCENT.encode())
    assert source.is_notebook
    assert go_spans(source) == [Span(SCRIPT, 7, 1, 7, 6)]
    assert [shell.text.strip() for shell in source.shell] == ["pip install a \\\n  b", "ls"]


@pytest.mark.parametrize(
    "text", ["def f():\n    a = 1\n# %%\n    go(1)\n", "# %%\n# %%html\ngo(1)\n", "'''\n# %%\n'''\ngo(1)"]
)
def test_cell_marks_cost_a_valid_script_nothing(text):
    source = parse_source(SCRIPT, text.encode())
    assert ast.unparse(source.tree) == ast.unparse(ast.parse(text))
    assert list(source.problems) == []


def test_a_colab_export():
    source = parse_source(
        SCRIPT, b'"""a.ipynb\n\nAutomatically generated by Colab.\n"""\n!pip install a\ngo(1)\n'
    )
    assert go_spans(source) == [Span(SCRIPT, 6, 1, 6, 6)]


PIECES = [
    *"\n\n\n\n\r\t\f !%?\\'\"#(){}[]:=,*é\0",
    *(
        "go(1)",
        "x = ",
        "if a:",
        "    ",
        "'''",
        'f"{',
        't"',
        "type A",
        "def f[T]():",
        "except* ",
        "lambda ",
        "pip ",
    ),
    *(
        "%%time",
        "%time ",
        "%%bash",
        "%sh",
        "%env ",
        "%run ",
        "%%writefile t.py",
        "# %%",
        "# MAGIC ",
        "%python",
    ),
]
CELLS = st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(CELLS, st.booleans())
def test_no_cell_hides_a_later_one_or_misplaces_a_call(cells, as_list):
    source = read(*cells, "go(1)", as_list=as_list)
    assert Span(PATH, 1, 1, 1, 6, len(cells) + 2) in go_spans(source)
    for program in (source, *source.written.values()):
        for span in go_spans(program):
            assert shown(source, span) == "go(1)"
            edited = json.loads(source.replaced([(span, "gone(2)")]))
            restored = ["".join(cell["source"]).replace("gone(2)", "go(1)") for cell in edited["cells"][1:]]
            assert restored == [*cells, "go(1)"]
