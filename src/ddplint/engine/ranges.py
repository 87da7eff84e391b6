"""Ranges, and the numbers that count a loop's passes."""

from __future__ import annotations

from ddplint.engine.context import Context, Loop
from ddplint.engine.values import Const, Numbered, Stream, Value
from ddplint.trace.guards import FALSE, TRUE, Guard


class Index(Const):
    """A number that counts a loop's passes."""

    __slots__ = ("loop", "offset")

    def __init__(self, value: int, loop: Loop, offset: int | None) -> None:
        super().__init__(value)
        self.loop = loop
        self.offset = offset  # from the position in the loop, where it follows that


def counted(cx: Context, number: int, position: int) -> Const:
    return Const(number) if cx.pulling is None else Index(number, cx.pulling, number - position)


class Range(Value):
    __slots__ = ("exact", "numbers")

    def __init__(self, numbers: range, exact: bool = True) -> None:
        self.numbers = numbers
        self.exact = exact

    def truth(self, cx: Context) -> Guard:
        return TRUE if self.numbers else FALSE

    def item(self, cx: Context, key: Value) -> Value:
        return cx.fold(self.numbers.__getitem__, [key])

    def contains(self, cx: Context, member: Value) -> Guard:
        if not self.exact:
            return cx.undecided()
        return cx.fold(lambda number: isinstance(number, int) and number in self.numbers, [member]).truth(cx)

    def iterate(self, cx: Context) -> Stream:
        return Numbered(len(self.numbers), lambda at: counted(cx, self.numbers[at], at), self.exact)
