"""A config's contents, with the place of every entry."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Final

from ddplint.places import Span

MAX_DEPTH = 64
MAX_ENTRIES = 50_000  # counting each use of an alias, so that walking a whole tree is always cheap


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN: Final = Unknown.UNKNOWN
Scalar = str | int | float | bool | None


class TooLargeError(ValueError):
    """Data past MAX_DEPTH or MAX_ENTRIES."""


@dataclass(frozen=True, slots=True, eq=False)
class Data:
    """A scalar, a list or a mapping. Parts may be shared, and are never changed."""

    value: Scalar | Unknown | tuple[Data, ...] | dict[Scalar, Data]
    span: Span  # in a mapping: the key, and the value too if it is a scalar on the key's line

    @property
    def entries(self) -> dict[Scalar, Data]:
        """A mapping's entries; empty for anything else."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> tuple[Data, ...]:
        """A list's items; empty for anything else."""
        return self.value if isinstance(self.value, tuple) else ()

    def get(self, *keys: Scalar) -> Data | None:
        """The entry at a path of keys and indices. All that lies inside an unknown is unknown."""
        data: Data | None = self
        for key in keys:
            if data is None or data.value is UNKNOWN:
                break
            if data.items and str(key).isdecimal() and (index := int(str(key)[:9])) < len(data.items):
                data = data.items[index]
            else:
                data = data.entries.get(key)
        return data

    def plain(self) -> object:
        """The same tree as ordinary lists and dicts."""
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items()}
        if isinstance(self.value, tuple):
            return [item.plain() for item in self.value]
        return self.value


def entry_span(key: Span, value: Data) -> Span:
    end = value.span
    if isinstance(value.value, dict | tuple) or end.end_line != key.line or end.end_column < key.end_column:
        return key
    return Span(key.path, key.line, key.column, end.end_line, end.end_column, key.cell)
