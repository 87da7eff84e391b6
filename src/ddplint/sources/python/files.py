"""Reading users' files, from the disk or from an overlay that stands in for it."""

from __future__ import annotations

import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from ddplint.places import Problem
from ddplint.sources.python.limits import MAX_NOTEBOOK_BYTES, MAX_SCRIPT_BYTES, MEGABYTE
from ddplint.sources.python.notebooks.ipynb import Ipynb
from ddplint.sources.python.notebooks.joining import read_cells, read_ipynb, read_runnable_notebook
from ddplint.sources.python.notebooks.text_formats import notebook_cells
from ddplint.sources.python.program import Program
from ddplint.sources.python.source import Source, UnreadableError
from ddplint.sources.python.syntax.parsing import ParseError, parse
from ddplint.sources.python.text_file import TextFile


def read_source(path: Path, overlay: Mapping[Path, bytes]) -> Source:
    """The program in a script or a notebook. Raises `UnreadableError`."""
    return parse_source(path, read_bytes(path, overlay))


def read_bytes(path: Path, overlay: Mapping[Path, bytes]) -> bytes:
    """The content of a regular file within the size limit. Raises `UnreadableError`."""
    if path in overlay:
        _check_size(path, len(overlay[path]))
        return overlay[path]
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device may never end
            raise UnreadableError(Problem(path, None, "not a regular file"))
        _check_size(path, status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableError(Problem(path, None, f"can't be read: {error.strerror}")) from None
    except ValueError:  # a path taken from users' code may hold a NUL
        raise UnreadableError(Problem(path, None, "not a valid path")) from None


def parse_source(path: Path, data: bytes) -> Source:
    """The program in `data`, read as the kind of file that `path` names. Raises `UnreadableError`."""
    _check_size(path, len(data))
    if _is_ipynb(path):
        return read_ipynb(Ipynb(path, data))
    file = TextFile(path, data)
    text = file.decode()
    cells = notebook_cells(text)
    try:
        script = Program(file, *parse(text))
    except ParseError as error:
        if cells is None:
            raise UnreadableError(Problem(path, error.line, error.message)) from None
        return read_cells(file, cells)
    return script if cells is None else read_runnable_notebook(script, file, cells)


def read_lines(path: Path, overlay: Mapping[Path, bytes], cell: int | None) -> Sequence[str]:
    """The lines of any text file, or of a notebook's cell, unparsed. Empty if they can't be read."""
    try:
        data = read_bytes(path, overlay)
        return (Ipynb(path, data) if _is_ipynb(path) else TextFile(path, data)).lines(cell)
    except UnreadableError:
        return ()


def _is_ipynb(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def _check_size(path: Path, size: int) -> None:
    limit = MAX_NOTEBOOK_BYTES if _is_ipynb(path) else MAX_SCRIPT_BYTES
    if size > limit:
        message = f"too large to read: {size / MEGABYTE:.1f} MB, and the limit is {limit // MEGABYTE} MB"
        raise UnreadableError(Problem(path, None, message))
