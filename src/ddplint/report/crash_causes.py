"""A crash's causes, most likely first, with remedies in the words of the libraries on its stack."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ddplint.findings import Outcome
from ddplint.sources.logs.crash import Clue, Crash


class Cause(NamedTuple):
    cause: str
    remedy: str


@dataclass(frozen=True)
class _Words:
    non_reentrant: str = "pass `use_reentrant=False` to each `checkpoint` call"
    find_unused: str = "pass `find_unused_parameters=%s` to `DistributedDataParallel`"
    no_static_graph: str = "drop `static_graph=True` from `DistributedDataParallel`"
    input_grads: str = "call `requires_grad_()` on the checkpoint's input"
    inner_model: str = "`model.module`"
    rank_test: str = "`if rank == 0`"
    timeout: str = "`init_process_group(timeout=...)`"


_ENABLE = 'call `model.gradient_checkpointing_enable({"use_reentrant": False})`'
_INPUT_GRADS = "call `model.enable_input_require_grads()`"
_TRAINER = _Words(
    non_reentrant='pass `gradient_checkpointing_kwargs={"use_reentrant": False}` with '
    "`gradient_checkpointing=True` in the training arguments (transformers 4.35 or later)",
    find_unused="pass `ddp_find_unused_parameters=%s` in the training arguments",
    no_static_graph="drop `ddp_static_graph` from the training arguments, and any `_set_static_graph()` call",
    input_grads=_INPUT_GRADS,
    inner_model="`trainer.model`",
    rank_test="`if trainer.is_world_process_zero()`",
    timeout="`ddp_timeout` in the training arguments",
)
_LIGHTNING = _Words(
    find_unused="pass `strategy=DDPStrategy(find_unused_parameters=%s)`",
    no_static_graph="drop `static_graph=True` from `DDPStrategy`",
    inner_model="the LightningModule itself",
    rank_test="`if trainer.is_global_zero` (`log(sync_dist=True)` and `save_checkpoint` are collectives)",
    timeout="`DDPStrategy(timeout=...)`",
)
_ACCELERATE = _Words(
    find_unused="pass `kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=%s)]` "
    "to `Accelerator`",
    no_static_graph="drop `static_graph=True` from `DistributedDataParallelKwargs`",
    inner_model="`accelerator.unwrap_model(model)`",
    rank_test="`if accelerator.is_main_process` (`gather` and `wait_for_everyone` are collectives)",
    timeout="`InitProcessGroupKwargs(timeout=...)`",
)
_OPENMMLAB = _Words(
    non_reentrant="set `with_cp=False` in the config, or pass `use_reentrant=False` to each checkpoint",
    find_unused="set `find_unused_parameters = %s` in the config",
)


def _uses_peft(crash: Crash) -> bool:
    return "peft" in crash.libraries or any("lora_" in name for name in crash.parameter_names)


def _words(crash: Crash) -> _Words:
    libraries = set(crash.libraries)
    if "trl" in libraries or any(frame.path.endswith("transformers/trainer.py") for frame in crash.frames):
        return _TRAINER
    words = _Words()
    if libraries & {"lightning", "pytorch_lightning", "lightning_fabric"}:
        words = _LIGHTNING
    elif "accelerate" in libraries:
        words = _ACCELERATE
    elif libraries & {"mmengine", "mmcv"}:
        return _OPENMMLAB
    if "transformers" in libraries or _uses_peft(crash):
        return replace(words, non_reentrant=_ENABLE, input_grads=_INPUT_GRADS)
    if words == _Words():
        return words
    # A backward's traceback doesn't show whose model it is.
    return replace(words, non_reentrant=f"{words.non_reentrant}; for a transformers model, {_ENABLE}")


def _ready_twice(crash: Crash, words: _Words) -> list[Cause]:
    default = ", which Trainer turns on for a PEFT model or a plain nn.Module" * (words is _TRAINER)
    find_unused = Cause(
        f"Reentrant checkpointing together with `find_unused_parameters=True`{default}",
        f"{words.non_reentrant}; or, if every parameter is used, {words.find_unused % False}",
    )
    shared = Cause(
        "A parameter is in two reentrant checkpoints: a shared block, or two forwards for one backward",
        words.non_reentrant,
    )
    inside_and_outside = Cause(
        "A parameter is used inside and outside a reentrant checkpoint: tied weights, or a weight penalty",
        words.non_reentrant,
    )
    backwards = Cause(
        "Two backward passes after one forward reach the same parameter",
        "add the losses and call backward once, or run a forward before each backward",
    )
    outside = Cause(
        "A layer is called outside the wrapped model's `forward`, with `find_unused_parameters=True`",
        f"move the call into `forward`; or, if every parameter is used, {words.find_unused % False}",
    )
    if crash.reentrant_checkpoint:
        return [find_unused, shared, inside_and_outside, backwards]
    if crash.reentrant_checkpoint is None:
        return [find_unused, shared, backwards, outside, inside_and_outside]
    # The second gradient came from outside any checkpoint, but the first may have come from one.
    return [backwards, outside, inside_and_outside]


def _cut_off(words: _Words) -> Cause:
    return Cause(
        "No input of a reentrant checkpoint needs a gradient, so its layers get none",
        f"{words.non_reentrant}; or {words.input_grads}",
    )


def _changing_graph(words: _Words) -> Cause:
    return Cause(
        "The graph is declared static, but the steps use different parameters",
        f"{words.no_static_graph}, and {words.find_unused % True}, with non-reentrant checkpoints if any",
    )


def _unfinished(crash: Crash, words: _Words) -> list[Cause]:
    allow = (
        f"{words.find_unused % True} (with reentrant checkpoints that fails too: first {words.non_reentrant})"
    )
    dropped = Cause(
        "An output of `forward` is left out of the loss",
        "add it to the loss, if need be as `0 * output.sum()`, or stop computing it",
    )
    skipped = Cause(
        "A step's backward was skipped or cut short, as after a caught exception",
        "finish the backward of every training forward, on every rank",
    )
    if Clue.STATIC_GRAPH in crash.clues:
        return [_changing_graph(words), dropped]
    if Clue.FIND_UNUSED in crash.clues:
        return [dropped, skipped]
    usual = [
        Cause("A layer is never called", "remove it, or freeze it before the model is wrapped"),
        dropped,
        Cause("A branch skips some layers on some steps", allow),
        Cause("Parameters are frozen after the model is wrapped", "freeze them before"),
    ]
    return [_cut_off(words), *usual] if Clue.INPUTS_NEED_NO_GRAD in crash.clues else usual


def _hang(crash: Crash, words: _Words) -> list[Cause]:
    disagreements = [
        Cause(
            "Only some ranks call a collective, such as a barrier, an all-reduce or a gather",
            f"move it out from under {words.rank_test}",
        ),
        Cause(
            "Only some ranks run a forward through the wrapper, which broadcasts the model's buffers",
            f"validate on every rank, or through {words.inner_model}",
        ),
        Cause(
            "The ranks run different numbers of backward passes: uneven data, or a skipped batch",
            "give every rank the same number of batches, and skip a batch on all ranks or none",
        ),
    ]
    if crash.collective == "BROADCAST" or any("_sync_buffers" in (f.function or "") for f in crash.frames):
        disagreements.insert(0, disagreements.pop(1))
    if Clue.MISMATCH in crash.clues:
        return disagreements
    if Clue.TIMEOUT not in crash.clues:
        lost = Cause("Another rank crashed or was killed", "read that rank's log, and look for an OOM kill")
        return [lost, *disagreements]
    slow = Cause(
        "A rank is slow or unreachable: long work on one rank, or a fault in a GPU or the network",
        f"raise {words.timeout}, or check the machines",
    )
    earlier = (
        [Cause(f"A rank stopped at `{crash.other_error}`", "mend that first")] if crash.other_error else []
    )
    return [*earlier, *disagreements, slow]


def _static_graph(crash: Crash, words: _Words) -> list[Cause]:
    if Clue.FIRST_STEP_UNSYNCED not in crash.clues:
        return [_changing_graph(words)]
    cause = (
        "The graph is declared static, and the first step runs under `no_sync()`, as in gradient accumulation"
    )
    return [
        Cause(cause, f"{words.no_static_graph}; if it was there for checkpointing, {words.non_reentrant}")
    ]


def _reducer_error(_crash: Crash, _words: _Words) -> list[Cause]:
    cause = "With `find_unused_parameters=True`, the first of two backward passes leaves some gradients out"
    return [Cause(cause, "add the losses and call backward once, or run a forward before each backward")]


def _recompute(_crash: Crash, _words: _Words) -> list[Cause]:
    return [
        Cause(
            "A checkpointed function does something else the second time: a cache grows, or a branch differs",
            "turn the cache off while training (`use_cache=False`), and decide branches outside the function",
        ),
        Cause(
            "`requires_grad`, an adapter or autocast changes between the forward and the backward",
            "make the change before the forward, or after the backward",
        ),
    ]


def _grad_api(_crash: Crash, words: _Words) -> list[Cause]:
    cause = "`torch.autograd.grad` or `backward(inputs=...)` passes through a reentrant checkpoint"
    return [Cause(cause, words.non_reentrant)]


_CAUSES: dict[Outcome, Callable[[Crash, _Words], list[Cause]]] = {
    Outcome.READY_TWICE: _ready_twice,
    Outcome.UNFINISHED: _unfinished,
    Outcome.REDUCER_ERROR: _reducer_error,
    Outcome.STATIC_GRAPH: _static_graph,
    Outcome.RECOMPUTE: _recompute,
    Outcome.GRAD_API: _grad_api,
    Outcome.NO_GRADS: lambda _, words: [_cut_off(words)],
    Outcome.HANG: _hang,
}


def likely_causes(crash: Crash) -> list[Cause]:
    return _CAUSES[crash.outcome](crash, _words(crash))
