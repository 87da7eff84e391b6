"""Ranks that take turns at one piece of work, as when each loads a model while the others wait.

Read pass by pass, each rank would get a model of its own, and every later step would be read twice.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

from ddplint.engine.context import EXACT_RUN
from ddplint.engine.expressions import assign, evaluate
from ddplint.engine.functions import Frame
from ddplint.engine.machine import Machine
from ddplint.engine.ranges import Range
from ddplint.engine.values import Const, Value
from ddplint.trace.events import COMMUNICATION, Event
from ddplint.trace.site import Site

Block = Sequence[ast.stmt]
_JUMPS = (ast.Break, ast.Continue, ast.Return, ast.Yield, ast.YieldFrom)


def bodies(
    cx: Machine, loop: ast.For, iterable: Value, frame: Frame, run: Callable[[Machine, Block, Frame], None]
) -> Iterator[Block]:
    """What is left of a loop's body in each pass, once a large program's ranks have all had their turn."""
    turn, waits = loop.body[0], loop.body[1:]
    is_over_ranks = type(iterable) is Range and iterable.exact and iterable.numbers == range(2)
    if not (is_over_ranks and isinstance(turn, ast.If) and frame.source and cx.steps > EXACT_RUN):
        return repeat(loop.body)
    whose = _owner(loop.target, turn, waits)
    if whose is None or not _is_rank(cx, rank := evaluate(cx, whose, frame)):
        return repeat(loop.body)
    start = len(cx.trace.events)
    assign(cx, loop.target, rank, frame)
    run(cx, turn.body, frame)
    events = cx.trace.events[start:]
    if not any(isinstance(event, COMMUNICATION) for event in events):
        return repeat(waits)
    # Now the order matters, so that reading was only the first rank's.
    cx.trace.events[start:] = _on_rank_zero(cx, events, Site(frame.source, turn.test))
    return iter((waits, loop.body))


def _owner(index: ast.expr, turn: ast.If, waits: Block) -> ast.expr | None:
    """What the index is compared with, if nothing else in the loop could tell one turn from the other."""
    match index, turn:
        case ast.Name(name), ast.If(ast.Compare(left, [ast.Eq()], [right]), _, []):
            others = [side for side in (left, right) if getattr(side, "id", None) != name]
            only_waits = all(_is_bare_call(statement) for statement in waits)
            jumps = any(isinstance(node, _JUMPS) for node in ast.walk(turn))
            return others[0] if len(others) == 1 and only_waits and not jumps else None
    return None


def _is_bare_call(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and not call.args


def _is_rank(cx: Machine, value: Value) -> bool:
    first, second = cx.live & cx.on_rank_zero, cx.live & ~cx.on_rank_zero
    return bool(first and second) and all(
        cx.live & cx.equal(value, Const(number)) is path for number, path in enumerate((first, second))
    )


def _on_rank_zero(cx: Machine, events: list[Event], test: Site) -> list[Event]:
    for event in events:
        event.guard &= cx.on_rank_zero
        event.rank_test = test
    return [event for event in events if event.guard]
