"""The versions installed in a project's own environment, from the names of its metadata folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ddplint.sources.side_files import list_folder

# What pre-commit, pipx and `uv tool` leave in the environments that they make.
_TOOL_MARKERS = frozenset({".install_state_v1", ".install_state_v2", "pipx_metadata.json", "uv-receipt.toml"})
_METADATA = re.compile(r"([^-]+)-(\d[^-]*?)(?:-py[\d.]+)?\.(?:dist|egg)-info")


def installed_versions(root: Path) -> Iterator[tuple[str, str, Path]]:
    """Each distribution's name and version, and the environment that holds it."""
    if environment := _own_environment(root):
        lib = environment / "lib"
        for folder in (
            environment / "Lib",
            *(lib / name for name in list_folder(lib) if name.startswith("python")),
        ):
            for name in list_folder(folder / "site-packages"):
                if match := _METADATA.fullmatch(name):
                    yield match[1], match[2], environment


def _own_environment(root: Path) -> Path | None:
    active = [Path(path) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (path := os.environ.get(name))]
    for folder in (root / ".venv", root / "venv", root / "env", *active):
        names = set(list_folder(folder))
        is_cached_by_uvx = any(
            re.fullmatch(r"(archive|environments|builds)-v\d+", part) for part in folder.parts
        )
        if names & {"pyvenv.cfg", "conda-meta"} and not names & _TOOL_MARKERS and not is_cached_by_uvx:
            return folder
    return None
