"""`functools.cache` and `lru_cache`, after which a repeated call runs nothing, and so no collective."""

from __future__ import annotations

from ddplint.engine.containers import Seq, key_of
from ddplint.engine.context import Context
from ddplint.engine.functions import Method, Native
from ddplint.engine.unknowns import Unknown
from ddplint.engine.values import ABSENT, NONE, Args, Choice, Const, Kwargs, Value, presence
from ddplint.libraries.python.functions import Wrapped
from ddplint.libraries.registry import model
from ddplint.trace.guards import RANK, TRUE


class Cached(Wrapped):
    def __init__(self, function: Value) -> None:
        super().__init__(function, NONE)
        self._results: dict[object, Value] = {}
        self._has_vague_keys = False

    def bind(self, cx: Context, instance: Value | None, owner: Value) -> Value:
        return self if instance is None else Method(self, instance)

    def attribute(self, cx: Context, name: str) -> Value:
        return Native(self._clear) if name == "cache_clear" else super().attribute(cx, name)

    def _clear(self, cx: Context) -> Value:
        self._results = {key: cx.stored(ABSENT, result, TRUE) for key, result in self._results.items()}
        return NONE

    def call(self, cx: Context, args: Args, kwargs: Kwargs) -> Value:
        given = [*args, *kwargs.values()]
        key = *kwargs, *map(key_of, given)
        known = self._results.get(key, ABSENT)
        self._has_vague_keys |= any(map(_is_vague, given))

        def run() -> Value:
            result = self.function.call(cx, args, kwargs)
            self._results[key] = cx.stored(result, known, TRUE)
            return result

        if known is ABSENT and self._results and self._has_vague_keys and cx.live.kinds & RANK:
            return cx.unknown()  # an earlier call may have been the same
        return cx.branch(presence(known), lambda: cx.narrow(known), run)


def _is_vague(value: Value) -> bool:
    return any(
        isinstance(each, Unknown | Choice) for each in (value.items if type(value) is Seq else [value])
    )


@model("functools", "cache lru_cache")
def cache(cx: Context, function: Value = NONE, /, *_: Value, **options: Value) -> Value:
    size = options.get("maxsize", function)
    if isinstance(size, Const) and size.value == 0:
        return Native(lambda _cx, uncached: uncached)
    return Native(lambda _cx, later: Cached(later)) if isinstance(function, Const) else Cached(function)
