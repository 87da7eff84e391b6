import json
import subprocess
from dataclasses import replace

import pytest

from ddplint.codemods.writing import write_change
from ddplint.places import Problem
from tests.front_end import FIXED, RISKY, analyse

EXPLICIT = "y = checkpoint(f, x, use_reentrant=True)\n"


def text(project, name):
    return (project.root / name).read_text()


def test_fix_writes_and_then_settles(project):
    project.write({"a.py": RISKY * 2})
    first, second = project.run("--fix"), project.run("--fix")
    assert (first.status, first.out) == (
        0,
        "Fixed 2 findings in 1 file.\nChecked 1 file: no findings left.\n",
    )
    assert (second.status, second.out) == (0, "Checked 1 file: no findings.\n")
    assert text(project, "a.py") == FIXED * 2


def test_an_unsafe_fix_is_left_until_asked_for(project):
    project.write({"a.py": RISKY + EXPLICIT})
    result = project.run("--fix", "--output-format", "json")
    assert (result.status, text(project, "a.py")) == (1, FIXED + EXPLICIT)
    assert [found["line"] for found in json.loads(result.out)["findings"]] == [2]
    assert "Left DDP001 at a.py:2:5: " in result.err
    assert "--unsafe-fixes" in result.err
    assert project.run("--fix", "--unsafe-fixes").status == 0
    assert text(project, "a.py") == FIXED * 2


def test_suppressed_and_deselected_findings_are_not_fixed(project):
    kept = RISKY.replace("\n", "  # noqa: DDP001\n") + RISKY.replace("\n", "  # fails\n")
    project.write({"a.py": kept + RISKY})
    assert project.run("--fix", "--ignore", "DDP101").status == 0
    assert text(project, "a.py") == kept + FIXED


def test_a_file_that_was_not_named_is_left(project):
    project.write({"train.py": RISKY, "model.py": RISKY})
    both = (project.root / "model.py", project.root / "train.py")
    project.analyse = lambda request, progress: analyse(replace(request, files=both))
    result = project.run("--fix", "train.py")
    assert (result.status, text(project, "train.py"), text(project, "model.py")) == (1, FIXED, RISKY)
    assert "Left DDP001 at model.py:1:5: " in result.out


def test_a_diff_writes_nothing_and_applies(project):
    project.write({"my models/a.py": RISKY})
    result = project.run("--diff", "--fix")
    assert (result.status, text(project, "my models/a.py")) == (1, RISKY)
    assert "Would fix 1 finding in 1 file." in result.err
    subprocess.run(["git", "apply", "-p0", "-"], input=result.raw, check=True)
    assert text(project, "my models/a.py") == FIXED


@pytest.mark.parametrize(
    ("line", "fixed", "status"), [(RISKY, FIXED, 0), (EXPLICIT, EXPLICIT, 1), ("", "", 0)]
)
def test_standard_input_is_printed_fixed(project, line, fixed, status):
    def saved(code):
        return f"# coding: latin-1\n# é\n{code}".replace("\n", "\r\n").encode("latin-1")

    project.write({"a.py": RISKY})
    result = project.run("--fix", "--stdin-filename", "a.py", "-", stdin=saved(line))
    assert (result.status, result.raw, text(project, "a.py")) == (status, saved(fixed), RISKY)


def test_excluded_standard_input_is_printed_back(project):
    project.write({"pyproject.toml": '[tool.ddplint]\nexclude = ["a.py"]'})
    result = project.run("--fix", "--stdin-filename", "a.py", "-", stdin=RISKY.encode())
    assert (result.status, result.out) == (0, RISKY)


def test_a_failed_write_keeps_that_files_findings(project, monkeypatch):
    def write(change):
        return (
            Problem(change.path, None, "the disk is full")
            if change.path.name == "a.py"
            else write_change(change)
        )

    monkeypatch.setattr("ddplint.codemods.writing.write_change", write)
    project.write({"a.py": RISKY, "b.py": RISKY})
    result = project.run("--fix", "--output-format", "concise")
    assert (result.status, text(project, "a.py"), text(project, "b.py")) == (1, RISKY, FIXED)
    assert result.out.splitlines()[:3] == [
        "a.py:1:5: warning[DDP001] it may fail",
        "a.py: problem the disk is full",
        "Fixed 1 finding in 1 file.",
    ]


def test_ctrl_c_while_writing_says_how_things_stand(project, monkeypatch):
    def interrupted(change):
        raise KeyboardInterrupt

    monkeypatch.setattr("ddplint.codemods.writing.write_change", interrupted)
    project.write({"a.py": RISKY})
    result = project.run("--fix")
    assert (result.status, result.err) == (
        130,
        "interrupted: each file is either wholly fixed or as it was\n",
    )
