"""Runs the real command line, in this process, on files that a test writes."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import PurePath
from textwrap import dedent

from ddplint import cli

LAUNCH = {"run.sh": "torchrun --nproc_per_node=2 train.py\n"}


def write_files(folder, files):
    """A content is bytes, text, or the path that a link leads to."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, PurePath):
            path.symlink_to(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def write(folder, files):
    """As `write_files`, for texts that are indented in a test."""
    write_files(folder, {name: dedent(c) if isinstance(c, str) else c for name, c in files.items()})


def _output(folder, arguments, with_stderr=False):
    out, before = io.TextIOWrapper(io.BytesIO(), "utf-8"), os.getcwd()
    os.chdir(folder)
    try:
        with redirect_stdout(out), redirect_stderr(out if with_stderr else sys.stderr):
            status = cli.command.main(arguments, standalone_mode=False)
    finally:
        os.chdir(before)
    out.flush()
    assert status in (0, 1)
    return out.buffer.getvalue().decode()


def printed(folder, *flags):
    """All that the command prints."""
    return _output(folder, ["--no-cache", "--jobs=1", *flags], with_stderr=True)


def report(folder, *arguments):
    """The whole JSON report of a run in `folder`."""
    return json.loads(_output(folder, ["--output-format=json", *arguments]))


def lint(folder, files, *flags):
    """The findings for `files`, a mapping from names to texts."""
    write(folder, files)
    result = report(folder, "--no-cache", "--jobs=1", *flags)
    assert result["problems"] == []
    return result["findings"]


def verdicts(findings):
    return [(finding["code"], finding["severity"]) for finding in findings]
