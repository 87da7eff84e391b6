"""The settings in an mmengine or mmcv Python config, with its bases merged in and the place of each entry."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ddplint.sources.python.source import Source
from ddplint.sources.side_files import is_file, normal
from ddplint.trace.site import Site

UNKNOWN = object()
_BASE, _DELETE = "_base_", "_delete_"
_DEEPEST = 40


@dataclass(frozen=True)
class Entry:
    value: object  # a constant, a list of entries, a table or UNKNOWN
    site: Site


Table = dict[str, Entry]


class ConfigReader:
    def __init__(self, load: Callable[[Path], Source | None], spend: Callable[[], None]) -> None:
        self.load = load
        self.spend = spend  # shared values can make a small file stand for a huge tree
        self._reading: list[Path] = []

    def read(self, source: Source) -> Table:
        if source.path in self._reading or len(self._reading) > _DEEPEST:
            return {}
        self._reading.append(source.path)
        file = _File(self, source)
        file.run(source.tree.body)
        self._reading.pop()
        return self.merged(file.inherited, file.names)

    def read_path(self, path: Path) -> Table:
        path = normal(path)
        source = self.load(path) if path.suffix == ".py" and is_file(path) else None
        return self.read(source) if source else {}

    def merged(self, base: Table, child: Table, depth: int = 0) -> Table:
        """A copy of `base` with `child` on top. Tables merge, unless the child's has `_delete_`."""
        self.spend()
        result = dict(base)
        for key, entry in child.items():
            if isinstance(entry.value, dict) and depth < _DEEPEST:
                old = None if value_of(entry.value, _DELETE) else value_of(base, key)
                table = self.merged(old if isinstance(old, dict) else {}, entry.value, depth + 1)
                entry = Entry(table, entry.site)
            result[key] = entry
        result.pop(_DELETE, None)
        return result


def value_of(table: object, key: str, default: object = None) -> object:
    return table[key].value if isinstance(table, dict) and key in table else default


