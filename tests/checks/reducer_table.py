"""One small program for each way of training, and how it ended on torch 2.13 with two CPU ranks."""

import textwrap
from typing import NamedTuple

TEMPLATE = """\
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import checkpoint


def run(function, x):
    return {run}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b, self.c = nn.Linear(4, 4), nn.Linear(4, 4), nn.Linear(4, 4)
        {extra}

    def forward(self, x, step=0):
        return {forward}


dist.init_process_group("gloo")
net = Net()
model = DistributedDataParallel(net{option})
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for step in range(4):
    x, y = torch.randn(2, 4), torch.randn(2, 4)
    optimizer.zero_grad()
{step}
    optimizer.step()
"""
RUNS = {
    "plain": "function(x)",
    "reentrant": "checkpoint(function, x, use_reentrant=True)",
    "non-reentrant": "checkpoint(function, x, use_reentrant=False)",
}
OPTIONS = {"default": "", "find": ", find_unused_parameters=True", "static": ", static_graph=True"}
WORDS = {
    "twice": "ready-twice",
    "unfinished": "unfinished-reduction",
    "reducer": "reducer-error",
    "static": "static-graph",
}
ONCE = "model(x).sum().backward()"
TWO_FORWARDS = "(model(x).sum() + model(y).sum()).backward()"
HEAD = "self.d = nn.Linear(4, 4)"
TWO_HEADS = "self.c(run(self.b, h := self.a(x))), self.d(h)"
FROZEN_FOR_THE_FIRST = """\
out = model(x)
net.a.requires_grad_(False)
out.sum().backward(retain_graph=True)
net.a.requires_grad_(True)
"""


class Row(NamedTuple):
    plain: str  # by default, with `find_unused_parameters=True`, and with `static_graph=True`
    reentrant: str
    step: str = ONCE
    forward: str = "self.c(run(self.b, self.a(x)))"
    extra: str = "pass"
    non_reentrant: str | None = None  # where it doesn't end as the plain program does

    def outcome(self, run, option):
        words = {"plain": self.plain, "reentrant": self.reentrant}.get(run, self.non_reentrant or self.plain)
        word = words.split()[list(OPTIONS).index(option)]
        return WORDS.get(word, word)

    def program(self, run, option):
        step = textwrap.indent(self.step, "    ")
        return TEMPLATE.format(
            run=RUNS[run], option=OPTIONS[option], step=step, forward=self.forward, extra=self.extra
        )


OK, DRIFTS = "ok ok ok", "desync desync desync"
ROWS = {
    "one backward": Row(OK, "ok twice ok"),
    "a backward for each forward": Row(OK, "ok twice ok", f"{ONCE}\nmodel(y).sum().backward()"),
    "a retained graph": Row(OK, "ok twice ok", "model(x).sum().backward(retain_graph=True)"),
    "a forward without grad": Row(OK, "ok twice ok", f"with torch.no_grad():\n    model(y)\n{ONCE}"),
    "a region without parameters": Row(OK, OK, forward="self.c(run(torch.tanh, self.b(self.a(x))))"),
    "twice in one region": Row(
        OK, "ok twice ok", forward="self.c(run(lambda h: self.b(self.b(h)), self.a(x)))"
    ),
    "two regions": Row(OK, "twice twice ok", forward="self.c(run(self.b, run(self.b, self.a(x))))"),
    "the first layer in two regions": Row(
        OK, "desync twice ok", forward="self.c(self.b(run(self.a, run(self.a, x.requires_grad_()))))"
    ),
    "inside and outside": Row(OK, "twice twice ok", forward="self.c(self.b(run(self.b, self.a(x))))"),
    "two forwards": Row(OK, "twice twice ok", TWO_FORWARDS),
    "two forwards, all in a region": Row(
        OK, "desync twice ok", TWO_FORWARDS, "run(lambda h: self.c(self.b(self.a(h))), x.requires_grad_())"
    ),
    "a penalty on a weight": Row(
        OK, "twice twice ok", "(model(x).sum() + net.b.weight.pow(2).sum()).backward()"
    ),
    "the wrapper and its module": Row(
        OK, "twice twice ok", "(model(x).sum() + model.module(y).sum()).backward()"
    ),
    "a head outside forward": Row(
        "ok twice ok", "ok twice ok", "net.c(model(x)).sum().backward()", "run(self.b, self.a(x))"
    ),
    "two backwards": Row(
        DRIFTS,
        "desync twice desync",
        "out = model(x)\nout.sum().backward(retain_graph=True)\nout.pow(2).sum().backward()",
    ),
    "a backward for each head": Row(
        "twice reducer static",
        "twice twice static",
        "first, second = model(x)\nfirst.sum().backward(retain_graph=True)\nsecond.sum().backward()",
        TWO_HEADS,
        HEAD,
    ),
    "two forwards, then two backwards": Row(
        DRIFTS,
        "desync twice desync",
        "first, second = model(x), model(y)\nfirst.sum().backward()\nsecond.sum().backward()",
    ),
    "frozen for the first backward": Row(
        "desync reducer desync", "desync twice desync", FROZEN_FOR_THE_FIRST + "out.pow(2).sum().backward()"
    ),
    "the rest frozen for the second": Row(
        "desync reducer desync",
        "desync twice desync",
        FROZEN_FOR_THE_FIRST + "net.b.requires_grad_(False)\nnet.c.requires_grad_(False)\n"
        "out.pow(2).sum().backward()\nnet.requires_grad_(True)",
        non_reentrant="recompute recompute recompute",
    ),
    "frozen after the wrap": Row(
        "unfinished ok ok", "unfinished twice ok", f"net.c.requires_grad_(False)\n{ONCE}"
    ),
    "a layer never called": Row("unfinished ok ok", "unfinished twice ok", extra=HEAD),
    "an output left out": Row(
        "unfinished ok unfinished",
        "unfinished twice unfinished",
        "model(x)[0].sum().backward()",
        TWO_HEADS,
        HEAD,
    ),
    "a branch by step": Row(
        "unfinished ok static",
        "unfinished twice static",
        "model(x, step).sum().backward()",
        "(self.d if step % 2 else self.c)(run(self.b, self.a(x)))",
        HEAD,
    ),
    "an input without grad": Row(
        OK, "unfinished no-grads no-grads", forward="self.c(self.b(run(self.a, x)))"
    ),
    "only through the module": Row(DRIFTS, DRIFTS, "model.module(x).sum().backward()"),
    "accumulation": Row(
        "ok ok static", "ok twice static", f"with model.no_sync():\n    model(y).sum().backward()\n{ONCE}"
    ),
    "never synced": Row("desync desync static", "desync desync static", f"with model.no_sync():\n    {ONCE}"),
    "a gradient penalty": Row(
        "ok ok desync",
        "grad-api grad-api grad-api",
        "out = model(x.requires_grad_())\n[slope] = torch.autograd.grad(out.sum(), x, create_graph=True)\n"
        "(out.sum() + slope.pow(2).sum()).backward()",
    ),
}
