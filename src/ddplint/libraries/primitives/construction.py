"""Primitives for libraries that build users' classes."""

from __future__ import annotations

from collections.abc import Iterable

from ddplint.engine.containers import Dict, Seq, as_dict
from ddplint.engine.context import Context
from ddplint.engine.functions import Function, Method, Partial
from ddplint.engine.unknowns import Unknown
from ddplint.engine.values import NONE, Const, Value, text_of
from ddplint.libraries.primitives.training import Place
from ddplint.libraries.registry import model
from ddplint.libraries.torch.module_tree import parameters_in


@model("primitives")
def named_arguments(cx: Context, function: Value, /, *args: Value, **kwargs: Value) -> Value:
    if not isinstance(function, Function):
        return Dict(cx.live, exact=False)
    return Dict.of(function.arguments(cx, args, kwargs).items(), cx.live)


@model("primitives", splits=True)
def has_parameter(cx: Context, function: Value, name: Value) -> Value:
    plain = function.function if isinstance(function, Method) else function
    if not isinstance(plain, Function):
        return Const(False)
    signature = plain.definition.args
    return Const(any(each.arg == text_of(name) for each in (*signature.args, *signature.kwonlyargs)))


@model("primitives", splits=True)
def known_entries(cx: Context, mapping: Value) -> Value:
    entries: Iterable[tuple[object, Value]] = ()
    if isinstance(mapping, Unknown):
        written = Const | Seq | Dict  # what was only read from it is unknown too
        entries = [(name, value) for name, value in mapping.facts.items() if isinstance(value, written)]
    elif (known := as_dict(cx, mapping)) is not None:
        entries = known.entries.items()
    return Dict.of(((name, value) for name, value in entries if isinstance(name, str)), cx.live)


@model("primitives")
def guessed(cx: Context, module: Value) -> Value:
    for _, _, parameter in parameters_in(cx, module):
        if parameter.leaf is not None:
            parameter.leaf.approximate = True
    return module


@model("primitives", splits=True)
def partial_at(cx: Context, function: Value) -> Value:
    return Place(function.site) if isinstance(function, Partial) else NONE
