"""What each kind of lock, requirements and packaging file asks for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement

from ddplint.places import Span
from ddplint.sources.configs.data import Data
from ddplint.sources.configs.files import parse_data
from ddplint.sources.offsets import Offsets
from ddplint.sources.python.syntax.running_parser import parse_quietly
from ddplint.sources.side_files import normal, read_text
from ddplint.sources.versions.pins import Pin, canonical, exactly, from_conda, from_poetry, from_specifiers

MAX_LINE = 2_000
MAX_BYTES = 20_000_000  # a lock file lists a hash for every wheel

_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[ =]*(\S+)")
_LOGICAL_LINE = re.compile(r"^[ \t]*(#.*|(?:\\\n|.)+)", re.MULTILINE)
_LOCKED = re.compile(r"""^\[\[packages?\]\]\n+name = ["'](.+)["']\n(version = ["'](.+)["'])""", re.MULTILINE)
_TAG = re.compile(r"(?:@|/archive/(?:refs/tags/)?)v?(\d+(?:\.\d+)+)(?![\d.]*\d)")
_WHEEL = re.compile(r"([\w.]+)-(\d+(?:\.\d+)+)[^/]*\.(?:whl|tar\.gz)")
_CONDA = re.compile(r"(?:\S+::)?([\w.-]+)\s*(.*)")


@dataclass(frozen=True, slots=True)
class Claim:
    name: str  # canonical
    pin: Pin
    optional: bool = False  # under a marker, an extra or a group
    is_url: bool = False  # if unbounded, it installs a version that no other file tells


def requirement(text: str, span: Span) -> Iterator[Claim]:
    """One PEP 508 requirement, or a URL as pip takes it."""
    if len(text) > MAX_LINE:
        return
    text = re.sub(r"^(?:-e|--editable)[ =]*", "", text.strip())
    try:
        parsed = Requirement(text)
    except (ValueError, RecursionError):
        parsed = None
    if parsed and not parsed.url and not _WHEEL.fullmatch(text):
        pin = from_specifiers(str(parsed.specifier), span)
        yield Claim(canonical(parsed.name), pin, optional=parsed.marker is not None)
    elif wheel := _WHEEL.match(text.rpartition("/")[2]):
        yield Claim(canonical(wheel[1]), exactly(wheel[2], span))
    elif named := re.search(r"^([\w.-]+)(?:\[.*\])? *@ |[#&]egg=([\w.-]+)", text) or re.search(
        r"(?:://|git@)[^/:]+[/:][^/]+/([\w-]+)()", text
    ):
        tag = _TAG.search(text)
        pin = exactly(tag[1], span) if tag else Pin(span=span)
        yield Claim(canonical(parsed.name if parsed else named[1] or named[2]), pin, is_url=True)


def requirements_txt(path: Path) -> Iterator[Claim]:
    """With the files that it includes through `-r` and `-c`."""
    paths = [path]
    for current in paths:
        text = _text(current)
        offsets = Offsets(current, text)
        for match in _LOGICAL_LINE.finditer(text):
            line = re.split(r"(?:^|\s)#|\s--|\s-[fi]\s", match[1].replace("\\\n", " "), maxsplit=1)[0].strip()
            if not (include := _INCLUDE.match(line)):
                yield from requirement(line, offsets.span(match.start(1), match.start(1) + len(line)))
            elif (included := normal(current.parent / include[2])) not in paths and len(paths) < 100:
                paths.append(included)


def lock_file(path: Path) -> Iterator[Claim]:
    text = _text(path)
    if path.name == "Pipfile.lock":
        data = parse_data(text, path.with_suffix(".json"))
        for section in _children(data):
            for name, entry in section.entries.items():
                if version := entry.get("version"):
                    span = replace(version.span, path=path)
                    yield Claim(canonical(str(name)), from_specifiers(str(version.value), span))
        return
    # Tools write these, each package's name and version first. Parsing megabytes of hashes is slow.
    offsets = Offsets(path, text)
    for match in _LOCKED.finditer(text):
        yield Claim(canonical(match[1]), exactly(match[3], offsets.span(*match.span(2))), optional=True)


