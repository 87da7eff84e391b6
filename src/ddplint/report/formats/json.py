"""The format for scripts. Its fields are a contract: see docs/command-line.md."""

from __future__ import annotations

import json

from ddplint.findings import Finding
from ddplint.places import Problem, Span
from ddplint.report.record import Report
from ddplint.report.wording import shown_path


def render(report: Report, colour: bool) -> str:
    document: dict[str, object] = {
        "findings": [_finding(finding) for finding in report.findings],
        "problems": [_problem(problem) for problem in report.problems],
    }
    if report.log:
        document["log"] = report.log.data()
    return json.dumps(document, indent=2) + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity,
        "predicts": finding.predicts.value if finding.predicts else None,
        "conditions": finding.conditions,
        "message": finding.message,
        "help": finding.help,
        **_start(finding.span),
        "end_line": finding.span.end_line,
        "end_column": finding.span.end_column,
        "related": [{**_start(label.span), "label": label.text} for label in finding.related],
        "fix": {"safety": finding.fix.safety, "title": finding.fix.title} if finding.fix else None,
    }


def _start(span: Span) -> dict[str, object]:
    return {"path": shown_path(span.path), "cell": span.cell, "line": span.line, "column": span.column}


def _problem(problem: Problem) -> dict[str, object]:
    cell = {} if problem.cell is None else {"cell": problem.cell}
    return {"path": shown_path(problem.path), **cell, "line": problem.line, "message": problem.message}
