"""Whether a script's names lead to any training. Most scripts of a project only convert, test or serve."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

_PIECE = re.compile(rb"\n(?:([ \t]*)(?:async )?(def|class) +(\w+)|(\w+)(?=[ \t]*[:=\[.]))")
# Comments, docstrings and imports, whose names run nothing.
_IDLE = re.compile(rb'# [^\n]*|"""[^"]*(?:"(?!"")[^"]*)*"""|\n(?:from \S+ )?import [^\n(]*(?:\([^()]*\))?')
_RENAMED = re.compile(rb" as (\w+)")
_WORD = re.compile(rb"[A-Za-z_]\w+")
# Each starts with a literal, which `re` finds ten times faster than any one of several.
_TRAINING_WORDS = rb"""\.backward\b \.prepare(?:_model)?\([^)] \.fit\( \.setup\( DistributedDataParallel
    DDP(?!M) Trainer Runner CLI\( autograd\.grad grad\((?<!\wgrad\() barrier all_reduce all_gather
    \.broadcast(?:_obj|\() wait_for_everyone \.save_state \.gather_ dist\.(?:gather|reduce)
    comm\.(?:synchronize|gather|reduce) create_ddp"""
_LOOKUPS = rb"""getattr\([\w.]+,\s*[^"'\s] globals\(\) __dict__\[ import_module eval\((?<![.\w]eval\()
    instantiate REGIST egistry"""
_TRAINS = [re.compile(pattern) for pattern in _TRAINING_WORDS.split()]
_LOOKS_UP_BY_TEXT = [re.compile(pattern) for pattern in _LOOKUPS.split()]


@dataclass(eq=False)
class Piece:
    """Roughly, a function, a method, or a top-level assignment."""

    name: bytes  # by which other code would run it
    owner: bytes  # the class that it is a method of
    text: bytes

    @cached_property
    def trains(self) -> bool:
        return trains(self.text)

    @cached_property
    def is_dynamic(self) -> bool:
        return any(pattern.search(self.text) for pattern in _LOOKS_UP_BY_TEXT)

    @cached_property
    def words(self) -> set[bytes]:
        return set(_WORD.findall(self.text))


def trains(data: bytes) -> bool:
    return any(pattern.search(data) for pattern in _TRAINS)


def pieces(data: bytes) -> Iterator[Piece]:
    parts = _PIECE.split(b"\n" + _IDLE.sub(b"", data.partition(b"\nif __name__")[0]))
    owner = outer = b""
    for indent, kind, name, variable, text in zip(*(parts[at::5] for at in range(1, 6)), strict=True):
        if not indent:
            outer = name or variable
            owner = outer if kind == b"class" else b""
        # Special methods and hooks run when their class is used, and nested functions with what holds them.
        is_implicit = not owner or name.startswith((b"__", b"on_")) or name.endswith((b"forward", b"_step"))
        yield Piece(outer, b"", text) if is_implicit else Piece(name, owner, text)
    for match in _RENAMED.finditer(data):
        yield Piece(match[1], b"", data[max(match.start() - 80, 0) : match.start()].rpartition(b" ")[2])


def leads_to_training(script: bytes, imported: Sequence[Sequence[Piece]]) -> bool:
    by_name = defaultdict(list)
    for module in imported:
        for piece in module:
            by_name[piece.name].append(piece)
    defined = {piece.name for piece in pieces(script)}
    own = {name for name in defined if b"." + name not in script and name + b" as " not in script}
    named: set[bytes] = set()
    start = Piece(b"", b"", script)
    pending, waiting, is_dynamic = [start], list[Piece](), False
    while pending:
        piece = pending.pop()
        if piece.trains:
            return True
        is_dynamic = is_dynamic or piece.is_dynamic
        fresh = piece.words - named - (own if piece is start else set())
        named |= fresh
        waiting += (found for name in fresh for found in by_name.get(name, ()))
        if not pending:
            pending = [each for each in waiting if not each.owner or is_dynamic or each.owner in named]
            waiting = [each for each in waiting if each.owner and not is_dynamic and each.owner not in named]
    return False
