"""What a log says, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterator

from ddplint.findings import Finding, Outcome
from ddplint.report.crash_causes import likely_causes
from ddplint.report.escaping import printable
from ddplint.report.palette import Palette
from ddplint.report.wording import place
from ddplint.sources.logs.crash import Clue, Crash, Frame

_NO_FAILURE = (
    "The log holds no DDP failure that ddplint knows.\n"
    "If a rank raised an error of its own, start there: its peers' timeouts and closed connections follow.\n"
    "Replicas that drift apart leave nothing in a log; run ddplint on the source to look for that.\n"
)
_HEADLINES = {
    Outcome.READY_TWICE: "DDP got a parameter's gradient twice in one step",
    Outcome.UNFINISHED: "a step ended with some parameters still waiting for a gradient",
    Outcome.REDUCER_ERROR: "DDP reduced a gradient that was never computed",
    Outcome.STATIC_GRAPH: "a step broke the promise of a static graph",
    Outcome.RECOMPUTE: "a checkpoint recomputed something other than its forward",
    Outcome.GRAD_API: "a reentrant checkpoint was asked for particular gradients",
    Outcome.NO_GRADS: "a reentrant checkpoint cut the loss off from the parameters",
    Outcome.HANG: "a rank waited in a collective that the others didn't join",
}
_NAMES_SHOWN = 6
_FRAMES_SHOWN = 8


def _parameters(crash: Crash) -> str:
    names = ", ".join(f"`{name}`" for name in crash.parameter_names[:_NAMES_SHOWN])
    if (more := len(crash.parameter_names) - _NAMES_SHOWN) > 0:
        names += f" and {more} more"
    if crash.parameter_index is None:
        return names
    index = f"{'first index' if crash.outcome is Outcome.UNFINISHED else 'index'} {crash.parameter_index}"
    return f"{names} ({index})" if names else index


def _frame(frame: Frame) -> str:
    line = "" if frame.line is None else f":{frame.line}"
    return frame.path + line + (f", in {frame.function}" if frame.function else "")


def _facts(crash: Crash) -> Iterator[tuple[str, str]]:
    yield "parameter", _parameters(crash)
    yield "collective", crash.collective or ""
    if crash.outcome is Outcome.READY_TWICE and crash.reentrant_checkpoint is not None:
        yield "raised", f"{'inside a' if crash.reentrant_checkpoint else 'outside any'} reentrant checkpoint"
    yield "libraries", ", ".join(crash.libraries)
    for frame in crash.user_frames[-_FRAMES_SHOWN:]:
        yield "your code", _frame(frame)


def _unknowns(crash: Crash) -> Iterator[str]:
    if crash.outcome in (Outcome.READY_TWICE, Outcome.UNFINISHED) and not crash.parameter_names:
        yield "the parameter's name; run again with TORCH_DISTRIBUTED_DEBUG=INFO, and torch prints it"
    if crash.outcome is Outcome.READY_TWICE and crash.reentrant_checkpoint is None:
        yield "whether a checkpoint was involved; that takes the whole traceback"
    if crash.outcome is Outcome.HANG and Clue.MISMATCH not in crash.clues:
        yield "what the other ranks were doing; TORCH_DISTRIBUTED_DEBUG=DETAIL compares their collectives"


def render_crash(crash: Crash | None, explained: Finding | None, colour: bool) -> str:
    if crash is None:
        return _NO_FAILURE
    paint = Palette(colour)

    def note(heading: str, text: str = "") -> str:
        return f"  {paint('frame', '=')} {paint('strong', heading)}: {printable(text)}".rstrip()

    rows = [
        paint("error", f"crash[{crash.outcome.value}]") + paint("strong", f": {_HEADLINES[crash.outcome]}")
    ]
    rows += (note(heading, text) for heading, text in _facts(crash) if text)
    if explained:
        heading = "explained by" if explained.severity == "error" else "may be explained by"
        rows.append(note(heading, f"{explained.code} at {place(explained.span)}"))
    if not explained or explained.severity != "error":
        rows.append(note("likely causes"))
        given: dict[str, int] = {}
        for number, (cause, remedy) in enumerate(likely_causes(crash), 1):
            first = given.setdefault(remedy, number)
            rows.append(f"    {number}. {printable(cause)}.")
            rows.append(f"       Remedy: {remedy if first == number else f'as for {first}'}.")
        rows += (note("the log doesn't tell", unknown) for unknown in _unknowns(crash))
    return "\n".join(rows) + "\n"


def crash_json(crash: Crash | None) -> dict[str, object]:
    return {
        "outcome": crash and crash.outcome.value,
        "parameter_index": crash and crash.parameter_index,
        "parameter_name": crash and crash.parameter_name,
        "reentrant_checkpoint": crash and crash.reentrant_checkpoint,
        "parameter_names": list(crash.parameter_names) if crash else [],
        "libraries": list(crash.libraries) if crash else [],
        "frames": [
            {"path": frame.path, "line": frame.line, "function": frame.function}
            for frame in (crash.user_frames if crash else ())
        ],
        "causes": [cause._asdict() for cause in likely_causes(crash)] if crash else [],
    }
