"""Which version of a library a project runs with, from what it says and what it has installed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ddplint.sources.python.source import ShellText
from ddplint.sources.side_files import list_folder
from ddplint.sources.versions.environments import installed_versions
from ddplint.sources.versions.pins import Pin, canonical, exactly, from_specifiers, hull

if TYPE_CHECKING:
    from ddplint.sources.versions.requirement_files import Claim


_LOCK = re.compile(r"(uv|poetry|pdm|Pipfile)\.lock|pylock(\.[^.]+)?\.toml")
_REQUIREMENTS = re.compile(r"(.*[-_.])?requirements?([-_.].*|\d*)\.txt", re.IGNORECASE)
_CONDA = re.compile(r"(.*[-_.])?(environment|env|conda)([-_.].*)?\.ya?ml")

_FileClaims = Mapping[str, Sequence["Claim"]]  # by canonical name


class Versions:
    def __init__(
        self,
        root: Path,
        assume: Mapping[str, str],
        shell: Sequence[ShellText] = (),
        start: Path | None = None,
    ) -> None:
        self._root = root
        self._assume = assume
        self._shell = shell
        nearest_first = (start, *start.parents) if start else ()
        self._folders = [folder for folder in nearest_first if folder.is_relative_to(root)] or [root]
        self._pins: dict[str, Pin] = {}
        self._claims: dict[tuple[Path, bool], list[_FileClaims]] = {}

    def of(self, distribution: str) -> Pin:
        if distribution not in self._pins:
            pin = self._find(canonical(distribution))
            if pin.is_unbounded:
                pin = Pin(reason=f"unknown, not {pin.reason}" if pin.span else "unknown")
            else:
                pin = replace(pin, reason=f"{distribution} {pin.versions}, {pin.reason}")
            self._pins[distribution] = pin
        return self._pins[distribution]

    def _find(self, name: str) -> Pin:
        for assumed, version in self._assume.items():
            if canonical(assumed) == name:
                return replace(from_specifiers(f"=={version.lstrip('=')}"), reason="assumed")
        if name in self._installed_by_notebook:
            return self._explained([self._installed_by_notebook[name]])
        found: Pin | None = None
        for pin, is_resolved in self._candidates(name):
            # A lock file or an environment says where in a range the project stands.
            if found is None or (is_resolved and found.contains(pin)):
                found = pin
            if found.is_exact:
                break
        return found or Pin()

    def _candidates(self, name: str) -> Iterator[tuple[Pin, bool]]:
        for folder in self._folders:
            for locked in (True, False):
                pins = [pin for file in self._files(folder, locked) if (pin := _combined(file.get(name, ())))]
                if pins:
                    yield self._explained(pins), locked
        if pins := [exactly(version) for found, version, _ in self._environment if canonical(found) == name]:
            yield replace(hull(pins), reason=f"installed in {self._shown(self._environment[0][2])}"), True

    def _explained(self, pins: Sequence[Pin]) -> Pin:
        """A range gives way to a narrower one inside it. Those that still disagree give their hull."""
        kept = [
            pin for pin in pins if not any(pin.contains(other) and not other.contains(pin) for other in pins)
        ]
        spans = [pin.span for pin in kept if pin.span]
        places = dict.fromkeys(
            f"{self._shown(span.path)}{f':cell {span.cell}' if span.cell else ''}:{span.line}"
            for span in spans
        )
        return replace(hull(kept), reason=f"pinned in {' and '.join(places)}")

    def _shown(self, path: Path) -> str:
        return (path.relative_to(self._root) if path.is_relative_to(self._root) else path).as_posix()

    def _files(self, folder: Path, locked: bool) -> list[_FileClaims]:
        if (folder, locked) not in self._claims:
            files = self._claims[folder, locked] = []
            for path, parse in _lock_files(folder) if locked else _declaring_files(folder):
                claims = defaultdict(list)
                for claim in parse(path):
                    claims[claim.name].append(claim)
                files.append(claims)
        return self._claims[folder, locked]

    @cached_property
    def _environment(self) -> list[tuple[str, str, Path]]:
        return list(installed_versions(self._root))

    @cached_property
    def _installed_by_notebook(self) -> Mapping[str, Pin]:
        if not any("install" in text.text for text in self._shell):
            return {}
        from ddplint.sources.versions.notebook_installs import installed

        return installed(self._shell)


def _combined(claims: Sequence[Claim]) -> Pin | None:
    """One file's claims: those that always hold narrow each other, and the optional ones are alternatives."""
    claims = [claim for claim in claims if claim.is_url or not claim.pin.is_unbounded]
    required: Pin | None = None
    for pin in (claim.pin for claim in claims if not claim.optional):
        required = (required.narrowed(pin) or hull([required, pin])) if required else pin
    return required or (hull([claim.pin for claim in claims]) if claims else None)


def _lock_files(folder: Path) -> Iterator[tuple[Path, Callable[[Path], Iterator[Claim]]]]:
    for name in filter(_LOCK.fullmatch, list_folder(folder)):
        from ddplint.sources.versions.requirement_files import lock_file

        yield folder / name, lock_file


def _declaring_files(folder: Path) -> Iterator[tuple[Path, Callable[[Path], Iterator[Claim]]]]:
    from ddplint.sources.versions import requirement_files as kinds

    by_name = {"pyproject.toml": kinds.pyproject, "setup.py": kinds.setup_py, "setup.cfg": kinds.setup_cfg}
    for name in list_folder(folder):
        if name == "requirements":
            listed = (entry for entry in list_folder(folder / name) if entry.endswith(".txt"))
            yield from ((folder / name / entry, kinds.requirements_txt) for entry in listed)
        elif _REQUIREMENTS.fullmatch(name):
            yield folder / name, kinds.requirements_txt
        elif _CONDA.fullmatch(name):
            yield folder / name, kinds.conda_environment
        elif name in by_name:
            yield folder / name, by_name[name]
