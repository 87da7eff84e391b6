"""Launches that differ only in sizes, rates and data paths get one verdict, and share a run."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ddplint.sources import side_files
from ddplint.sources.launchers.launch import Launch

# A script is read under this many kinds of launch, and under any more that set the reducer's switches anew.
USUAL_LAUNCHES = 3
MOST_LAUNCHES = 100

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_CONFIG = re.compile(r"\.(ya?ml|json|toml|py|gin|cfg)$")
_SIZE = re.compile(r"\d+[a-z]?|tiny|small|base|large|huge|giant|(?<=-)[SBLHg](?=-)")
_SWITCHES = ("true", "false", "none")
_DECISIVE = re.compile(
    r"accum|update|checkpointing|conf|cfg|freez|frozen|layer.?drop|deepspeed", re.IGNORECASE
)
_SWITCH = re.compile(
    r"(checkpointing|(grad|use|act|with)\w{0,9}[-_](checkpoint|ckpt|cp)|reentrant|unused|static.?graph|deepspeed"
    r"|fsdp|strategy|freez|frozen|(use.)?lora\b|lora.enable|peft)[\w-]{0,20}[\"' :=]{0,4}[\w.]{0,20}",
    re.IGNORECASE,
)
_INCIDENTAL = re.compile(
    r"lr|rate|batch|size|decay|wd$|beta|eps|momentum|seed|worker|warmup|drop|frames|sample|crop|segment|class"
    r"|len|freq|epochs|data|out|log|dir|root|file|wandb|project|report|(run|exp).?name|^--name$|precision"
    r"|port|addr|threads|nccl|cache|home|pythonpath",
    re.IGNORECASE,
)


def kind_of(launch: Launch) -> object:
    options: dict[str, list[str | None]] = {"": []}
    flag = ""
    for word in launch.arguments:
        text = word.text
        if text is not None and (text.startswith("--") or "=" in text):
            flag, equals, value = text.partition("=")
            options[flag] = [value] if equals else []
        else:
            options[flag].append(text)
    options |= {f"${name}": [word.text] for name, word in launch.environment.items()}
    kept = {flag: tuple(map(_kind, values)) for flag, values in options.items() if _matters(flag, values)}
    return launch.backend, launch.open_ended, tuple(sorted(kept.items()))


def worth_reading(launches: Sequence[Launch]) -> list[Launch]:
    if len(launches) <= USUAL_LAUNCHES:
        return list(launches)
    distributed = [launch for launch in launches if launch.backend == "ddp"]
    if distributed:  # a run on one device adds nothing to a distributed one with its switches
        seen = set(map(_switches, distributed))
        launches = [each for each in launches if each.backend != "single" or _switches(each) not in seen]
    first: dict[object, Launch] = {}
    for launch in launches:
        first.setdefault((launch.backend, launch.open_ended, _switches(launch)), launch)
    novel = set(map(id, first.values()))
    ranked = sorted(launches, key=lambda launch: id(launch) not in novel)
    return ranked[: min(max(len(novel), USUAL_LAUNCHES), MOST_LAUNCHES)]


def _switches(launch: Launch) -> frozenset[str]:
    """What a launch says of checkpointing, DDP's options and freezing, in its words or in its configs."""
    texts = [word.text or "" for word in launch.arguments]
    lines = " ".join(texts).replace(" --", "\n--").split("\n")
    lines += (f"{name}={word.text}" for name, word in launch.environment.items())
    for text in texts:
        if _CONFIG.search(text):
            lines += (side_files.read_text(launch.folder / text.rpartition("=")[2]) or text).split("\n")
    return frozenset(match[0].rstrip() for line in lines for match in _SWITCH.finditer(line))


def _matters(flag: str, values: Sequence[str | None]) -> bool:
    if len(values) != 1 and not all(value and _NUMBER.fullmatch(value) for value in values or [None]):
        return True
    value = (values[0] or "").lower()
    is_telling = value in _SWITCHES or value.endswith((".yaml", ".yml", ".py"))
    return is_telling or bool(_DECISIVE.search(flag)) or not _INCIDENTAL.search(flag)


def _kind(text: str | None) -> str:
    if text is None:
        return "unknown"
    if _NUMBER.fullmatch(text):
        return str(float(text)) if float(text) in (-1, 0, 1) else "number"
    return text if _CONFIG.search(text) else "path" if text.count("/") > 1 else _SIZE.sub("", text)
