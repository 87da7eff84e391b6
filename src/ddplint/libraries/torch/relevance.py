"""Whether a call could bear on training, judged by all the code and values that its names lead to."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ddplint.engine.context import Context
from ddplint.engine.functions import Definition, Descriptor, Function, Method, Partial
from ddplint.engine.modules import Module, resolved
from ddplint.engine.objects import Class, Instance
from ddplint.engine.unknowns import Unknown
from ddplint.engine.values import ABSENT, Args, Const, Value
from ddplint.libraries.python.functions import Wrapped
from ddplint.libraries.unread import Unread

_MOST_VALUES = 3_000
_MATTERS = re.compile(
    r"backward|^grad$|requires_grad|parameters$|^Parameter$|^prepare|Parallel|^fit$|^train$|^step$|no_sync"
    r"|barrier|reduce|gather|scatter|broadcast|wait_for|all_to_all|process_group|^send|^recv|save_state"
    r"|^checkpoint(_sequential)?$|checkpointing|pretrained|from_config|^parse_\w*args|environ|^argv$|seed"
    r"|^(setattr|eval|exec|globals|__import__|import_module|__dict__|vars)$"
)


class _Names(NamedTuple):
    free: list[str]  # that it takes from around it
    attributes: list[str]
    written: frozenset[str]  # attributes and constant keys
    matters: bool


_names: WeakKeyDictionary[Definition, _Names] = WeakKeyDictionary()


def written_by_idle_call(cx: Context, function: Function, args: Args) -> frozenset[str] | None:
    """The attributes and keys that a call may set, if it can't touch a model, a setting or another rank."""
    pending: list[Value] = [function, *args]
    seen: set[Value] = set()
    holders: list[Value] = []
    attributes = dict.fromkeys(("__init__", "__call__", "__iter__", "__getitem__", "__len__", "__enter__"))
    written: frozenset[str] = frozenset()
    looked_up: set[tuple[Value, str]] = set()
    while pending:
        value = pending.pop()
        if not isinstance(value, Const) and value not in seen:
            seen.add(value)
            if _matters(value) or len(seen) > _MOST_VALUES:
                return None
            if isinstance(value, Function):
                names = _names_in(value.definition)
                if names.matters:
                    return None
                attributes |= dict.fromkeys(names.attributes)
                written |= names.written
                pending += (*_closed_over(cx, value, names.free), *value.defaults.values())
            elif isinstance(value, Module | Class) or hasattr(value, "dotted"):
                holders.append(value)
            else:
                pending += _held(value)
        if not pending:
            fresh = [(each, name) for each in holders for name in attributes if (each, name) not in looked_up]
            looked_up.update(fresh)
            pending = [member for each, name in fresh if (member := _member(cx, each, name))]
    cx.spend(len(seen) // 8)
    return written


def _matters(value: Value) -> bool:
    if isinstance(value, Unknown):
        return isinstance(value, Unread) or bool(value.node or value.leaf or value.hidden or value.carries)
    if isinstance(value, Function):
        return value.closure.source is None and value.closure.module.name not in ("builtins", "tqdm")
    return isinstance(value, Class) and value.is_model


def _held(value: Value) -> Iterable[Value]:
    if isinstance(value, Method | Partial | Descriptor | Wrapped):
        return value.function, *value.parts()
    return (value.cls, *value.parts()) if isinstance(value, Instance) else value.parts()


def _member(cx: Context, holder: Value, name: str) -> Value | None:
    if isinstance(holder, Class):
        return holder.find(name)
    if isinstance(holder, Module):
        return holder.find(cx, name) or holder.submodule(name)
    package = getattr(holder, "dotted", "")
    dotted = f"{package}.{name}"
    is_plain = package.partition(".")[0] in sys.stdlib_module_names
    if not is_plain and (dotted == "torch.nn" or cx.library.models(dotted)):
        return cx.library.resolve(cx, dotted)
    return None


def _closed_over(cx: Context, function: Function, names: Iterable[str]) -> Iterator[Value]:
    for name in names:
        frame = function.closure
        while name not in frame.variables and frame.outer is not None:
            frame = frame.outer
        yield resolved(cx, frame.variables.get(name, ABSENT))


def _names_in(definition: Definition) -> _Names:
    if definition not in _names:
        loaded: dict[str, None] = {}
        attributes: dict[str, None] = {}
        local, written, reaches_out = set(), set(), False
        for node in ast.walk(definition):
            if type(node) is ast.Name:
                loaded[node.id] = None
                if type(node.ctx) is ast.Store:
                    local.add(node.id)
            elif type(node) is ast.Attribute:
                attributes[node.attr] = None
                if type(node.ctx) is not ast.Load:
                    written.add(node.attr)
            elif type(node) is ast.Subscript:
                if type(node.ctx) is not ast.Load and type(node.slice) is ast.Constant:
                    written.add(str(node.slice.value))
            elif type(node) is ast.arg:
                local.add(node.arg)
            elif type(node) in (ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom):
                reaches_out = True
        free = [name for name in loaded if name not in local]
        matters = reaches_out or any(map(_MATTERS.search, (*free, *attributes)))
        _names[definition] = _Names(free, list(attributes), frozenset(written), matters)
    return _names[definition]
