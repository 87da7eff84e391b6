"""Advice is right for the program at hand, and uses its names."""

import pytest

from tests.checks.reducer_table import ROWS, Row
from tests.linting import LAUNCH, lint

FIND = "pass `find_unused_parameters=True` to DDP"
STATIC = "drop `static_graph=True`"
NON_REENTRANT = "pass `use_reentrant=False` to `checkpoint`"
ADVICE = [
    ("one backward", "reentrant", "find", f"{NON_REENTRANT}, or drop `find_unused_parameters=True`"),
    ("a layer never called", "reentrant", "find", NON_REENTRANT),
    ("a layer never called", "plain", "default", f"remove it, freeze it before the wrap, or {FIND}"),
    ("a branch by step", "plain", "default", FIND),
    ("a branch by step", "reentrant", "default", f"make the checkpoints non-reentrant, and only then {FIND}"),
    ("a branch by step", "plain", "static", f"{STATIC} and {FIND}"),
    (
        "a branch by step",
        "reentrant",
        "static",
        f"make the checkpoints non-reentrant, and then {STATIC} and {FIND}",
    ),
    ("an output left out", "plain", "static", f"before the wrap, or {STATIC} and {FIND}"),
    ("accumulation", "plain", "static", f"with syncing on, or {STATIC}"),
    ("an input without grad", "reentrant", "default", NON_REENTRANT),
]
TWO_LOSSES = """
import torch
from accelerate import Accelerator
from torch import nn
from torch.nn.parallel import DistributedDataParallel as DDP

accelerator, scaler = Accelerator(), torch.amp.GradScaler()
critic = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 1))
model = DDP(critic.cuda())
optimizer = torch.optim.SGD(model.parameters())
real, fake = model(torch.randn(4)).sum(), model(torch.randn(4)).sum()
{}
{}
optimizer.step()
"""


@pytest.mark.parametrize(("name", "run", "option", "advice"), ADVICE)
def test_only_what_would_cure_it_is_advised(name, run, option, advice, tmp_path):
    findings = lint(tmp_path, {"train.py": ROWS[name].program(run, option), **LAUNCH})
    [finding] = [finding for finding in findings if finding["predicts"]]
    assert finding["help"].endswith(advice)


@pytest.mark.parametrize(
    ("spelling", "summed"),
    [
        ("{}.backward()", "(real + fake).backward()"),
        ("torch.autograd.backward({})", "(real + fake).backward()"),
        ("accelerator.backward({})", "accelerator.backward(real + fake)"),
        ("scaler.scale({}).backward()", "scaler.scale(real + fake).backward()"),
    ],
)
def test_one_backward_in_the_users_spelling(spelling, summed, tmp_path):
    [finding] = lint(
        tmp_path, {"train.py": TWO_LOSSES.format(spelling.format("real"), spelling.format("fake"))}
    )
    assert f"`{summed}`" in finding["help"]
    assert "`critic.0` and `critic.2`" in finding["message"]


def test_the_pattern_names_the_losses_too(tmp_path):
    program = TWO_LOSSES.format("real.backward(retain_graph=True)", "fake.backward()")
    [finding] = lint(tmp_path, {"train.py": program}, "--select=DDP003")
    assert "`(real + fake).backward()`" in finding["help"]


@pytest.mark.parametrize(("option", "code"), [("default", "DDP001"), ("find", "DDP101")])
def test_a_partial_that_is_handed_on_gets_the_one_finding(option, code, tmp_path):
    patch = "self.b.forward = partial(checkpoint, self.b.forward)"
    program = "from functools import partial\n" + Row("", "", extra=patch).program("plain", option)
    [finding] = lint(tmp_path, {"train.py": program})
    assert (finding["code"], program.split("\n")[finding["line"] - 1].strip()) == (code, patch)
