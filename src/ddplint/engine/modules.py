"""Python modules as values, and the names that imports bind."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from ddplint.engine.context import Context
from ddplint.engine.functions import Frame
from ddplint.engine.unknowns import Unknown
from ddplint.engine.values import ABSENT, NONE, Args, Choice, Const, Kwargs, Value
from ddplint.sources.python.source import Source
from ddplint.trace.guards import TRUE, Guard, certain


class Deferred(Value):
    """An imported name whose module is run only if the name is used."""

    __slots__ = ("_load", "_value")

    is_stored_form = True

    def __init__(self, load: Callable[[], Value]) -> None:
        self._load: Callable[[], Value] | None = load
        self._value: Value = Unknown()  # what an import cycle sees

    def get(self) -> Value:
        load, self._load = self._load, None
        if load is not None:
            self._value = load()
        return self._value


class Overwritten(Value):
    """A local variable that was set on some paths. Most are read only there, and never need joining."""

    __slots__ = ("born", "depth", "joined", "new", "old", "path")

    is_stored_form = True

    def __init__(self, path: Guard, new: Value, old: Value, born: Guard) -> None:
        self.path, self.new, self.old, self.born = path, new, old, born
        self.depth: int = 1 + old.depth if type(old) is Overwritten else 1
        self.joined: Value | None = None

    def parts(self) -> Iterable[Value]:
        return self.new, self.old

    def read(self, cx: Context) -> Value:
        return self.new if self.joined is None and cx.live.implies(self.path) else self.join(cx)

    def join(self, cx: Context) -> Value:
        if self.joined is None:
            old = self.old.join(cx) if type(self.old) is Overwritten else self.old
            live, cx.live = cx.live, self.path
            self.joined = cx.stored(self.new, old, self.born)
            cx.live = live
        return self.joined


def resolved(cx: Context, stored: Value) -> Value:
    """A variable's value on the current path, or ABSENT."""
    if type(stored) is Overwritten:
        stored = stored.read(cx)
    value = cx.narrow(stored) if type(stored) is Choice else stored
    if type(value) is Deferred:
        return cx.narrow(value.get())
    if type(value) is Choice:
        for _, part in value.arms:
            if type(part) is Deferred:
                return cx.each(value, lambda arm: arm.get() if type(arm) is Deferred else arm)
    return value


class Module(Value):
    """A file of the project, a folder of it, or a library's sketch."""

    def __init__(self, name: str, source: Source | None, folder: Path | None, is_package: bool) -> None:
        self.name = name
        self.folder = folder  # where its relative imports start
        self.is_package = is_package
        self.starred: list[str] = []  # libraries imported with `*`
        self.submodule: Callable[[str], Value | None] = lambda _: None
        path = Const(str(source.path)) if source else NONE
        self.frame = Frame({"__name__": Const(name), "__file__": path}, source, TRUE, self)

    def set_name(self, name: str) -> None:
        self.name, self.frame.variables["__name__"] = name, Const(name)

    def find(self, cx: Context, name: str) -> Value | None:
        value = resolved(cx, self.frame.variables.get(name, ABSENT))
        if value is not ABSENT:
            return value
        for library in reversed(self.starred):
            if cx.library.models(f"{library}.{name}"):
                return cx.library.resolve(cx, f"{library}.{name}")
        return None

    def attribute(self, cx: Context, name: str) -> Value:
        found = self.find(cx, name) or self.submodule(name)
        if found is not None:
            return found
        if name == "__dict__":
            return cx.library.resolve(cx, "builtins.vars").call(cx, [self], {})
        if self.frame.source is None and self.folder is None:
            return cx.library.resolve(cx, f"<sketch>.{self.name}.{name}")
        if cx.library.models(self.name.partition(".")[0]):
            # A project's copy of a library exports lazily, which can't be followed.
            return cx.library.resolve(cx, f"{self.name}.{name}")
        hook = self.find(cx, "__getattr__")
        return (
            hook.call(cx, [Const(name)], {}) if hook else self.frame.variables.setdefault(name, cx.unknown())
        )

    def has_attribute(self, cx: Context, name: str) -> Guard:
        return certain(self.find(cx, name) or self.submodule(name))

    def set_attribute(self, cx: Context, name: str, value: Value) -> None:
        self.frame.variables[name] = cx.stored(value, self.frame.variables.get(name, ABSENT), TRUE)

    def call(self, cx: Context, args: Args, kwargs: Kwargs) -> Value:
        """`from .net import net` leaves a package's `net` as the function, not its file."""
        inner = self.find(cx, self.name.rpartition(".")[2])
        return super().call(cx, args, kwargs) if inner in (None, self) else inner.call(cx, args, kwargs)
