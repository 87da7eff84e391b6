"""The versions that a notebook's `pip install` lines leave installed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from posixpath import basename

from ddplint.sources.python.source import ShellText
from ddplint.sources.shell.interpreter import Command, Shell
from ddplint.sources.shell.notebook import read_notebook
from ddplint.sources.shell.words import Places
from ddplint.sources.side_files import normal
from ddplint.sources.versions.pins import Pin, canonical, from_conda
from ddplint.sources.versions.requirement_files import Claim, requirement, requirements_txt

_INSTALL = re.compile(r"(?:^| )(?:(pip[\d.]*)|conda|mamba|micromamba)(?: -\S+)* install(?= )")
_INCLUDE = re.compile(r"-[qU]*r|--requirement|-c|--constraint")
_UPGRADE = re.compile(r"-[qIv]*U[qIvr]*|--upgrade|--force-reinstall")
_NO_REQUIREMENT = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "-t", "--target", "-n")


def installed(texts: Sequence[ShellText]) -> Mapping[str, Pin]:
    """By canonical name. An unbounded pin means that whatever was newest got installed."""
    places = Places()
    pins: dict[str, Pin] = {}

    def take(command: Command) -> None:
        words = [field.text.chars for field in command.fields]
        if "install" not in words or not (match := _INSTALL.search(" ".join(map(basename, words)))):
            return
        upgrades = any(_UPGRADE.fullmatch(word) for word in words)
        for index in range(words.index("install") + 1, len(words)):
            word, option, span = words[index], words[index - 1], places.span(command.fields[index])
            if word.startswith("-") or option in _NO_REQUIREMENT or (option == "-c" and not match[1]):
                continue
            if _INCLUDE.fullmatch(option):
                claims = list(requirements_txt(normal(span.path.parent / Path(command.state.folder, word))))
            elif match[1]:
                claims = list(requirement(word, span))
            else:
                name = re.split(r"[=<> ]", word)[0]
                claims = [Claim(canonical(name.rpartition(":")[2]), from_conda(word[len(name) :], span))]
            for claim in claims:
                _install(pins, claim, upgrades=upgrades)

    read_notebook(Shell(take), places, texts, {})
    return pins


def _install(pins: dict[str, Pin], claim: Claim, *, upgrades: bool) -> None:
    """pip keeps what is installed if it fits, unless told to upgrade."""
    earlier = pins.get(claim.name)
    if upgrades or claim.is_url:
        pins[claim.name] = claim.pin
    elif not claim.pin.is_unbounded:
        pins[claim.name] = (earlier and earlier.narrowed(claim.pin)) or claim.pin
