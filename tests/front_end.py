"""Runs the command line over a small stand-in for the analysis, so that its tests need no DDP programs.

The stand-in reports each `checkpoint(f, x)`, as an error where the line says "fails".
"""

import io
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ddplint import cli
from ddplint.checks.rule import Rule
from ddplint.findings import Finding, Fix, Label, SetArgument
from ddplint.places import Problem, Span
from ddplint.request import Analysis
from ddplint.sources.python.files import read_lines
from tests.linting import write_files

REPOSITORY = Path(__file__).parent.parent
RULES = {
    code: Rule(code, name, f"Summary of {name}.\n\nThe page of {name}.\n")
    for code, name in {
        "DDP001": "reentrant-checkpoint",
        "DDP003": "retained-graph",
        "DDP101": "checkpoint-with-find-unused",
        "DDP102": "shared-checkpoint",
    }.items()
}
RISKY = "y = checkpoint(f, x)\n"
FAILING = "y = checkpoint(f, x)  # fails\n"
FIXED = "y = checkpoint(f, x, use_reentrant=False)\n"


def span(path, line=1, column=1, end_line=None, end_column=None, cell=None):
    return Span(Path(path).absolute(), line, column, end_line or line, end_column or column + 1, cell)


def finding(where, code="DDP001", label="here", **fields):
    defaults = {"severity": "warning", "message": "it may fail", "help": "change it"}
    return Finding(code, RULES[code].name, primary=Label(where, label), **defaults | fields)


def fix(where, safety="safe"):
    return Fix(safety, "pass `use_reentrant=False`", (SetArgument(where, "use_reentrant", False),))


def analyse(request, progress=None):
    findings, problems = [], []
    for path in request.files:
        for number, line in enumerate(read_lines(path, request.overlay, None), 1):
            if line == "def (":
                problems.append(Problem(path, number, "invalid syntax"))
            if call := re.search(r"checkpoint\(f, x(, use_reentrant=True)?\)", line):
                where = span(path, number, call.start() + 1, number, call.end() + 1)
                code, severity = ("DDP101", "error") if "fails" in line else ("DDP001", "warning")
                edit = fix(where, "unsafe" if call[1] else "safe")
                findings.append(finding(where, code, severity=severity, fix=edit))
    return Analysis(tuple(findings), tuple(problems), ("read it all",))


def stand_ins(analyse=analyse):
    return {
        "ddplint.analysis": SimpleNamespace(analyse=analyse),
        "ddplint.checks.catalog": SimpleNamespace(RULES=RULES),
    }


class Project:
    """A repository that is the working folder, and the command line to run in it."""

    def __init__(self, root, monkeypatch, capsysbinary):
        self.root, self.requests, self.analyse = root, [], analyse
        self._monkeypatch, self._capture = monkeypatch, capsysbinary
        (root / ".git").mkdir()
        monkeypatch.chdir(root)
        for name in ("NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr("ddplint.command.terminal.prepare", lambda: None)  # Ctrl-C stays pytest's
        for name, module in stand_ins(self._recorded).items():
            monkeypatch.setitem(sys.modules, name, module)

    def _recorded(self, request, progress=None):
        self.requests.append(request)
        return self.analyse(request, progress)

    def write(self, files):
        write_files(self.root, files)

    def run(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            cli.main(arguments)
        out, err = self._capture.readouterr()
        return SimpleNamespace(
            status=ended.value.code, raw=out, out=out.decode(errors="replace"), err=err.decode()
        )

    def found(self, *arguments):
        """Each finding, as "path:line code"."""
        out = self.run("--output-format", "concise", *arguments).out
        return [" ".join(row) for row in re.findall(r"^(.*:\d+):\d+: \w+\[(\w+)\]", out, re.MULTILINE)]
