import os
import subprocess

import pytest

from ddplint.sources.discovery import project_root, walk
from tests.linting import write_files


def names(folder, **options):
    return [path.relative_to(folder).as_posix() for path in walk(folder, **options)]


def scripts(folder):
    return [name for name in names(folder) if name.endswith(".py")]


def test_files_of_every_kind_come_sorted(tmp_path):
    write_files(tmp_path, dict.fromkeys(["b.py", "a/z.sh", "a/b/c.yaml", "a.txt", "é x.py"], ""))
    assert names(tmp_path) == ["a/b/c.yaml", "a/z.sh", "a.txt", "b.py", "é x.py"]


def test_folders_of_tools_and_environments_are_skipped(tmp_path):
    foreign = ["e/pyvenv.cfg", "e/x.py", "c/conda-meta/history", "c/x.py", "lib/site-packages/x.py"]
    foreign += ["node_modules/x.py", ".tox/x.py", "a/.ipynb_checkpoints/x.ipynb"]
    write_files(tmp_path, dict.fromkeys([*foreign, "env/gym.py"], ""))
    assert names(tmp_path) == ["env/gym.py"]


@pytest.mark.parametrize("folder", [".hidden", "site-packages", "build", "build/inner"])
def test_a_folder_that_is_named_is_walked(tmp_path, folder):
    write_files(tmp_path, {".git/HEAD": "", ".gitignore": "build/\n", f"{folder}/x.py": ""})
    assert names(tmp_path / folder) == ["x.py"]


@pytest.mark.parametrize(
    "ignores",
    [
        {".gitignore": "data/\n/top.py\n"},
        {".gitignore": "\ufeffdata\r\n# note\r\n\r\ntop.py  \r\n"},
        {".gitignore": "*.py\n!keep.py\n"},
        {".gitignore": "*\n!*/\n!keep.py\n"},
        {".gitignore": "data/\n!data/keep.py\n"},
        {".gitignore": "data/*\n!data/keep.py\n"},
        {".gitignore": "top.py\n", "src/.gitignore": "!top.py\n/keep.py\n"},
        {".gitignore": "data/\n", "src/.gitignore": "!data/\n"},
        {".gitignore": "src/**/top.py\n"},
        {".gitignore": "data/**\n!data/keep.py\n"},
        {".gitignore": "/*\n!/src\ntop.py\n"},
        {".gitignore": "top.py\n", "src/.gitignore": "!data/\n"},
        {".gitignore": "src/data/\nsrc/top.py\n"},
        {".gitignore": "!\nbroken\\\n[z-a]\ntop.py\n"},
        {".gitignore": b"# caf\xe9\ntop.py\n"},
        {".git/info/exclude": "top.py\nkeep.py\n", ".gitignore": "!keep.py\n"},
    ],
)
@pytest.mark.parametrize("start", [".", "src"])
def test_ignored_files_are_those_that_git_ignores(tmp_path, ignores, start):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    folders = ["", "data/", "src/", "src/data/"]
    write_files(
        tmp_path, {folder + name: "" for folder in folders for name in ("top.py", "keep.py")} | ignores
    )
    command = ["git", "-c", f"core.excludesFile={os.devnull}", "ls-files", "-o", "--exclude-standard", "*.py"]
    listed = subprocess.run(command, cwd=tmp_path / start, check=True, capture_output=True, text=True)
    assert sorted(scripts(tmp_path / start)) == sorted(listed.stdout.split())


@pytest.mark.parametrize(("start", "expected"), [(".", ["inner/x.py"]), ("inner", ["x.py"])])
def test_a_repository_inherits_no_ignore_file(tmp_path, start, expected):
    write_files(tmp_path, {".gitignore": "x.py", "x.py": "", "inner/.git": "gitdir: ..", "inner/x.py": ""})
    assert scripts(tmp_path / start) == expected


def test_cycles_broken_links_and_pipes_are_passed_over(tmp_path):
    write_files(tmp_path, {"a/x.py": ""})
    for name, target in {
        "a/up": tmp_path,
        "self.py": "self.py",
        "gone.py": "no",
        "link.py": "a/x.py",
    }.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe.py")
    assert names(tmp_path) == ["a/x.py", "link.py"]


def test_an_unreadable_folder_is_told_and_the_rest_is_walked(tmp_path, monkeypatch):
    write_files(tmp_path, {"locked/x.py": "", "open/x.py": ""})
    scandir = os.scandir

    def refuse(path):  # permissions don't stop root
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    refused = []
    assert names(tmp_path, on_error=lambda path, error: refused.append(path.name)) == ["open/x.py"]
    assert refused == ["locked"]


@pytest.mark.parametrize(
    ("path", "root"),
    [("a/src/x.py", "a"), ("a/b/x.py", "a/b"), ("a/b", "a/b"), ("c/d/x.py", "c/d"), ("c", "c")],
)
def test_project_root(tmp_path, path, root):
    write_files(tmp_path, dict.fromkeys(["a/.git/HEAD", "a/src/x.py", "a/b/pyproject.toml", "c/d/x.py"], ""))
    assert project_root(tmp_path / path) == tmp_path / root
