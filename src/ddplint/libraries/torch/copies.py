"""A deep model's later blocks, which are like its first and aren't read again.

A small model is read in full. In a large one, a loop that builds a class again with the same switches
gets an opaque module that answers as the first did. A fault inside the block shows in that first one.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ddplint.engine.containers import Dict, Seq
from ddplint.engine.context import Context
from ddplint.engine.machine import Machine
from ddplint.engine.objects import Class, Instance
from ddplint.engine.unknowns import DIFFERS, Unknown, derive, edge_of, guarded_unknowns, reachable, use
from ddplint.engine.values import Args, Choice, Const, Kwargs, Value
from ddplint.libraries.setting import setting_of
from ddplint.trace.events import Collective, Forward
from ddplint.trace.graph import Weight
from ddplint.trace.guards import TRUE, Guard

SMALL_MODEL = 64  # parameters, counted as tensors
_LARGE_MODEL = 96  # from here on, one block of a kind is read, and not two
_HUGE_MODEL = 160  # and from here, one in the whole model, and not one in each loop
_LEAST_COPIED = 4
_MOST_TRIED = 6  # of the earlier blocks, for one that exists on this path


@dataclass
class _Built:
    loops: dict[Value, int] = field(default_factory=dict)  # how many were running when each module was begun
    weights: dict[Value, int] = field(default_factory=dict)  # and how many had been made
    kinds: dict[object, list[Instance]] = field(default_factory=dict)
    results: dict[Value, Value] = field(default_factory=dict)
    communicating: set[Value] = field(default_factory=set)


def _built(cx: Context) -> _Built:
    memory = setting_of(cx).memory
    if _Built not in memory:
        memory[_Built] = _Built()
    built: _Built = memory[_Built]
    return built


class Copy(Unknown):
    def __init__(self, original: Instance) -> None:
        self.original = original

    def truth(self, cx: Context) -> Guard:
        return self.original.truth(cx)

    def has_attribute(self, cx: Context, name: str) -> Guard:
        return self.original.has_attribute(cx, name)

    def attribute(self, cx: Context, name: str) -> Value:
        known = self.original.attributes.get(name)
        if name == "__class__":
            return self.original.cls
        if name in self.facts or known is None:
            return super().attribute(cx, name)
        if isinstance(known, Instance) and known.is_model and "<items>" not in known.attributes:
            part = self.facts[name] = Copy(known)
            part.holder = self, name
            part.hidden_weight(cx)
            return part
        return cx.narrow(known) if _is_switch(known) else super().attribute(cx, name)

    def call_method(self, cx: Context, name: str, args: Args, kwargs: Kwargs) -> Value:
        if name in ("children", "named_children"):
            return Seq(list, [], cx.live)  # what is done to a block's layers shows in the first
        if name == "forward":
            return self.call(cx, args, kwargs)
        return super().call_method(cx, name, args, kwargs)

    def call(self, cx: Context, args: Args, kwargs: Kwargs) -> Value:
        result = _built(cx).results.get(self.original)
        if result is None or self.hidden is None:
            return super().call(cx, args, kwargs)
        scope = cx.scope
        cx.scope = scope.entering(self, cx.site)
        # A block surely uses its first input, and may use the rest.
        operands = [*args, *kwargs.values()]
        others = [(guard & cx.reaches, value) for guard, value in guarded_unknowns(cx, operands[1:])]
        edges = [edge for guard, value in others if (edge := edge_of(cx, value, guard))]
        output = derive(cx, operands[:1], [use(cx, self.hidden), *edges])
        cx.scope = scope
        return _shaped_as(cx, result, output)

    def deep_copy(self, cx: Context, copied: Callable[[Value], Value]) -> Unknown | None:
        original = copied(self.original)
        return _copy(cx, original) if isinstance(original, Instance) else None


def _shaped_as(cx: Context, result: Value, output: Unknown) -> Value:
    if type(result) is Choice:
        return cx.narrow(Choice([(guard, _shaped_as(cx, arm, output)) for guard, arm in result.arms]))
    if isinstance(result, Seq):
        items = [_shaped_as(cx, item, output) for item in result.items]
        return Seq(result.kind, items, cx.live, result.exact)
    if isinstance(result, Dict):
        made = Dict(cx.live, result.exact)
        made.entries = {key: _shaped_as(cx, item, output) for key, item in result.entries.items()}
        return made
    if not isinstance(result, Unknown | Instance):
        return result
    shaped = Unknown()
    shaped.node, shaped.spread = output.node, DIFFERS
    shaped.is_tensor = isinstance(result, Unknown) and result.is_tensor
    shaped.foreign = not shaped.is_tensor or output.foreign
    return shaped


def _is_switch(value: Value) -> bool:
    """Numbers are sizes and rates, which differ from block to block and change no verdict."""
    if type(value) is Choice:
        return all(_is_switch(arm) for _, arm in value.arms)
    return isinstance(value, Class) or (type(value) is Const and type(value.value) not in (int, float))


def _switch(value: Value) -> object:
    if type(value) is Choice:
        return tuple((guard, _switch(arm)) for guard, arm in value.arms)
    return repr(value.value) if type(value) is Const else value


def allocate(cx: Machine, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    if not isinstance(cls, Class):
        return cx.unknown()
    if cls.from_library:
        return Instance(cls, cx)
    built = _built(cx)
    running = (frame.variables.get("self") for frame in cx.frames if frame.function is not None)
    makers = list(dict.fromkeys(maker for maker in running if maker in built.loops))
    earlier: list[Instance] = []
    if makers:
        loop = next(iter(cx.loops[built.loops[makers[0]] :]), None)
        switches = tuple(_switch(value) if _is_switch(value) else None for value in (*args, *kwargs.values()))
        anywhere = built.kinds.setdefault((makers[0], cls, switches), [])
        if cx.weights_made > _HUGE_MODEL and (loop or len(makers) > 1):
            earlier = anywhere
        elif loop:
            earlier = built.kinds.setdefault((loop, cls, switches), [])
    is_read_enough = cx.weights_made > (SMALL_MODEL if len(earlier) > 1 else _LARGE_MODEL)
    is_alike = earlier and is_read_enough and cx.weights_made - built.weights[earlier[0]] >= _LEAST_COPIED
    candidates = [*earlier[:-_MOST_TRIED:-1], *earlier[:1]]
    if is_alike and (original := next((each for each in candidates if _is_finished(cx, each)), None)):
        return _copy(cx, original)
    module = Instance(cls, cx)
    built.loops[module], built.weights[module] = len(cx.loops), cx.weights_made
    earlier.append(module)
    if makers and earlier is not anywhere:
        anywhere.append(module)
    return module


def _is_finished(cx: Machine, module: Instance) -> bool:
    return cx.live.implies(module.born) and all(f.variables.get("self") is not module for f in cx.frames)


def _copy(cx: Context, original: Instance) -> Copy:
    copy = Copy(original)
    weight = copy.hidden = Weight(TRUE, cx.live, cx.site)
    weight.opaque = True
    weight.like = [value.leaf for value in reachable(cx, [original]) if value.leaf]
    cx.weights_made += 1
    return copy


def remember(cx: Context, module: Instance, result: Value, events_before: int) -> None:
    if not module.cls.from_library:
        built = _built(cx)
        built.results[module] = result
        if any(type(event) in (Collective, Forward) for event in cx.trace.events[events_before:]):
            built.communicating.add(module)


def has_run(cx: Context, module: Instance) -> bool:
    return module in _built(cx).results


def has_run_alone(cx: Context, module: Instance) -> bool:
    """Whether its forward has been read, and issued no collective."""
    return has_run(cx, module) and module not in _built(cx).communicating
