"""The table of native models."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ddplint.engine.containers import Dict, Seq
from ddplint.engine.context import Context
from ddplint.engine.functions import Native
from ddplint.engine.objects import Class, Instance
from ddplint.engine.values import Value

F = TypeVar("F", bound=Callable[..., Value])
Factory = Callable[[Context], Value]

# Libraries export one thing under many paths, so a model is found by its package and its last name.
_MODELS: dict[str, dict[str, Factory]] = {}
PACKAGES: set[str] = set()
# Methods that show what an unknown receiver is: `backward`, `parameters`, `step`.
UNKNOWN_METHODS: dict[str, Native] = {}


def provide(package: str, names: str, factory: Factory) -> None:
    """Give each of the space-separated names the value that `factory` makes, once in each run."""
    PACKAGES.add(package.partition(".")[0])
    for name in names.split():
        _MODELS.setdefault(name, {})[package] = factory


def constant(package: str, names: str, value: Value) -> None:
    provide(package, names, lambda _: value)


def model(package: str, names: str = "", splits: bool = False) -> Callable[[F], F]:
    """Register a function as the model of `names`, by default of its own name."""

    def register(function: F) -> F:
        constant(package, names or function.__name__, Native(function, splits=splits))
        return function

    return register


def unknown_method(names: str = "") -> Callable[[F], F]:
    def register(function: F) -> F:
        UNKNOWN_METHODS.update(dict.fromkeys((names or function.__name__).split(), Native(function)))
        return function

    return register


def find(dotted: str) -> tuple[str, Factory] | None:
    """The model of a name, and the longest package that provides it."""
    path, _, name = dotted.rpartition(".")
    packages = [p for p in _MODELS.get(name, ()) if path == p or path.startswith(f"{p}.")]
    package = max(packages, key=len, default=None)
    return None if package is None else (package, _MODELS[name][package])


def native_method(function: Callable[..., Value], binds: bool = True, splits: bool = False) -> Native:
    """It is run only on the kind of value that annotates the parameter after the context."""
    native = Native(function, binds, splits)
    declared = [*getattr(function, "__annotations__", {}).values(), None, None][1]
    native.receiver = {"Instance": Instance, "Class": Class, "Seq": Seq, "Dict": Dict}.get(str(declared))
    return native


class Members(dict[str, Value]):
    """The methods of a modelled class."""

    def method(
        self, names: str = "", splits: bool = False, passes_keywords: bool = False
    ) -> Callable[[F], F]:
        def register(function: F) -> F:
            native = native_method(function, splits=splits)
            native.passes_keywords = passes_keywords
            self.update(dict.fromkeys((names or function.__name__).split(), native))
            return function

        return register


def library_class(cx: Context, dotted: str) -> Class:
    cls = cx.library.resolve(cx, dotted)
    assert isinstance(cls, Class), dotted
    return cls


def provide_class(package: str, names: str, members: Members, base: str | None = None) -> None:
    def make(cx: Context) -> Value:
        return Class(names.split()[0], [library_class(cx, base)] if base else [], dict(members))

    provide(package, names, make)
