import subprocess
import sys
from pathlib import Path

import pytest

from ddplint.sources.python.files import parse_source, read_source
from ddplint.sources.python.source import UnreadableError

# In a process of its own, since the failure to guard against is a crash of the interpreter.
READER = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from ddplint.sources.python.files import read_source
from ddplint.sources.python.source import UnreadableError
for name in sys.argv[1:]:
    try:
        read_source(pathlib.Path(name), {})
        print("read")
    except UnreadableError as error:
        print(error.problem.message)
"""
TOO_DEEP = [
    "x = " + "+".join(["1"] * 30_000),
    "x = (" + "+\n".join(['"""\ndef f(a, b):"""'] * 150_000) + ")",
    "x = f'{" + "+".join(["1"] * 200_000) + "}'",
    "x = a" + ".b()" * 30_000,
    "x = " + "-" * 30_000 + "1",
    "x = " + "not " * 30_000 + "1",
    "x = " + "lambda a, b: " * 30_000 + "1",
    "x = " + "[" * 30_000 + "]" * 30_000,
    "if a: pass\n" + "elif a:\n    if b: pass\n" * 3_000,
]
TOO_DEEP_FOR_LIBCST = [
    "x = t'' " + "t'' " * 20_000,
    "x = t'' " + "or a " * 19_000,
    "x = t'' + " + "(" * 190 + ")" * 190,
    "x = t'{d['k'] " + "and 1 " * 16_000 + "}'",
    'x = t\'{a:{d["k"] ' + "and 1 " * 16_000 + "}}'",
]


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_deep_text_is_refused_without_a_crash(tmp_path):
    paths = [tmp_path / f"{number}.py" for number in range(len(TOO_DEEP + TOO_DEEP_FOR_LIBCST))]
    for path, text in zip(paths, TOO_DEEP + TOO_DEEP_FOR_LIBCST, strict=True):
        path.write_text(text + "\ny = = 1" * (text in TOO_DEEP_FOR_LIBCST))
    messages = subprocess.check_output([sys.executable, "-c", READER, *paths], text=True).splitlines()
    kinds = [message.partition(":")[0].partition(",")[0].removesuffix(" to read") for message in messages]
    assert kinds == ["nested too deeply"] * len(TOO_DEEP) + ["syntax error"] * len(TOO_DEEP_FOR_LIBCST)


@pytest.mark.parametrize(
    "text",
    [
        "x = [" + "-1.5, a.b(c), lambda p, q: p, " * 10_000 + "]",
        "x = (" + "b'+-*/'\n" * 10_000 + ")",
        "x = f'" + "{{" * 10 + "-" * 50_000 + "'  # " + "+" * 50_000,
        "if a: pass\nelif b: pass\n" * 3_000,
        "if a: pass\n" + "elif b: pass\n" * 300,
        "x = " + "+".join(["1"] * 300),
    ],
    ids=range(6),
)
def test_long_but_shallow_text_is_read(text):
    assert parse_source(Path("/a.py"), text.encode()).tree.body


@pytest.mark.parametrize("frame", ["x = {}", "x = [({})]", "x = f'{{{}}}'"])
def test_the_nesting_limit_is_named_with_the_line(frame):
    with pytest.raises(UnreadableError, match="the limit is 2,000 operators") as caught:
        parse_source(Path("/a.py"), ("a = 1\n" + frame.format("1+" * 2_001 + "1")).encode())
    assert caught.value.problem.line == 2


@pytest.mark.parametrize(("name", "limit"), [("a.py", "4 MB"), ("a.ipynb", "50 MB")])
def test_a_huge_file_is_refused_with_the_limit(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(60 << 20)
    with pytest.raises(UnreadableError, match=f"60.0 MB, and the limit is {limit}"):
        read_source(tmp_path / name, {})


def test_a_table_of_data_past_the_limit_is_refused_unparsed():
    with pytest.raises(UnreadableError, match="400,000 commas"):
        parse_source(Path("table.py"), b"T = [" + b"1," * 400_001 + b"]")
