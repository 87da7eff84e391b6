"""Write a page for each rule, and an index, from the checks' docstrings."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ddplint.checks.catalog import RULES
from ddplint.report.rule_pages import rule_page

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "rules"
NOTICE = "<!-- Written by scripts/document_rules.py from src/ddplint/checks/. Edit the check. -->\n\n"
INDEX = """\
# Rules

`ddplint --explain CODE` prints the same pages.

| Code | Name | Summary |
|---|---|---|
"""


def pages() -> dict[str, str]:
    rules = [RULES[code] for code in sorted(RULES)]
    rows = (
        f"| [{rule.code}]({rule.code}.md) | {rule.name} | " + rule.summary.replace("|", r"\|") + " |\n"
        for rule in rules
    )
    texts = {f"{rule.code}.md": rule_page(rule) for rule in rules} | {"README.md": INDEX + "".join(rows)}
    return {name: NOTICE + text for name, text in texts.items()}


def main(arguments: Sequence[str] | None = None, folder: Path = FOLDER) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is stale")
    options = parser.parse_args(arguments)

    wanted = pages()
    present = {
        path.name: path.read_text(encoding="utf-8")
        for path in (*folder.glob("DDP*.md"), *folder.glob("README.md"))
    }
    stale = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if options.check:
        for name in stale:
            print(f"{name} is out of date: run scripts/document_rules.py", file=sys.stderr)
        return 1 if stale else 0
    folder.mkdir(parents=True, exist_ok=True)
    for name in stale:
        if name in wanted:
            (folder / name).write_text(wanted[name], encoding="utf-8", newline="\n")
        else:
            (folder / name).unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
