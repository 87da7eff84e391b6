"""Planning fixes, against made-up rules in which `f(name)` is mended by `k=False`."""

import ast
import json
from dataclasses import replace
from pathlib import Path

from ddplint.codemods.planning import plan_fixes
from ddplint.findings import Finding, Fix, Label, Outcome, SetArgument
from ddplint.request import Request
from ddplint.sources.python.files import read_source

A, B = Path("/project/a.py"), Path("/project/b.py")


def warning(span):
    fix = Fix("safe", "pass k", (SetArgument(span, "k", False),))
    return Finding("T001", "pattern", "warning", "no k", "", Label(span, ""), fix=fix)


def failure(span, fixable=False, severity="error"):
    finding = replace(
        warning(span), code="T101", severity=severity, predicts=Outcome.HANG, message="it hangs"
    )
    return finding if fixable else replace(finding, fix=None)


def patterns(todo, done):
    return [warning(span) for span in todo.values()]


class Project:
    def __init__(self, files, rules=patterns):
        self.overlay = {path: text.encode() for path, text in files.items()}
        self.rules = rules
        self.analyses = 0

    def lint(self, overlay):
        self.analyses += 1
        todo, done = {}, {}
        for path in self.overlay:
            file = read_source(path, overlay)
            for source in (file, *file.written.values()):
                for node in ast.walk(source.tree):
                    if isinstance(node, ast.Call):
                        (done if node.keywords else todo)[ast.unparse(node.args[0])[:9]] = source.span(node)
        return self.rules(todo, done)

    def plan(self, named=None, unsafe=False):
        files = tuple(named or self.overlay)
        findings = self.lint(self.overlay)
        self.analyses = 0
        return plan_fixes(
            findings, request=Request(files, files, self.overlay), lint=self.lint, unsafe=unsafe
        )

    def fix(self, **options):
        plan = self.plan(**options)
        analyses = self.analyses
        assert all(change.before == self.overlay[change.path] for change in plan.changes)
        self.overlay |= {change.path: change.after for change in plan.changes}
        assert list(plan.remaining) == self.lint(self.overlay)
        assert self.plan(**options).changes == ()
        self.analyses = analyses
        return plan

    def text(self, path=A):
        return self.overlay[path].decode()


def reasons(plan):
    return [reason for _, reason in plan.left]


def test_a_good_batch_takes_one_analysis():
    project = Project({A: "f(a)\nf(f(b))", B: "f(c)"})
    plan = project.fix()
    assert (project.text(), project.text(B)) == ("f(a, k=False)\nf(f(b, k=False), k=False)", "f(c, k=False)")
    assert (len(plan.fixed), plan.remaining, plan.left, project.analyses) == (4, (), (), 1)


def test_only_named_files_are_edited():
    plan = Project({A: "f(a)", B: "f(b)"}).fix(named=[A])
    assert [change.path for change in plan.changes] == [A]
    assert reasons(plan) == ["it edits b.py, which wasn't named on the command line"]


def test_unsafe_fixes_are_applied_only_when_asked():
    def rules(todo, done):
        return [replace(found, fix=replace(found.fix, safety="unsafe")) for found in patterns(todo, done)]

    project = Project({A: "f(a)"}, rules)
    assert "--unsafe-fixes" in reasons(project.fix())[0]
    assert (project.text(), project.analyses) == ("f(a)", 0)
    project.fix(unsafe=True)
    assert project.text() == "f(a, k=False)"


def test_a_fix_that_does_not_cure_is_left():
    def rules(todo, done):
        return [*patterns(todo, done), *([warning(done["b"])] if "b" in done else [])]

    project = Project({A: "f(\n a,\n), f(b)"}, rules)
    assert reasons(project.fix()) == ["the finding would remain after the edit"]
    assert project.text() == "f(\n a,\n k=False,\n), f(b)"


def test_one_harmful_fix_among_many_is_found_in_few_analyses():
    def rules(todo, done):
        return [*patterns(todo, done), *([failure(done["n20"], severity="warning")] if "n20" in done else [])]

    project = Project({A: "".join(f"f(n{number})\n" for number in range(64))}, rules)
    plan = project.fix()
    assert reasons(plan) == ["the edited program would fail with T101: it hangs"]
    assert (len(plan.fixed), "f(n20)\n" in project.text()) == (63, True)
    assert project.analyses <= 14


def test_an_old_failure_that_only_moves_blocks_nothing():
    project = Project(
        {A: "f(\n a,\n), f(b)"},
        lambda todo, done: [failure(span, name == "a") for name, span in todo.items()],
    )
    plan = project.fix()
    assert (len(plan.fixed), [finding.span.line for finding in plan.remaining]) == (1, [4])


def test_a_warning_may_not_become_an_error():
    def rules(todo, done):
        span = todo.pop("b")
        return [*patterns(todo, done), failure(span, severity="error" if done else "warning")]

    assert Project({A: "f(a), f(b)"}, rules).fix().changes == ()


def test_fixes_that_are_only_good_together_survive_a_culprit_between_them():
    def rules(todo, done):
        is_broken = "bad" in done or len(done.keys() & {"a", "b"}) == 1
        return [*patterns(todo, done), *([failure(next(iter(done.values())))] if is_broken else [])]

    project = Project({A: "f(a), f(bad), f(b)"}, rules)
    assert len(project.fix().left) == 1
    assert project.text() == "f(a, k=False), f(bad), f(b, k=False)"


def first_site_fails(todo, done):
    return [failure(span, fixable=True) for span in todo.values()][:1]


def test_a_failure_is_followed_from_site_to_site():
    project = Project({A: "f(a), f(b)", B: "f(c)"}, first_site_fails)
    assert project.fix().remaining == ()
    assert (project.text(), project.text(B)) == ("f(a, k=False), f(b, k=False)", "f(c, k=False)")


def test_half_a_cure_is_not_applied():
    assert Project({A: "f(a)", B: "f(c)"}, first_site_fails).fix(named=[A]).changes == ()


def test_findings_that_a_fix_reveals_are_fixed_too():
    project = Project({A: "f(a), f(b), f(c)"}, lambda todo, done: patterns(todo, done)[:1])
    assert len(project.fix().fixed) == 3


def test_an_edit_that_cannot_be_made_costs_only_itself():
    project = Project({A: "# Databricks notebook source\nf(a)\n# MAGIC f(b,\n# MAGIC   c)\n"})
    assert reasons(project.fix()) == ["the code there can't be parsed on its own"]
    assert "f(a, k=False)" in project.text()


def test_a_notebook_is_fixed_in_its_cells_and_written_scripts():
    def notebook(*cells):
        return json.dumps(
            {"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]}, indent=1
        )

    path = Path("/project/n.ipynb")
    project = Project({path: notebook("!ls\n%time f(a)", "(", "%%writefile t.py\nf(\n  b,\n)")})
    project.fix()
    assert project.text(path) == notebook(
        "!ls\n%time f(a, k=False)", "(", "%%writefile t.py\nf(\n  b,\n  k=False,\n)"
    )