class _File:
    def __init__(self, reader: ConfigReader, source: Source) -> None:
        self._reader = reader
        self._source = source
        self._is_new_style = False  # its bases are imported under `read_base()`
        self.inherited: Table = {}
        self.names: Table = {}

    def run(self, block: Iterable[ast.stmt], certain: bool = True) -> None:
        """What a statement that may not run assigns is unknown."""
        for node in block:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
                entry = self._entry(self._evaluate(node.value) if certain else UNKNOWN, node)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._assign(target, entry)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                self._call(node.value, certain)
            elif isinstance(node, ast.Delete):
                for target in node.targets:
                    table, key = self._place(target)
                    table.pop(key, None)
            elif isinstance(node, ast.With) and "read_base" in ast.unparse(node.items[0]):
                self._import(node.body)
            elif isinstance(node, ast.If) and (test := self._evaluate(node.test)) is not UNKNOWN:
                self.run(node.body if test else node.orelse, certain)
            elif not isinstance(node, ast.FunctionDef | ast.ClassDef):
                self.run([*getattr(node, "body", ()), *getattr(node, "orelse", ())], certain=False)

    def _entry(self, value: object, node: ast.expr | ast.stmt) -> Entry:
        return Entry(value, Site(self._source, node))

    def _assign(self, target: ast.expr, entry: Entry) -> None:
        if isinstance(target, ast.Name) and target.id == _BASE:
            for base in entry.value if isinstance(entry.value, list) else [entry]:
                if isinstance(base.value, str) and "\0" not in base.value:
                    self.inherited |= self._reader.read_path(self._source.path.parent / base.value)
        else:
            table, key = self._place(target)
            table[key] = entry

    def _place(self, node: ast.expr) -> tuple[Table, str]:
        """The table and the key that an expression names; a table of its own where that can't be told."""
        if isinstance(node, ast.Name):
            return self.names, node.id
        if isinstance(node, ast.Attribute | ast.Subscript):
            key = node.attr if isinstance(node, ast.Attribute) else self._evaluate(node.slice)
            owner = self._evaluate(node.value)
            if isinstance(owner, dict) and isinstance(key, str):
                return owner, key
            if isinstance(owner, list) and isinstance(key, int) and -len(owner) <= key < len(owner):
                return {"": owner[key]}, ""
        return {}, ""

    def _call(self, call: ast.Call, certain: bool) -> None:
        if not isinstance(call.func, ast.Attribute):
            return
        table, method = self._evaluate(call.func.value), call.func.attr
        if not isinstance(table, dict):
            return
        if method == "pop" and call.args:
            table.pop(str(self._evaluate(call.args[0])), None)
        elif method in ("update", "merge"):
            changes = self._keywords(call)
            if not certain:
                changes = {key: Entry(UNKNOWN, entry.site) for key, entry in changes.items()}
            # What comes from a base is a `ConfigDict`, which updates nested tables in place.
            is_deep = self._is_new_style or ast.unparse(call.func).startswith(_BASE)
            updated = self._reader.merged(table, changes) if is_deep else table | changes
            if method == "merge" and value_of(changes, _DELETE):
                updated = self._reader.merged({}, changes)
            table.clear()
            table.update(updated)

    def _import(self, block: list[ast.stmt]) -> None:
        self._is_new_style = True
        for node in block:
            folders = self._source.path.parents
            if isinstance(node, ast.ImportFrom) and node.module and 0 < node.level <= len(folders):
                base = self._reader.read_path(folders[node.level - 1] / f"{node.module.replace('.', '/')}.py")
                for alias in node.names:
                    if alias.name == "*":
                        self.names |= base
                    elif alias.name in base:
                        self.names[alias.asname or alias.name] = base[alias.name]

    def _evaluate(self, node: ast.expr) -> object:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name) and node.id == _BASE:
            return self.inherited
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            return value_of(*self._place(node), UNKNOWN)
        if isinstance(node, ast.List | ast.Tuple):
            return [self._entry(self._evaluate(item), item) for item in node.elts]
        if isinstance(node, ast.Set) and len(node.elts) == 1:
            return self._evaluate(node.elts[0])  # `{{_base_.name}}`
        if isinstance(node, ast.UnaryOp) and isinstance(operand := self._evaluate(node.operand), int):
            return {ast.Not: not operand, ast.USub: -operand}.get(type(node.op), UNKNOWN)
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return self._table(
                (str(self._evaluate(key)) if key else None, key or value, value) for key, value in pairs
            )
        return self._result(node) if isinstance(node, ast.Call) else UNKNOWN

    def _result(self, call: ast.Call) -> object:
        name = call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
        if name in ("dict", "ConfigDict"):
            return self._keywords(call)
        if name in ("copy", "deepcopy"):
            original = self._evaluate(call.args[0] if call.args else getattr(call.func, "value", call.func))
            if isinstance(original, dict):
                return self._reader.merged({}, original) if name == "deepcopy" else dict(original)
        return UNKNOWN

    def _keywords(self, call: ast.Call) -> Table:
        spread = [(None, value, value) for value in call.args]
        return self._table([*spread, *((keyword.arg, keyword, keyword.value) for keyword in call.keywords)])

    def _table(self, rows: Iterable[tuple[str | None, ast.expr | ast.keyword, ast.expr]]) -> Table:
        """Each row is a key, where it starts, and its value. One without a key is spread."""
        table: Table = {}
        for key, start, node in rows:
            value = self._evaluate(node)
            if key is not None:
                # A site is one expression, so one is made up that covers the key too.
                text = ast.unparse(node) if isinstance(node, ast.Constant | ast.Name) else "..."
                whole = ast.copy_location(ast.Name(f"{key}={text}"), node)
                whole.lineno, whole.col_offset = start.lineno, start.col_offset
                table[key] = self._entry(value, whole)
            elif isinstance(value, dict):
                table |= value
        return table
