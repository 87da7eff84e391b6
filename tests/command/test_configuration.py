import pytest

from tests.front_end import FAILING, RISKY

WARNING, ERROR = "a.py:1 DDP001", "a.py:2 DDP101"


def settings(text):
    return f"[tool.ddplint]\n{text}\n"


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("", "", [WARNING, ERROR]),
        ('select = ["DDP1"]', "", [ERROR]),
        ("select = []", "", []),
        ('ignore = ["ddp001"]', "", [ERROR]),
        ('ignore = ["reentrant-checkpoint"]', "", [ERROR]),
        ('select = ["DDP101"]\nignore = ["ALL"]', "", [ERROR]),
        ('select = ["DDP101"]\nignore = ["DDP101"]', "", []),
        ('select = ["DDP1"]\nignore = ["DDP001"]', "--select DDP001", [WARNING]),
        ('ignore = ["DDP001"]', "--ignore DDP101", []),
        ("", "--select DDP001,DDP101,", [WARNING, ERROR]),
        ("", "--select DDP001 --select DDP101 --ignore DDP101", [WARNING]),
        ('per-file-ignores = {"a.py" = ["DDP0"], "b.py" = ["DDP1"]}', "", [ERROR]),
    ],
)
def test_selection(project, text, flags, expected):
    project.write({"pyproject.toml": settings(text), "a.py": RISKY + FAILING})
    assert project.found(*flags.split()) == expected


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("selcet = []", "unknown key `selcet`; did you mean `select`?"),
        ('fail_on = "error"', "did you mean `fail-on`?"),
        ("zzz = 1", "the keys are select, ignore"),
        ('select = "DDP001"', "select: expected a list of strings, not 'DDP001'"),
        ("exclude = [1]", "exclude: expected a list of strings"),
        ('exclude = ["!"]', "malformed pattern `!`"),
        ('ignore = ["DDP01"]', "ignore: unknown rule `DDP01`; did you mean `DDP001`?"),
        ('ignore = ["D"]', "unknown rule `D`; `ddplint --explain` lists the rules"),
        ('fail-on = "errors"', "did you mean `error`?"),
        ("fail-on = []", "fail-on: expected one of warning, error, never"),
        ('per-file-ignores = ["a.py"]', "per-file-ignores: expected a table"),
        ('per-file-ignores = {"a.py" = ["E501"]}', "per-file-ignores: a.py: unknown rule `E501`"),
        ('assume = ["torch>=2"]', "assume: expected NAME==VERSION"),
        ("assume = {transformers = 4.50}", "transformers: expected a version in quotes"),
        ("select = [,]", "line 2"),
    ],
)
def test_a_bad_setting_is_named(project, text, named):
    project.write({"pyproject.toml": settings(text)})
    result = project.run()
    assert (result.status, result.out) == (2, "")
    assert "pyproject.toml: " in result.err
    assert named in result.err


def test_settings_saved_with_a_bom_and_crlf(project):
    project.write(
        {"pyproject.toml": '\ufeff[tool.ddplint]\r\nignore = ["DDP0"]\r\n', "a.py": RISKY + FAILING}
    )
    assert project.found() == [ERROR]


def test_a_pyproject_that_is_not_about_ddplint_is_passed_over(project):
    project.write({"pyproject.toml": settings('ignore = ["DDP0"]'), "t/pyproject.toml": "{{ name }}"})
    project.write({"t/a.py": RISKY + FAILING, "u/pyproject.toml": 'deps = ["ddplint"]', "u/a.py": RISKY})
    assert project.found() == ["t/a.py:2 DDP101"]


@pytest.mark.parametrize("paths", [["."], ["one", "two", "three"], ["one/a.py", "two/a.py", "three/a.py"]])
def test_the_nearest_settings_apply_however_a_file_is_named(project, paths):
    project.write({f"{name}/a.py": RISKY + FAILING for name in ("one", "two", "three")})
    project.write({"pyproject.toml": settings("select = []"), "three/.git": ""})
    project.write({"one/pyproject.toml": settings('select = ["DDP0"]')})
    assert project.found(*paths) == ["one/a.py:1 DDP001", "three/a.py:1 DDP001", "three/a.py:2 DDP101"]


def test_another_project_keeps_its_own_settings(project, monkeypatch):
    project.write({"here/pyproject.toml": settings("select = []"), "there/a.py": RISKY + FAILING})
    project.write({"there/pyproject.toml": settings('ignore = ["DDP0"]')})
    monkeypatch.chdir("here")
    assert project.found(str(project.root / "there")) == ["../there/a.py:2 DDP101"]


@pytest.mark.parametrize("pattern", ["vendor", "vendor/", "./vendor", "vendor/**", "vendor/*", "b.py"])
@pytest.mark.parametrize("paths", [["."], ["a.py", "vendor"], ["a.py", "vendor/lib/b.py"]])
def test_exclude_applies_to_walked_and_named_files(project, pattern, paths):
    project.write({"pyproject.toml": settings(f'exclude = ["{pattern}"]')})
    project.write({"a.py": RISKY, "vendor/lib/b.py": RISKY})
    assert project.found(*paths) == [WARNING]
    assert project.requests[0].files == (project.root / "a.py",)


@pytest.mark.parametrize(
    "text", ['["torch==2.1.0", "PyTorch_Lightning == 2.0"]', '{torch = "2.1.0", pytorch-lightning = "2.0"}']
)
def test_an_assumed_version_on_the_command_line_wins(project, text):
    project.write({"pyproject.toml": settings(f"assume = {text}"), "a.py": ""})
    project.run("--assume", "Torch==2.4.0+cu121", "--assume", "trl==0.9")
    assert project.requests[0].assume == {"torch": "2.4.0+cu121", "pytorch-lightning": "2.0", "trl": "0.9"}


def test_projects_that_assume_different_versions_are_analysed_apart(project):
    for name, version in {"new": "2.4", "old": "1.13"}.items():
        project.write(
            {f"{name}/pyproject.toml": settings(f'assume = ["torch=={version}"]'), f"{name}/a.py": ""}
        )
    project.run("new", "old")
    assert [(request.named, request.files, request.assume) for request in project.requests] == [
        ((project.root / "new",), (project.root / "new/a.py",), {"torch": "2.4"}),
        ((project.root / "old",), (project.root / "old/a.py",), {"torch": "1.13"}),
    ]


def test_fail_on_and_its_flag(project):
    project.write({"pyproject.toml": settings('fail-on = "error"'), "a.py": RISKY})
    assert project.run().status == 0
    assert project.run("--fail-on", "warning").status == 1
