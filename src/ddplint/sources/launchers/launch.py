"""One way in which a project starts a script."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ddplint.places import Span
from ddplint.sources.arguments import Word

# "ddp": several processes, or a launcher that sets LOCAL_RANK. "single": plain `python`, or one process.
Backend = Literal["ddp", "deepspeed", "fsdp", "single"]


@dataclass(frozen=True, slots=True)
class Launch:
    script: Path  # absolute; for a `%%writefile` script, the path that the cell would write
    span: Span  # the launcher command
    backend: Backend
    folder: Path  # the working folder
    arguments: tuple[Word, ...] = ()  # what follows the script
    environment: Mapping[str, Word] = field(default_factory=dict)
    open_ended: bool = False  # `"$@"` or an unknown unquoted expansion may add any option
