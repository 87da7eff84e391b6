"""Programs that carry their own expected findings, as `# expect: CODE` on each line."""

import contextlib
import io
import os
import re
import textwrap

from ddplint import cli
from tests.linting import lint

PATTERNS = "--select=DDP0"
_MARK = re.compile(r"# expect: ((?:DDP\d+ ?)+)")


def project(program, head=""):
    """A program is a mapping of files, or the text of train.py that follows `head`."""
    if isinstance(program, str):
        return {"train.py": textwrap.dedent(head) + textwrap.dedent(program)}
    return {name: textwrap.dedent(text) for name, text in program.items()}


def expected(files):
    return sorted(
        (name, number, code)
        for name, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for mark in _MARK.findall(line)
        for code in mark.split()
    )


def found(folder, files, *flags):
    return sorted((each["path"], each["line"], each["code"]) for each in lint(folder, files, *flags))


def run(folder, *flags):
    """All that the command prints."""
    out, before = io.TextIOWrapper(io.BytesIO(), "utf-8"), os.getcwd()
    os.chdir(folder)
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
            status = cli.command.main(["--no-cache", "--jobs=1", *flags], standalone_mode=False)
    finally:
        os.chdir(before)
    out.flush()
    assert status in (0, 1)
    return out.buffer.getvalue().decode()
