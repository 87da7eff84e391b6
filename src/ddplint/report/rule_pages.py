"""The rules' pages, as `--explain` and docs/rules show them."""

from __future__ import annotations

from collections.abc import Sequence

from ddplint.checks.rule import Rule


def rule_page(rule: Rule) -> str:
    return f"# {rule.code}: {rule.name}\n\n{rule.page.strip()}\n"


def rule_list(rules: Sequence[Rule]) -> str:
    width = max(len(rule.name) for rule in rules)
    return "".join(f"{rule.code}  {rule.name:{width}}  {rule.summary}\n" for rule in rules)
