"""Helpers that loop over a large model only to measure its gradients, or to load or draw its weights."""

from __future__ import annotations

import ast
import builtins
import re
from weakref import WeakKeyDictionary

from ddplint.engine.context import Context
from ddplint.engine.functions import Definition
from ddplint.engine.unknowns import MAY_DIFFER, tensor
from ddplint.engine.values import NONE, Value
from ddplint.libraries.torch.copies import SMALL_MODEL

_MEASURES, _FILLS = "measures", "fills"
_INITIALISES = re.compile(r"init\w*weight|weights?_init|reset_param")
_NAMED_SO = re.compile(f"norm|load|state|{_INITIALISES.pattern}")
_DRAWS = re.compile(r"\w+_(init)?|(named_)?(modules|children|parameters)|sqrt|startswith|endswith|size")
_DOES_MORE = re.compile(
    r"barrier|sync|reduce|gather|broadcast|wait|freez|requires_grad_|backward|step|zero_grad|^eval$|^train$"
    r"|setattr|add_module|register|checkpointing"
)
_kinds: WeakKeyDictionary[Definition, str | None] = WeakKeyDictionary()


def result_of(cx: Context, definition: Definition) -> Value | None:
    """What such a helper gives, without reading it. None for any other function."""
    if cx.weights_made <= SMALL_MODEL or not _NAMED_SO.search(getattr(definition, "name", "")):
        return None
    if definition not in _kinds:
        _kinds[definition] = _kind(definition)
    kind = _kinds[definition]
    return tensor(MAY_DIFFER) if kind == _MEASURES else NONE if kind == _FILLS else None


def _kind(definition: Definition) -> str | None:
    nodes = list(ast.walk(definition))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    nested = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    called = {
        node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    stored = {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and type(node.ctx) is not ast.Load
    }
    if any(map(_DOES_MORE.search, attributes | called)):
        return None
    returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    if _INITIALISES.search(getattr(definition, "name", "")):
        methods = {
            n.func.attr for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)
        }
        only_draws = all(map(_DRAWS.fullmatch, methods | called - set(vars(builtins))))
        return _FILLS if only_draws and not (stored or returned) else None
    if stored - {"_metadata"} or called - nested - set(vars(builtins)):
        return None
    gives_tables = any(isinstance(node, ast.Dict | ast.DictComp) for node in nodes)
    if {"grad", "norm"} <= attributes and not gives_tables:
        return None if any(isinstance(value, ast.Tuple) for value in returned) else _MEASURES
    loads = not attributes.isdisjoint(("load_state_dict", "_load_from_state_dict"))
    return _FILLS if loads and not returned else None
