"""OmegaConf's operations on Data: merging, dot lists and interpolation."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ddplint.places import Span
from ddplint.sources.arguments import Setting, Word
from ddplint.sources.configs.data import MAX_DEPTH, MAX_ENTRIES, UNKNOWN, Data, Scalar, Unknown

MISSING = "???"
_REFERENCE = re.compile(r"(\\?)\$\{([^${}]*)\}")
_MAX_TEXT = 10_000

_Keys = tuple[Scalar, ...]


def merge(first: Data, *others: Data) -> Data:
    """Mappings are joined key by key; anything else is replaced, except by `???`."""
    for other in others:
        if isinstance(first.value, dict) and isinstance(other.value, dict):
            entries = dict(first.value)
            for key, entry in other.value.items():
                entries[key] = merge(entries[key], entry) if key in entries else entry
            first = Data(entries, first.span)
        elif other.value != MISSING:
            first = other
    return first


def apply_dotlist(data: Data, words: Sequence[Word]) -> Data:
    """Applies `a.b=1` words. One whose key is unknown may set anything."""
    for word in words:
        key, text = split_setting(word)
        if key is None:
            return Data(UNKNOWN, word.span)
        data = updated(data, split_key(key), parse_value(text, word.span))
    return data


def split_setting(word: Word) -> tuple[str | None, str | None]:
    """The key and the value of `key=value`, each None where unknown."""
    if word.text is None:
        return word.key if isinstance(word, Setting) else None, None
    key, _, text = word.text.partition("=")
    return key, text


def split_key(key: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", key)[:MAX_DEPTH]


def parse_value(text: str | None, span: Span) -> Data:
    from ddplint.sources.configs.yaml_events import parse_yaml

    return (None if text is None else parse_yaml(text, lambda *_: span)) or Data(UNKNOWN, span)


def updated(data: Data, keys: Sequence[str], value: Data | None) -> Data:
    """`data` with `value` merged in at a path, or with that entry removed."""
    if not keys:
        return merge(data, value) if value else data
    if data.value is UNKNOWN or (value is None and data.get(*keys) is None):
        return data
    key, rest = keys[0], keys[1:]
    entries: dict[Scalar, Data] = {str(i): item for i, item in enumerate(data.items)}
    entries.update(data.entries)
    if value is None and not rest:
        entries.pop(key, None)
    else:
        entries[key] = updated(entries.get(key) or Data(MISSING, (value or data).span), rest, value)
    return Data(tuple(entries.values()) if isinstance(data.value, tuple) else entries, data.span)


def interpolate(data: Data) -> Data:
    """Resolves `${a.b}`. Resolvers, cycles, absent keys and `???` become unknown."""
    return _Interpolation(data).resolved(data, (), 0)


class _Interpolation:
    def __init__(self, root: Data) -> None:
        self.root = root
        self.steps = 0
        self.active: set[_Keys] = set()

    def resolved(self, data: Data, keys: _Keys, depth: int) -> Data:
        value = data.value
        self.steps += bool(self.active)  # only references can multiply
        if value == MISSING or depth > MAX_DEPTH or (self.active and self.steps > MAX_ENTRIES):
            return Data(UNKNOWN, data.span)
        if isinstance(value, dict):
            return Data({k: self.resolved(v, (*keys, k), depth + 1) for k, v in value.items()}, data.span)
        if isinstance(value, tuple):
            items = (self.resolved(item, (*keys, i), depth + 1) for i, item in enumerate(value))
            return Data(tuple(items), data.span)
        if not isinstance(value, str) or "${" not in value:
            return data
        if keys in self.active or len(value) > _MAX_TEXT:
            return Data(UNKNOWN, data.span)
        self.active.add(keys)
        result = self._text(value, keys, depth + 1)
        self.active.remove(keys)
        return result if isinstance(result, Data) else Data(result, data.span)

    def _text(self, text: str, keys: _Keys, depth: int) -> Data | str | Unknown:
        """A whole reference keeps its target's type and span, which is the line to change."""
        for _ in range(MAX_DEPTH):
            match = next((match for match in _REFERENCE.finditer(text) if not match[1]), None)
            if match is None:
                return UNKNOWN if re.search(r"(?<!\\)\$\{", text) else text.replace("\\${", "${")
            target = self._target(match[2].strip(), keys, depth)
            if target and match[0] == text:
                return target
            if target is None or isinstance(target.value, dict | tuple | Unknown) or len(text) > _MAX_TEXT:
                break
            text = f"{text[: match.start()]}{target.value}{text[match.end() :]}"
        return UNKNOWN

    def _target(self, reference: str, keys: _Keys, depth: int) -> Data | None:
        dots = len(reference) - len(reference.lstrip("."))
        if ":" in reference or dots > len(keys):
            return None
        path: _Keys = (*(keys[:-dots] if dots else ()), *split_key(reference))
        data: Data | None = self.root
        for index, key in enumerate(path):
            if data and isinstance(data.value, str):
                data = self.resolved(data, path[:index], depth)
            data = data and data.get(key)
        return data and self.resolved(data, path, depth)
