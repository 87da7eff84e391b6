import ast
import codecs
import os
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import pytest

from ddplint.places import Span
from ddplint.sources.python.files import parse_source, read_bytes, read_lines, read_source
from ddplint.sources.python.source import UnreadableError

PATH = Path("/project/train.py")
SCRIPT = "#\n#\nif x:\n\té = run('é', a,\n\t\tb)\n"
SAVED = {
    "plain": SCRIPT.encode(),
    "crlf": SCRIPT.replace("\n", "\r\n").encode(),
    "cr": SCRIPT.replace("\n", "\r").encode(),
    "mixed": SCRIPT.replace("\n", "\r", 1).replace("\n", "\r\n", 2).encode(),
    "bom": codecs.BOM_UTF8 + SCRIPT.encode(),
    "latin-1": ("# é -*- coding: latin-1 -*-" + SCRIPT[1:]).encode("latin-1"),
    "gbk on line 2, cr": ("#\n# coding=gbk 模型" + SCRIPT[3:]).replace("\n", "\r").encode("gbk"),
    "form feed": ("\f\n# \f \x1c \u2028 \x85" + SCRIPT[3:]).encode(),
    "no final newline": SCRIPT.rstrip().encode(),
}


def call_span(source):
    return source.span(next(node for node in ast.walk(source.tree) if isinstance(node, ast.Call)))


def refusal(data):
    with pytest.raises(UnreadableError) as caught:
        parse_source(PATH, data)
    return caught.value.problem


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_spans_and_edits_do_not_depend_on_how_the_file_was_saved(data):
    source = parse_source(PATH, data)
    span = call_span(source)
    assert span == Span(PATH, 4, 6, 5, 5)
    assert list(source.lines(None)[3:]) == ["\té = run('é', a,", "\t\tb)"]
    assert read_lines(PATH, {PATH: data}, None) == source.lines(None)
    changes = [(Span(PATH, 5, 3, 5, 4), "c"), (replace(span, end_line=4, end_column=9), "go")]
    assert source.replaced(changes) == data.replace(b"run", b"go").replace(b"\tb)", b"\tc)")


def test_a_new_line_ends_like_the_line_that_it_splits():
    source = parse_source(PATH, b"a = (1,\n2,\r\n3)")
    changes = [(Span(PATH, line, 2, line, 2), "\n") for line in (2, 3)]
    assert source.replaced(changes) == b"a = (1,\n2\r\n,\r\n3\n)"


@pytest.mark.parametrize(
    ("data", "line", "words"),
    [
        (b"x = 1\r\n\r\ny = '\xe9'\r\n", 3, "0xe9 is not valid utf-8"),
        (b"# \xe9\n", 1, "0xe9 is not valid utf-8"),
        (b"# coding: klingon\n", 1, "klingon"),
        (b"# coding: hex\n", 1, "hex"),
        ("x = 1".encode("utf-16"), None, "UTF-16"),
        (b"\x7fELF\x02\x01\x00\x00", None, "binary"),
        (b"x = 1\ndef f(:\n", 2, "syntax error"),
        (b"x = 1\nprint 'hello'\n", 2, "syntax error"),
    ],
)
def test_unreadable_content_is_refused_with_its_cause(data, line, words):
    problem = refusal(data)
    assert problem.line == line
    assert words in problem.message


def test_warnings_about_the_code_do_not_leak():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        parse_source(PATH, b"x = '\\d'\ny = 1if x else 2\ntype T = f'\\d{x['a']}'\n")
    assert caught == []


def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "loop.py").symlink_to("loop.py")
    for name in ("pipe.py", "loop.py", "missing.py", ".", "nul\0.py"):
        with pytest.raises(UnreadableError):
            read_bytes(tmp_path / name, {})
        assert read_lines(tmp_path / name, {}, None) == ()


def test_the_overlay_stands_in_for_the_disk(tmp_path):
    path = tmp_path / "a.py"
    path.write_text("disk\n")
    assert read_source(path, {}).text == "disk\n"
    assert read_source(path, {path: b"overlay\n"}).text == "overlay\n"


def test_lines_of_a_launcher_survive_a_stray_byte():
    path = Path("/run.sh")
    assert read_lines(path, {path: b"# caf\xe9\r\ntorchrun a.py\r\n"}, None) == [
        "# caf\ufffd",
        "torchrun a.py",
    ]


def test_ordinary_files_do_not_import_libcst():
    program = (
        "import sys, pathlib, ddplint.codemods.planning, ddplint.sources.python.files as files\n"
        "files.parse_source(pathlib.Path('a.py'), b'x = 1')\n"
        "print('libcst' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
