"""The launches that a project ships, in its shell and batch scripts and in its notebooks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from ddplint.sources.discovery import project_root
from ddplint.sources.launchers.launch import Launch
from ddplint.sources.python.source import Source
from ddplint.sources.side_files import normal, read_bytes

_SUFFIXES = frozenset(
    {
        ".sh",
        ".bash",
        ".zsh",
        ".slurm",
        ".slrm",
        ".sbatch",
        ".srun",
        ".sub",
        ".pbs",
        ".qsub",
        ".lsf",
        ".bsub",
        ".job",
    }
)
# A script that only calls another one, such as `bash tools/dist_train.sh config.py 8`, counts too.
_MENTION = re.compile(rb"python|torchrun|torch\.distributed|accelerate|deepspeed|\.py\b|\.sh\b")


def is_launcher_file(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def find_launches(root: Path, files: Sequence[Path]) -> list[Launch]:
    """`files` is every file under `root`."""
    scripts = [path for path in files if is_launcher_file(path) and _MENTION.search(read_bytes(path) or b"")]
    if not scripts:
        return []
    from ddplint.sources.launchers.paths import FileFinder
    from ddplint.sources.launchers.reader import LaunchReader
    from ddplint.sources.shell.state import State

    finder = FileFinder(root, files)
    launches: list[Launch] = []
    for path in scripts:
        reader = LaunchReader(path, finder)
        reader.read_script(State())
        launches += reader.launches
    return launches


def notebook_launches(source: Source, files: Sequence[Path] = ()) -> list[Launch]:
    """A `%%writefile` script is at its name in `source.written`, joined to the notebook's folder."""
    if not any(
        _MENTION.search(text.text.encode(errors="replace")) or "{" in text.text for text in source.shell
    ):
        return []
    from ddplint.sources.launchers.paths import FileFinder
    from ddplint.sources.launchers.reader import LaunchReader
    from ddplint.sources.shell.notebook import python_constants, read_notebook

    written = {normal(source.path.parent / name) for name in source.written}
    reader = LaunchReader(source.path, FileFinder(project_root(source.path), files, written))
    read_notebook(reader.shell, reader.places, source.shell, python_constants(source.tree))
    return reader.launches
