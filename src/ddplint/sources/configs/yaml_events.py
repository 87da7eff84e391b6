"""Builds Data from YAML's parser events, which neither recurse nor expand aliases."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from ddplint.places import Span
from ddplint.sources.configs.data import (
    MAX_DEPTH,
    MAX_ENTRIES,
    UNKNOWN,
    Data,
    Scalar,
    TooLargeError,
    Unknown,
    entry_span,
)

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD = "tag:yaml.org,2002:"
_COLLECTION_TAGS = (None, "!", f"{_STANDARD}map", f"{_STANDARD}seq", f"{_STANDARD}python/tuple")
_EXPONENT = re.compile(r"[-+]?[0-9][0-9_]*(\.[0-9_]*)?[eE][-+]?[0-9]+")  # a string to YAML 1.1
_RESOLVER: Any = yaml.resolver.Resolver()
_CONSTRUCTOR = yaml.constructor.SafeConstructor()


def parse_yaml(text: str, place: Callable[[int, int, int, int], Span]) -> Data | None:
    """The first document. `place` gets each entry's first line and column, then its last."""
    try:
        events = yaml.parse(text, _LOADER)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                return _Builder(events, place).node(event, 0)
    except (yaml.YAMLError, ValueError):
        return None
    return Data(None, place(1, 1, 1, 1))


class _Builder:
    def __init__(self, events: Iterator[Any], place: Callable[[int, int, int, int], Span]) -> None:
        self.events = events
        self.place = place
        self.anchors: dict[str, tuple[Data, int, int]] = {}  # with its entries and its height
        self.entries = 0
        self.deepest = 0

    def node(self, event: Any, depth: int) -> Data:
        if depth > MAX_DEPTH:
            raise TooLargeError
        start, end = event.start_mark, event.end_mark
        span = self.place(start.line + 1, start.column + 1, end.line + 1, end.column + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "", span, depth)
        self.anchors.pop(event.anchor, None)  # an alias inside its own anchor is unknown
        entries_before, deepest_before = self.entries, self.deepest
        self.entries += 1
        self.deepest = depth
        if isinstance(event, yaml.ScalarEvent):
            data = Data(_scalar(event), span)
        else:
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append(self.node(child, depth + 1))
            if event.tag not in _COLLECTION_TAGS:
                data = Data(UNKNOWN, span)
            elif isinstance(event, yaml.MappingStartEvent):
                data = Data(_mapping(children), span)
            else:
                data = Data(tuple(children), span)
        if event.anchor:
            self.anchors[event.anchor] = data, self.entries - entries_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return data

    def _alias(self, anchor: str, span: Span, depth: int) -> Data:
        data, entries, height = self.anchors.get(anchor, (Data(UNKNOWN, span), 1, 0))
        if self.entries + entries > MAX_ENTRIES or depth + height > MAX_DEPTH:
            data, entries, height = Data(UNKNOWN, span), 1, 0
        self.entries += entries
        self.deepest = max(self.deepest, depth + height)
        return Data(data.value, span)


def _mapping(children: list[Data]) -> dict[Scalar, Data] | Unknown:
    inherited: dict[Scalar, Data] = {}
    own: dict[Scalar, Data] = {}
    for key, entry in zip(children[::2], children[1::2], strict=True):
        if key.value == "<<":
            for base in reversed(entry.items or (entry,)):
                if not isinstance(base.value, dict):
                    return UNKNOWN
                inherited.update(base.value)
        elif not isinstance(key.value, dict | tuple | Unknown):
            own[key.value] = Data(entry.value, entry_span(key.span, entry))
    return inherited | own


def _scalar(event: yaml.ScalarEvent) -> Scalar | Unknown:
    text, tag = event.value, event.tag
    if tag is None or tag == "!":
        if event.implicit[0] and _EXPONENT.fullmatch(text):
            return float(text.replace("_", ""))
        tag = _RESOLVER.resolve(yaml.ScalarNode, text, event.implicit)
    kind = tag.removeprefix(_STANDARD)
    if kind in ("str", "timestamp", "merge", "value"):
        return text
    if kind not in ("null", "bool", "int", "float") or len(text) > 100:
        return UNKNOWN
    try:
        value: Scalar = _CONSTRUCTOR.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))
    except (ValueError, LookupError):
        return UNKNOWN
    return value
