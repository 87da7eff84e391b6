"""A project's files, and which of them import which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from ddplint.analysis.outline import CHECKPOINTS, Outline
from ddplint.analysis.reach import leads_to_training
from ddplint.sources.discovery import PYTHON_SUFFIXES
from ddplint.sources.python.modules import ModuleFinder
from ddplint.sources.python.source import Source
from ddplint.sources.python.store import SourceStore

_ALIAS_DEPTH = 4


class Project:
    def __init__(self, root: Path, listed: Sequence[Path], store: SourceStore) -> None:
        self.root = root
        self.listed = listed  # every file, of any kind
        self.store = store
        self.notes: list[str] = []
        self._idle: set[Path] = set()  # known not to train
        self.data = cache(store.data)
        self._outlines: dict[Path, Outline] = {}
        self._imports: dict[Path, list[Path]] = {}
        self._finders: dict[Path, ModuleFinder] = {}

    def notebook(self, path: Path) -> Source | None:
        """A file's cells, if it has any and could matter."""
        data = self.data(path)
        is_notebook = (
            path.suffix.lower() == ".ipynb" or b"# %%" in data or b"# MAGIC" in data or b"#%%" in data
        )
        source = self.store.load(path) if is_notebook and Outline(data).matters else None
        return source if isinstance(source, Source) and source.is_notebook else None

    def outline(self, path: Path) -> Outline:
        if path not in self._outlines:
            if notebook := self.notebook(path):
                texts = (source.text for source in (notebook, *notebook.written.values()))
                self._outlines[path] = Outline("\n".join(texts).encode(errors="replace"))
            else:
                self._outlines[path] = Outline(self.data(path))
        return self._outlines[path]

    def imports(self, path: Path) -> list[Path]:
        if path not in self._imports:
            outline, folder = self.outline(path), path.parent
            wanted = () if outline.is_lazy_package else outline.imports
            # Most imported names aren't modules, and only a package has those.
            found = (
                self._locate(folder, dotted, level)
                for dotted, level in wanted
                if not self._is_plain_module(folder, dotted.rpartition(".")[0], level)
            )
            self._imports[path] = [module for module in dict.fromkeys(found) if module and module != path]
        return self._imports[path]

    def reached_from(self, starts: Iterable[Path]) -> Iterator[Path]:
        return _closure(starts, self.imports)

    def loaded_by(self, script: Path) -> set[Path]:
        """What it reaches, with the packages around each module, whose imports may fill a registry."""
        loaded: set[Path] = set()
        pending = {script}
        while pending:
            loaded.update(self.reached_from(pending))
            folders = {
                folder for path in loaded - {script} for folder in path.parents if self.root in folder.parents
            }
            pending = {f / "__init__.py" for f in folders if "__init__.py" in self.store.names_in(f)} - loaded
        return loaded

    def importers(self, modules: Iterable[Path]) -> list[Path]:
        """The files that import any of these, at any remove."""
        imported_by = self._imported_by(path for path in self.listed if path.suffix in PYTHON_SUFFIXES)
        given = dict.fromkeys(modules)
        return [path for path in _closure(given, imported_by.__getitem__) if path not in given]

    def may_train(self, path: Path) -> bool:
        """Whether it, with its imports, has the words without which nothing can be predicted."""
        if path in self._idle:
            return False
        checkpoints = differentiates = False
        for outline in map(self.outline, self.reached_from([path])):
            checkpoints |= outline.imports_checkpoint
            differentiates |= outline.differentiates
            if outline.is_distributed or (checkpoints and differentiates):
                return True
        self._idle.update(self.reached_from([path]))
        return False

    def calls_training(self, script: Path) -> bool:
        """Whether a chain of names leads from a script to a backward, a wrap, a trainer or a collective."""
        own = self.outline(script)
        if own.trains:
            return True
        outlines = [self.outline(path) for path in self.reached_from([script])][1:]
        if not any(outline.trains for outline in outlines):
            return False
        if any(outline.trains and outline.acts and b"def " not in outline.data for outline in outlines):
            return True
        return leads_to_training(own.data, [outline.pieces for outline in outlines])

    def checkpoint_names(self, files: Sequence[Path]) -> dict[Path, tuple[str, ...]]:
        """For each file, the names that it calls which may stand for torch's checkpoint functions."""
        imported_by = self._imported_by(files)
        known = {
            path: dict.fromkeys(CHECKPOINTS, True) for path in files if self.outline(path).imports_checkpoint
        }
        pending = list(known)
        for path in islice(pending, _ALIAS_DEPTH * len(files)):
            names = known[path]  # each with whether other files could import it
            for _ in range(_ALIAS_DEPTH):
                if not (found := self.outline(path).aliases(sorted(names)).items() - names.items()):
                    break
                names |= {name: is_global or names.get(name, False) for name, is_global in sorted(found)}
            for importer in imported_by[path]:
                offered = (name for name in names if names[name] and name not in known.get(importer, ()))
                if taken := list(filter(self.outline(importer).may_import, offered)):
                    known.setdefault(importer, {}).update(dict.fromkeys(taken, True))
                    pending.append(importer)
        return {path: tuple(filter(self.outline(path).calls, sorted(names))) for path, names in known.items()}

    def _imported_by(self, files: Iterable[Path]) -> defaultdict[Path, list[Path]]:
        found = defaultdict(list)
        for path in files:
            for module in self.imports(path):
                found[module].append(path)
        return found

    def _is_plain_module(self, folder: Path, dotted: str, level: int) -> bool:
        found = self._locate(folder, dotted, level) if dotted else None
        return found is not None and found.stem != "__init__"

    def _locate(self, folder: Path, dotted: str, level: int) -> Path | None:
        if folder not in self._finders:
            self._finders[folder] = ModuleFinder(self.store, self.root, folder)
        found = self._finders[folder].locate(dotted, level, folder, lambda _: False)
        return found if found and found.suffix == ".py" else None


def _closure(starts: Iterable[Path], neighbours: Callable[[Path], Sequence[Path]]) -> Iterator[Path]:
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for path in pending:
        yield path
        fresh = [other for other in neighbours(path) if other not in seen]
        seen.update(fresh)
        pending += fresh
