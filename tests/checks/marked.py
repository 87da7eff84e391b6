"""Programs that carry their own expected findings, as `# expect: CODE` on each line."""

import re
import textwrap

from tests.linting import lint

PATTERNS = "--select=DDP0"
_MARK = re.compile(r"# expect: ((?:DDP\d+ ?)+)")


def project(program, head=""):
    """A program is a mapping of files, or the text of train.py that follows `head`."""
    if isinstance(program, str):
        return {"train.py": textwrap.dedent(head) + textwrap.dedent(program)}
    return {name: textwrap.dedent(text) for name, text in program.items()}


def expected(files):
    return sorted(
        (name, number, code)
        for name, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for mark in _MARK.findall(line)
        for code in mark.split()
    )


def found(folder, files, *flags):
    return sorted((each["path"], each["line"], each["code"]) for each in lint(folder, files, *flags))