def pyproject(path: Path) -> Iterator[Claim]:
    text = _text(path)
    if not (data := parse_data(text, path)):
        return
    offsets = Offsets(path, text)
    strings = {match[2]: match for match in reversed(list(re.finditer(r"""(["'])(.+?)\1""", text)))}
    extras = [
        *_children(data.get("project", "optional-dependencies")),
        *_children(data.get("dependency-groups")),
    ]
    for listed in (data.get("project", "dependencies"), *extras):
        for item in _children(listed):
            written = strings.get(str(item.value))
            span = offsets.span(*written.span(2)) if written else item.span
            for claim in requirement(str(item.value), span):
                yield replace(claim, optional=claim.optional or listed in extras)
    groups = [group.get("dependencies") for group in _children(data.get("tool", "poetry", "group"))]
    for table in (
        data.get("tool", "poetry", "dependencies"),
        data.get("tool", "poetry", "dev-dependencies"),
        *groups,
    ):
        for name, entry in table.entries.items() if table else ():
            for option in entry.items or (entry,):
                constraint = (option.get("version") or option.get("tag") or option).value
                pin = (
                    from_poetry(constraint, entry.span)
                    if isinstance(constraint, str)
                    else Pin(span=entry.span)
                )
                yield Claim(
                    canonical(str(name)), pin, optional=bool(entry.items), is_url=bool(option.get("git"))
                )


def setup_py(path: Path) -> Iterator[Claim]:
    """Every string in a list, since requirements reach `setup()` by all manner of ways."""
    try:
        tree = parse_quietly(_text(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        for item in node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else ():
            if isinstance(item, ast.Constant) and isinstance(item.value, str):
                span = Span(
                    path, item.lineno, item.col_offset + 1, item.lineno, item.col_offset + len(item.value) + 3
                )
                claims = requirement(item.value, span)
                yield from _optional(claim for claim in claims if claim.is_url or not claim.pin.is_unbounded)


def setup_cfg(path: Path) -> Iterator[Claim]:
    import configparser

    text = _text(path)
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except configparser.Error:
        return
    offsets = Offsets(path, text)
    extras = dict(parser["options.extras_require"]) if parser.has_section("options.extras_require") else {}
    for extra, listed in {"": parser.get("options", "install_requires", fallback=""), **extras}.items():
        for line in listed.splitlines()[:MAX_LINE]:
            start = max(text.find(line), 0)
            claims = requirement(line, offsets.span(start, start + len(line)))
            yield from _optional(claims) if extra else claims


def conda_environment(path: Path) -> Iterator[Claim]:
    data = parse_data(_text(path), path)
    conda: list[Claim] = []
    pip: list[Claim] = []
    for item in _children(data and data.get("dependencies")):
        if isinstance(item.value, str) and (match := _CONDA.fullmatch(item.value[:MAX_LINE])):
            conda.append(Claim(canonical(match[1]), from_conda(match[2], item.span)))
        for line in _children(item.get("pip")):
            if include := _INCLUDE.match(str(line.value)):
                pip += requirements_txt(normal(path.parent / include[2].removeprefix("file:")))
            else:
                pip += requirement(str(line.value), line.span)
    # pip runs last, and replaces what conda installed.
    replaced = {claim.name for claim in pip if not claim.pin.is_unbounded}
    yield from (*(claim for claim in conda if claim.name not in replaced), *pip)


def _text(path: Path) -> str:
    return read_text(path, MAX_BYTES) or ""


def _children(data: Data | None) -> tuple[Data, ...]:
    return (*data.items, *data.entries.values()) if data else ()


def _optional(claims: Iterable[Claim]) -> Iterator[Claim]:
    return (replace(claim, optional=True) for claim in claims)
