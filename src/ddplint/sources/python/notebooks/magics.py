"""IPython's additions to Python: splits a cell into its Python, its shell commands and the file it writes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from ddplint.sources.python.program import Origin
from ddplint.sources.python.syntax.logical_lines import logical_line

# Databricks spells its cell magics with one percent sign.
_CELL_MAGIC = re.compile(r"\s*(?:%%|%(?=(?:sh|python|sql|md|md-sandbox|r|scala|fs)(?:\s|$)))([\w-]+)[ \t]*")
_PYTHON_CELLS = frozenset({"time", "timeit", "capture", "prun", "memit", "px"})
_SHELL_CELLS = frozenset({"bash", "sh", "shell", "sx", "system"})
_SHELL_SCRIPT = re.compile(r"(?:\S*/)?(?:ba|z)?sh\b")

_SUBSCRIPT = r"\[[^\[\]=]*\]"
_TARGETS = rf"(?=\S)(?:[\w.,* \t]|{_SUBSCRIPT}|\([\w,* ]*\))+"
_ESCAPE = re.compile(
    rf"(?P<head>[ \t]*(?P<targets>{_TARGETS}=[ \t]*)?)(?:!!?(?!=)|%{{1,2}} ?(?P<magic>\w+)[ \t]*)"
)
_HELP = re.compile(rf"[ \t]*(?:\?.*|(?:[\w.*%]|{_SUBSCRIPT})+[ \t]*\?\??[ \t]*)")
# In a cell of one line, IPython takes a magic's name without the percent sign.
_AUTOMAGIC = re.compile(r"(?:pip|conda|cd|env|run|ls|cat|cp|mv|rm|mkdir)[ \t]+(?![-+*/|]?=)[-\w./~'\"]")
_COMMANDS = frozenset({"pip", "uv", "conda", "mamba", "micromamba", "cd"})
_ENV = re.compile(r"(\w+)(?:[ \t]*=[ \t]*|[ \t]+)(.*)")
_RUN_OPTIONS = re.compile(r"(?:-[inteG][ \t]+)*")
_FILE_NAME = re.compile(
    r"""(?P<append>(?:-a|--append)\s+)?["']?(?P<name>.*?)["']?(?P<late>\s+(?:-a|--append))?"""
)


class Line(NamedTuple):
    origin: Origin
    text: str

    def without_first(self, count: int) -> Line:
        return Line(self.origin._replace(margin=self.origin.margin + count), self.text[count:])


class Command(NamedTuple):
    origin: Origin
    text: str
    persists: bool  # it changes the kernel's own folder or environment


class WrittenFile(NamedTuple):
    name: str
    appends: bool
    lines: list[Line]


@dataclass
class CellParts:
    python: list[Line] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    written: WrittenFile | None = None


def split_cell(lines: Sequence[Line]) -> CellParts:
    rest = list(lines)
    while code := [index for index, line in enumerate(rest) if line.text.strip()[:1] not in ("", "#")]:
        rest = _dedented(rest[code[0] :])
        magic = _CELL_MAGIC.match(rest[0].text)
        if magic is None:
            if len(code) == 1 and _AUTOMAGIC.match(rest[0].text):
                return _split_lines([Line(rest[0].without_first(-1).origin, "%" + rest[0].text)])
            return _split_lines(rest)
        argument = rest[0].without_first(magic.end())
        is_databricks = "%%" not in magic[0]
        body = [argument, *rest[1:]] if is_databricks else rest[1:]
        if magic[1] not in _PYTHON_CELLS and not (is_databricks and magic[1] == "python"):
            return _other_cell(magic[1], argument.text.strip(), body)
        rest = body
    return CellParts()


def _dedented(lines: list[Line]) -> list[Line]:
    """IPython removes the first line's indentation from every line that has it."""
    indent = lines[0].text[: -len(lines[0].text.lstrip())]
    return [line.without_first(len(indent)) if line.text.startswith(indent) else line for line in lines]


def _other_cell(magic: str, argument: str, body: list[Line]) -> CellParts:
    if magic in ("writefile", "file") and (file := _FILE_NAME.fullmatch(argument)):
        return CellParts(written=WrittenFile(file["name"], bool(file["append"] or file["late"]), body))
    if magic in _SHELL_CELLS or (magic == "script" and _SHELL_SCRIPT.match(argument)):
        body = body[1:] if body and body[0].text.strip() in ("", "-e") else body  # `%sh -e` stops on errors
        return CellParts(commands=[_command(body)] if body else [])
    return CellParts()


def _split_lines(lines: list[Line]) -> CellParts:
    """An escape counts only where a statement starts: elsewhere `%` and `!=` are operators or text."""
    parts = CellParts()
    text = "\n".join(line.text for line in lines)
    starts = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
    index = 0
    while index < len(lines):
        line = lines[index]
        start = starts[index]
        escape = _ESCAPE.match(line.text)
        if escape and escape["magic"] == "time":
            start += escape.end()
            line = _without_time(line, escape)
            escape = _ESCAPE.match(line.text)
        if escape or _HELP.fullmatch(line.text):
            last = next(
                (n for n in range(index, len(lines)) if not lines[n].text.endswith("\\")), len(lines) - 1
            )
            indent = line.text[: -len(line.text.lstrip())]
            stand_in = escape["head"] + "get_ipython()" if escape and escape["targets"] else indent + "pass"
            parts.python.append(Line(line.origin, stand_in))
            if escape and (command := _escaped_command(escape, line, lines[index + 1 : last + 1])):
                parts.commands.append(command)
        else:
            last = min(index + text.count("\n", start, logical_line(text, start).end), len(lines) - 1)
            parts.python += [line, *lines[index + 1 : last + 1]]
        index = last + 1
    return parts


def _without_time(line: Line, escape: re.Match[str]) -> Line:
    """`%time` runs its statement in the notebook's own namespace."""
    if escape["targets"]:
        return Line(line.origin, escape["head"].ljust(escape.end()) + line.text[escape.end() :])
    statement = line.without_first(escape.end() - len(escape["head"]))
    return Line(statement.origin, escape["head"] + (line.text[escape.end() :] or "pass"))


def _escaped_command(escape: re.Match[str], line: Line, continued: list[Line]) -> Command | None:
    magic = escape["magic"]
    arguments = line.without_first(escape.end())
    if magic is None or magic in _SHELL_CELLS:
        return _command([arguments, *continued])
    if magic in _COMMANDS:
        return _command([line.without_first(escape.start("magic")), *continued], persists=magic == "cd")
    if magic == "run":
        options = _RUN_OPTIONS.match(arguments.text)
        return _command(
            [_prefixed("python ", arguments.without_first(options.end() if options else 0)), *continued]
        )
    if magic in ("env", "set_env") and (variable := _ENV.match(arguments.text)):
        # The value is the rest of the line, quotes included. `$name` is a Python variable, and stays unknown.
        value = variable[2].strip()
        assignment = f"{variable[1]}={value if '$' in value else shlex.quote(value)}"
        return _command([_prefixed("export ", Line(arguments.origin, assignment))], persists=True)
    return None


def _prefixed(command: str, arguments: Line) -> Line:
    margin = max(arguments.origin.margin - len(command), 0)
    return Line(arguments.origin._replace(margin=margin), command + arguments.text)


def _command(lines: Sequence[Line], persists: bool = False) -> Command:
    return Command(lines[0].origin, "\n".join(line.text for line in lines), persists)
