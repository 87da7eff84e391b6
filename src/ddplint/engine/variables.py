"""The forms in which a variable holds a value that isn't worked out yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ddplint.engine.context import Context
from ddplint.engine.unknowns import Unknown
from ddplint.engine.values import Choice, Value
from ddplint.trace.guards import Guard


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
