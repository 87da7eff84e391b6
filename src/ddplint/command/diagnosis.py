"""Holds a crash against the findings, to say which of them explains it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from ddplint.findings import Finding, Outcome
from ddplint.places import Span
from ddplint.sources.logs.crash import Crash, Frame

_REENTRANT_PATTERNS = ("DDP001", "DDP002")
_REENTRANT_FAULTS = ("DDP101", "DDP102", "DDP103")


class _Fit(NamedTuple):
    """How well a finding fits a crash, the weightiest evidence first."""

    predicts: bool
    in_files: bool
    name: int
    lines: int
    paths: int
    reentrancy: bool
    certainty: int


def _name_fit(at_fault: str, logged: str) -> int:
    """3 for a prefix, 2 if only list indices differ, 1 for such a match further in, under some wrapper."""
    wanted, parts = at_fault.split(".") if at_fault else [], logged.split(".")
    if not wanted:
        return 1
    if parts[: len(wanted)] == wanted:
        return 3
    wanted, parts = (["0" if part.isdigit() else part for part in name] for name in (wanted, parts))
    starts = [start for start in range(len(parts)) if parts[start : start + len(wanted)] == wanted]
    return 0 if not starts else 2 if starts[0] == 0 else 1


def _shared_suffix(frame: Frame, span: Span) -> int:
    """How many trailing parts the two paths share, or 0 where they can't be one file."""
    if frame.in_cell:
        return int(span.cell is not None)
    paths = (reversed("".join(path.split()).split("/")) for path in (frame.path, span.path.as_posix()))
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(*paths, strict=False)))
    # The project may have been installed there, but its trainer.py isn't transformers'.
    return shared if shared > (frame.library is not None) else 0


def _fit(finding: Finding, crash: Crash) -> _Fit:
    spans = [finding.span, *(label.span for label in finding.related)]
    paths = lines = 0
    for frame in set(crash.frames):
        shared = [(_shared_suffix(frame, span), span) for span in spans]
        paths += max(depth for depth, _ in shared)
        lines += max(depth * (span.line <= (frame.line or 0) <= span.end_line) for depth, span in shared)
    names = (_name_fit(ours, logged) for ours in finding.parameters for logged in crash.parameter_names)
    return _Fit(
        predicts=finding.predicts is crash.outcome,
        in_files=paths > 0,
        name=max(names, default=0),
        lines=lines,
        paths=paths,
        reentrancy=bool(crash.reentrant_checkpoint) and finding.code in _REENTRANT_FAULTS,
        certainty=(finding.severity == "error") - len(finding.conditions),
    )


def explains(finding: Finding, crash: Crash) -> bool:
    if finding.predicts is None:
        through_checkpoint = crash.outcome is Outcome.READY_TWICE and bool(crash.reentrant_checkpoint)
        return through_checkpoint and finding.code in _REENTRANT_PATTERNS
    if finding.predicts is not crash.outcome:
        return False
    if finding.severity == "error" or not (finding.parameters and crash.parameter_names):
        return True
    # A warning about other parameters, in files that the job didn't pass through, is about another program.
    fit = _fit(finding, crash)
    return fit.name > 0 or fit.in_files


def rank_findings(findings: Sequence[Finding], crash: Crash) -> list[Finding]:
    """The findings with the one that explains the crash first. The crash proves its conditions."""
    fits = {i: _fit(finding, crash) for i, finding in enumerate(findings) if explains(finding, crash)}
    if not fits:
        return list(findings)
    best = max(fits, key=fits.__getitem__)
    first = findings[best]
    # Among patterns that fit equally well, the log doesn't say which one failed.
    if first.predicts or list(fits.values()).count(fits[best]) == 1:
        first = replace(first, severity="error", predicts=crash.outcome, conditions=())
    return [first, *findings[:best], *findings[best + 1 :]]
