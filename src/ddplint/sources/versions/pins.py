"""The versions that a distribution may have, and how requirements bound them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ddplint.places import Span

Release = tuple[int, ...]

_TOP: Release = (10**9,)
_ALIASES = {
    "pytorch": "torch",
    "pytorch-gpu": "torch",
    "pytorch-cpu": "torch",
    "pytorch-lightning": "lightning",
}


@dataclass(frozen=True, slots=True)
class Pin:
    """A range of releases. Pre-release and local parts are dropped: 4.35.0.dev0 counts as 4.35.0."""

    low: Release | None = None  # included
    high: Release | None = None
    includes_high: bool = False
    span: Span | None = None  # the line that pins it
    reason: str = "unknown"

    def at_least(self, version: Release) -> bool | None:
        """None where the possible versions disagree."""
        if self._start >= _padded(version):
            return True
        return False if self._end <= (_padded(version), False) else None

    @property
    def _start(self) -> Release:
        return _padded(self.low or ())

    @property
    def _end(self) -> tuple[Release, bool]:
        return _padded(self.high or _TOP), self.includes_high

    @property
    def is_exact(self) -> bool:
        return self._end == (self._start, True)

    @property
    def is_unbounded(self) -> bool:
        return self.low is None and self.high is None

    @property
    def versions(self) -> str:
        """As a requirement spells them: "4.31.0" or ">=4.30,<5"."""
        low, high = (".".join(map(str, release or ())) for release in (self.low, self.high))
        if self.is_exact:
            return low
        bounds = [low and f">={low}", high and f"<{'=' * self.includes_high}{high}"]
        return ",".join(filter(None, bounds)) or "of any version"

    def contains(self, other: Pin) -> bool:
        return self._start <= other._start and other._end <= self._end

    def narrowed(self, other: Pin) -> Pin | None:
        """The versions in both, or None if there is none."""
        low = max(self, other, key=lambda pin: pin._start)
        high = min(self, other, key=lambda pin: pin._end)
        if high._end <= (low._start, False):
            return None
        tighter = self if other.contains(self) else other
        return replace(tighter, low=low.low, high=high.high, includes_high=high.includes_high)


def hull(pins: Sequence[Pin]) -> Pin:
    """The least range that holds them all."""
    low, high = min(pins, key=lambda pin: pin._start), max(pins, key=lambda pin: pin._end)
    return replace(low, high=high.high, includes_high=high.includes_high)


def _padded(release: Release) -> Release:
    return release + (0,) * (5 - len(release))


def canonical(distribution: str) -> str:
    """One name for the distributions that share their numbering."""
    from packaging.utils import canonicalize_name

    name: str = canonicalize_name(distribution)
    return _ALIASES.get(name, name)


def exactly(version: str, span: Span | None = None) -> Pin:
    return from_specifiers(f"=={version}", span)


def from_specifiers(specifiers: str, span: Span | None = None) -> Pin:
    """PEP 440's `>=1,<2`. What isn't valid bounds nothing."""
    from packaging.specifiers import SpecifierSet

    pin = unbounded = Pin(span=span)
    try:
        for specifier in SpecifierSet(specifiers):
            if not (narrower := pin.narrowed(_bounds(specifier.operator, specifier.version))):
                return unbounded
            pin = narrower
    except ValueError:
        return unbounded
    return replace(pin, span=span)


def _bounds(operator: str, version: str) -> Pin:
    from packaging.version import Version

    release = Version(version.removesuffix(".*")).release
    match operator:
        case "==" if version.endswith(".*"):
            return Pin(release, _after(release))
        case "==" | "===":
            return Pin(release, release, includes_high=True)
        case "~=":
            return Pin(release, _after(release[:-1]))
        case ">=" | ">":
            return Pin(release)
        case "<=" | "<":
            return Pin(None, release, includes_high=operator == "<=")
    return Pin()


def _after(prefix: Release) -> Release:
    return (*prefix[:-1], prefix[-1] + 1)


def from_poetry(constraint: str, span: Span) -> Pin:
    """Poetry's carets, tildes, bare versions and `||`."""
    alternatives = []
    for alternative in re.split(r"\|\|?", constraint):
        specifiers = []
        for operator, version in re.findall(r"([\^~<>=!]*)\s*(\d[^\s,]*)", alternative):
            if operator in ("^", "~") and (release := exactly(version).low):
                first_nonzero = next((i for i, part in enumerate(release) if part), len(release) - 1)
                upper = _after(release[: first_nonzero + 1 if operator == "^" else 2])
                specifiers += [f">={version}", f"<{'.'.join(map(str, upper))}"]
            else:
                specifiers.append(f"{'==' if operator in ('', '=') else operator}{version}")
        alternatives.append(from_specifiers(",".join(specifiers), span))
    return hull(alternatives)


def from_conda(constraint: str, span: Span) -> Pin:
    """What follows the name in `pytorch=2.1`, which means 2.1.*, `pytorch=2.1.0=build` or `pytorch >=2`."""
    if fuzzy := re.fullmatch(r"=\s*(\d+(?:\.\d+)?)(?:\.?\*)?", constraint):
        return from_specifiers(f"=={fuzzy[1]}.*", span)
    without_build = re.sub(r"(?<=[\w*])[= ][\w*].*", "", constraint)
    return from_poetry(re.sub(r"(?<=\d)\*", ".*", without_build), span)
