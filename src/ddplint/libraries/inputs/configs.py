"""A project's YAML, JSON and TOML files as values, whose entries are options that a warning may name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from ddplint.engine.containers import Dict, Seq
from ddplint.engine.context import Context
from ddplint.engine.values import Const, Value
from ddplint.libraries.inputs.options import varied
from ddplint.libraries.inputs.unread import Unread
from ddplint.libraries.registry import model
from ddplint.libraries.setting import setting_of
from ddplint.places import Span
from ddplint.sources.configs.data import UNKNOWN, Data
from ddplint.sources.configs.files import load_data
from ddplint.sources.side_files import is_file, list_folder, normal

_MOST_ENTRIES = 5_000  # a larger file holds data, not settings
# Whoever wrote one of these in a config chose it for this model, as much as with a keyword in the code.
_DDP_SETTING = re.compile(r"reentrant|unused|static.?graph", re.IGNORECASE)
_CONFIG_FOLDER = re.compile(r"(conf|config|cfg)s?")

Leaf = Callable[[Context, str, Data], Value]


def working_folders(cx: Context) -> Iterator[Path]:
    """Where a relative path may start: the launch's folder, or else the script's and those above it."""
    setting = setting_of(cx)
    if setting.launch is not None:
        yield setting.launch.folder
    yield from (folder for folder in setting.script.parents if folder.is_relative_to(setting.root))


def project_paths(cx: Context, path: Value) -> list[Path]:
    """What a path may name inside the project."""
    if not (isinstance(path, Const) and isinstance(path.value, str | PurePath)):
        return []
    candidates = dict.fromkeys(normal(folder / path.value) for folder in working_folders(cx))
    return [candidate for candidate in candidates if candidate.is_relative_to(setting_of(cx).root)]


def project_file(cx: Context, path: Value) -> Path | None:
    return next(filter(is_file, project_paths(cx, path)), None)


def _moved(cx: Context, path: Value) -> Path | None:
    """A default often outlives the renaming of a subfolder of `configs`."""
    setting = setting_of(cx)
    for missing in project_paths(cx, path):
        folder = missing.parent.parent
        if (
            folder != setting.root
            and _CONFIG_FOLDER.fullmatch(folder.name)
            and not list_folder(missing.parent)
        ):
            found = [file for name in list_folder(folder) if is_file(file := folder / name / missing.name)]
            if len(found) == 1 and found[0].is_relative_to(setting.root):
                was, now = (file.relative_to(setting.root).as_posix() for file in (missing, found[0]))
                setting.notes[f"{was} is missing, so {now} was read"] = None
                return found[0]
    return None


def read_config(cx: Context, path: Value) -> Data | None:
    file, memory = project_file(cx, path) or _moved(cx, path), setting_of(cx).memory
    if file is None:
        return None
    if (load_data, file) not in memory:
        data = load_data(file)
        memory[load_data, file] = data if data and _size(data) <= _MOST_ENTRIES else None
    found: Data | None = memory[load_data, file]
    return found


def _size(data: Data) -> int:
    return 1 + sum(map(_size, data.items or data.entries.values()))


def scalar(cx: Context, name: str, data: Data) -> Value:
    is_settled = _DDP_SETTING.search(name.rpartition(".")[2]) is not None or _is_chosen(cx, data.span)
    return varied(cx, name, Const(data.value), data.span, pinned=is_settled)


def _is_chosen(cx: Context, entry: Span) -> bool:
    """Whether the launch passes an entry itself, or names its file."""
    setting = setting_of(cx)
    if _is_chosen not in setting.memory:
        words = setting.launch.arguments if setting.launch else ()
        named = {PurePath(word.text.rpartition("=")[2]).stem for word in words if word.text}
        setting.memory[_is_chosen] = named | {word.span for word in words}
    return entry in setting.memory[_is_chosen] or entry.path.stem in setting.memory[_is_chosen]


def value_of(cx: Context, data: Data | None, leaf: Leaf = scalar, name: str = "") -> Value:
    """Plain dicts and lists. `leaf` makes each scalar, given its dotted name."""
    if data is None or data.value is UNKNOWN:
        return Unread()
    if isinstance(data.value, tuple):
        items = [value_of(cx, item, leaf, f"{name}[{at}]") for at, item in enumerate(data.value)]
        listed = Seq(list, items, cx.live)
        if len(items) == 1:
            return varied(cx, name, listed, data.span, pinned=_is_chosen(cx, data.span))
        return listed
    if not isinstance(data.value, dict):
        return leaf(cx, name, data)
    cx.spend(len(data.value) // 4)
    mapping = Dict(cx.live)
    for key, entry in data.value.items():
        mapping.entries[key] = value_of(cx, entry, leaf, f"{name}.{key}" if name else str(key))
    return mapping


@model("primitives", splits=True)
def load_config(cx: Context, path: Value) -> Value:
    return value_of(cx, read_config(cx, path))
