"""Users' Python files, read and parsed once."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ddplint.places import Problem
from ddplint.sources import side_files
from ddplint.sources.python.files import read_bytes, read_source
from ddplint.sources.python.source import Source, UnreadableError

_KEPT_CHARACTERS = 6_000_000  # a tree takes some fifty times its text's memory


class SourceStore:
    def __init__(self, overlay: Mapping[Path, bytes]) -> None:
        self.overlay = overlay
        self._parsed: dict[Path, Source | Problem] = {}
        self._kept = 0
        self._folders: dict[Path, frozenset[str]] = {}

    def load(self, path: Path) -> Source | Problem:
        side_files.record(path)
        found = self._parsed.pop(path, None)
        if found is None:
            try:
                found = read_source(path, self.overlay)
                self._kept += len(found.text)
            except UnreadableError as error:
                found = error.problem
        self._parsed[path] = found
        while self._kept > _KEPT_CHARACTERS and len(self._parsed) > 1:
            oldest = self._parsed.pop(next(iter(self._parsed)))
            self._kept -= len(oldest.text) if isinstance(oldest, Source) else 0
        return found

    def data(self, path: Path) -> bytes:
        """A file's bytes, or none if it can't be read."""
        side_files.record(path)
        try:
            return read_bytes(path, self.overlay)
        except UnreadableError:
            return b""

    def names_in(self, folder: Path) -> frozenset[str]:
        side_files.record(folder)
        if folder not in self._folders:
            overlaid = [path.name for path in self.overlay if path.parent == folder]
            self._folders[folder] = frozenset([*side_files.list_folder(folder), *overlaid])
        return self._folders[folder]
