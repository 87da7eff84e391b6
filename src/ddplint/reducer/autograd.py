"""The order in which a backward pass reaches the parameters."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ddplint.trace.events import Forward
from ddplint.trace.graph import Edge, Node, OutputNode, Region, RegionNode, Weight
from ddplint.trace.guards import FALSE, FLOW, REACH, TRUE, Guard, any_of

View = Callable[[Guard], Guard]  # a trace's condition, as one replay sees it


class Arrival(NamedTuple):
    """A parameter's hook runs."""

    weight: Weight
    fires: Guard
    defined: Guard  # and the gradient isn't None
    user: Node  # the operation that read the parameter
    region: Region | None  # the reentrant checkpoint whose own backward this is


class Nested(NamedTuple):
    """A reentrant checkpoint runs a backward of its own."""

    region: Region
    guard: Guard
    steps: list[Step]


class Entered(NamedTuple):
    """The gradient enters the outputs of a forward through a wrapper."""

    forward: Forward
    guard: Guard
    recomputed: bool  # that forward lies in a reentrant checkpoint, and has just run again


class Refrozen(NamedTuple):
    """A checkpoint runs again with a parameter that was frozen since its forward."""

    region: Region
    weight: Weight
    guard: Guard


Step = Arrival | Nested | Entered | Refrozen


def arrivals(steps: Sequence[Step]) -> Iterator[Arrival]:
    for step in steps:
        if type(step) is Arrival:
            yield step
        elif type(step) is Nested:
            yield from arrivals(step.steps)


class Autograd:
    def __init__(self, see: View) -> None:
        self.see = see
        self.frozen: dict[Weight, Guard] = {}
        # When DDP routes all of a forward's outputs through one node, so that reaching one reaches all.
        self.sinks: dict[Forward, Guard] = {}
        self._spent: dict[Node, Guard] = {}  # when a backward has freed each

    def backward(
        self, roots: Sequence[Edge], guard: Guard, targets: Sequence[Edge] | None, retains: bool
    ) -> list[Step]:
        walk = _Walk(self, (), None if targets is None else _Targets(targets, self.see))
        steps = walk.run(roots, guard)
        if not retains:
            for node in walk.reached:
                self._spent[node] = guard | self._spent[node] if node in self._spent else guard
        return steps

    def met(self, roots: Sequence[Edge], inside: Region | None = None) -> dict[Weight, Guard]:
        """The parameters behind some tensors, as far as reentrant checkpoints don't hide them."""
        walk = _Walk(self, (inside,) if inside else (), None, searches=True)
        return {arrival.weight: arrival.fires for arrival in arrivals(walk.run(roots, TRUE))}

    def edge(self, guard: Guard, node: Node) -> Guard:
        # Unknown code can't be passing on a graph that an earlier backward has freed.
        if guard.kinds & (FLOW | REACH) and node in self._spent:
            return self.see(guard) & ~self._spent[node]
        return self.see(guard)


class _Targets:
    """With `inputs=` or `autograd.grad`, only the nodes on a path to a target run."""

    def __init__(self, targets: Sequence[Edge], see: View) -> None:
        self.nodes = {node for _, node in targets}
        self._earliest = min((node.order for node in self.nodes), default=0)
        self._see = see
        self._leads: dict[Node, Guard] = {}

    def runs(self, node: Node) -> Guard:
        if node.order <= self._earliest:
            return FALSE
        if node not in self._leads:
            self._leads[node] = any_of(
                self._see(guard) & (TRUE if source in self.nodes else self.runs(source))
                for guard, source in node.inputs
            )
        return self._leads[node]


class _Walk:
    """One graph task. Later operations run first, and a parameter once all its users have."""

    def __init__(
        self,
        autograd: Autograd,
        regions: tuple[Region, ...],
        targets: _Targets | None,
        searches: bool = False,
    ) -> None:
        self.autograd = autograd
        self.regions = regions
        self.targets = targets
        self.searches = searches
        self.reached: dict[Node, tuple[Guard, Guard]] = {}
        self._pending: list[tuple[int, Node]] = []
        self._steps: dict[object, Step] = {}
        self._entered: set[Forward] = set()

    def run(self, roots: Sequence[Edge], guard: Guard) -> list[Step]:
        for edge in roots:
            self._follow(edge, guard, guard, edge[1])
        while self._pending:
            _, node = heapq.heappop(self._pending)
            if type(node) is OutputNode and not self.searches:
                self._enter(node)
            reached, defined = self.reached[node]
            if self.targets is not None:
                reached &= self.targets.runs(node)
                defined &= reached
            if type(node) is RegionNode and reached and not self.searches:
                inner = _Walk(self.autograd, (*self.regions, node.region), None)
                self._steps[node] = Nested(node.region, reached, inner.run(node.region.outputs, reached))
                defined = reached  # a custom function gets zeros in place of None
            for edge in node.inputs if reached else ():
                self._follow(edge, reached, defined, node)
        return list(self._steps.values())

    def _enter(self, node: Node) -> None:
        forward = node.scope.forward
        if not isinstance(forward, Forward) or forward in self._entered:
            return
        self._entered.add(forward)
        guard = any_of(self.reached[output][0] for _, output in forward.routed if output in self.reached)
        self._steps[forward] = Entered(forward, guard, node.scope.hidden_by is not None)
        if sunk := guard & self.autograd.sinks.get(forward, FALSE):
            for edge in forward.routed:
                self._follow(edge, sunk, FALSE, node)

    def _follow(self, edge: Edge, reached: Guard, defined: Guard, user: Node) -> None:
        node = edge[1]
        hidden_by = node.scope.hidden_by
        if hidden_by is not None and hidden_by not in self.regions:
            return  # it leaked out of a reentrant checkpoint, whose first run records no graph
        guard = self.autograd.edge(*edge)
        same = defined is reached
        reached &= guard
        if not reached:
            return
        defined = reached if same else defined & guard
        if type(node) is Weight:
            self._arrive(node, reached, defined, user)
        elif known := self.reached.get(node):
            self.reached[node] = known[0] | reached, known[1] | defined
        else:
            self.reached[node] = reached, defined
            heapq.heappush(self._pending, (-node.order, node))

    def _arrive(self, weight: Weight, fires: Guard, defined: Guard, user: Node) -> None:
        frozen = FALSE if self.searches else self.autograd.frozen.get(weight, FALSE)
        if frozen:
            defined &= ~frozen
            if (region := user.scope.region) and fires & frozen:
                self._steps[region, weight] = Refrozen(region, weight, fires & frozen)
            if user.scope.hidden_by is not None:
                fires &= ~frozen  # this graph is built only now
        if not fires or (self.targets is not None and weight not in self.targets.nodes):
            return
        known = self._steps.pop(weight, None)
        if type(known) is Arrival:
            user = known.user if known.fires is fires and known.user.scope.forward else user
            fires, defined = fires | known.fires, defined | known.defined
        self._steps[weight] = Arrival(
            weight, fires, defined, user, self.regions[-1] if self.regions else None
        )
