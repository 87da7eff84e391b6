"""Joins a notebook's cells into one program."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from ddplint.places import Problem, Span
from ddplint.sources.python.limits import MAX_SCRIPT_BYTES, MEGABYTE
from ddplint.sources.python.notebooks.ipynb import Ipynb
from ddplint.sources.python.notebooks.magics import Command, Line, split_cell
from ddplint.sources.python.program import Document, Origin, Program
from ddplint.sources.python.source import ShellText, Source, UnreadableError
from ddplint.sources.python.syntax.parsing import ParseError, parse


def read_ipynb(notebook: Ipynb) -> Program:
    cells = {cell: notebook.lines(cell) for cell in notebook.python_cells}
    if sum(len(line) + 1 for lines in cells.values() for line in lines) > MAX_SCRIPT_BYTES:
        message = f"too large to read: its cells hold more than {MAX_SCRIPT_BYTES // MEGABYTE} MB of code"
        raise UnreadableError(Problem(notebook.path, None, message))
    return read_cells(
        notebook,
        (
            [Line(Origin(cell, number), text) for number, text in enumerate(lines, 1)]
            for cell, lines in cells.items()
        ),
    )


def read_cells(document: Document, cells: Iterable[Sequence[Line]]) -> Program:
    parts = [split_cell(cell) for cell in cells]
    files: dict[str, list[Line]] = {}
    for file in (part.written for part in parts):
        if file and PurePosixPath(file.name).suffix == ".py":
            files[file.name] = (files.get(file.name, []) if file.appends else []) + file.lines
    scripts = {name: _join(document, [lines]) for name, lines in files.items()}

    program = _join(document, [part.python for part in parts])
    program.is_notebook = True
    program.shell = [_shell_text(document, command) for part in parts for command in part.commands]
    program.written = {name: script for name, script in scripts.items() if not script.problems}
    program.problems = [problem for source in (program, *scripts.values()) for problem in source.problems]
    return program


def read_runnable_notebook(script: Program, document: Document, cells: Sequence[Sequence[Line]]) -> Program:
    """A .py notebook that is also valid Python, whose cell breaks may fall inside a block or a string."""
    notebook = read_cells(document, cells)
    # A comment that only looks like a magic must not cost a statement either.
    if _statement_lines([script]) <= _statement_lines([notebook, *notebook.written.values()]):
        return notebook
    script.is_notebook = True
    script.shell = notebook.shell
    return script


def _statement_lines(sources: Iterable[Source]) -> set[tuple[int, int]]:
    spans = (source.span(statement) for source in sources for statement in source.tree.body)
    return {(span.line, span.end_line) for span in spans}


def _join(document: Document, cells: Iterable[Sequence[Line]]) -> Program:
    texts: list[str] = []
    body: list[ast.stmt] = []
    origins: list[Origin] = []
    problems: list[Problem] = []
    for lines in filter(None, cells):
        try:
            text, tree = parse("".join(line.text + "\n" for line in lines))
        except ParseError as error:
            origin = lines[min(error.line or 1, len(lines)) - 1].origin
            problems.append(Problem(document.path, origin.line, error.message, origin.cell))
            continue
        texts.append(text)
        body += ast.increment_lineno(tree, len(origins)).body
        origins += [line.origin for line in lines]
    program = Program(document, "".join(texts), ast.Module(body, []), origins)
    program.problems = problems
    return program


def _shell_text(document: Document, command: Command) -> ShellText:
    cell, line, margin = command.origin
    column = max(margin, 0) + 1
    return ShellText(command.text, Span(document.path, line, column, line, column, cell), command.persists)
