"""What a search of its bytes tells of a file. It is some twenty times faster than parsing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from ddplint.analysis import reach

_DISTRIBUTED = (b"DistributedDataParallel", b"torch.distributed", b"import distributed", b"ccelerat")
_FRAMEWORKS = (b"Trainer", b"ightning", b"mmengine.runner", b"mmcv.runner", b"detectron2.engine")
_IMPORTED = re.compile(rb"import\b[ \t]*(\((?:[^)#]+|#[^\n]*)*|(?:[^\n#;\\]+|\\\r?\n)*)")
_BEFORE_IMPORT = re.compile(
    rb"(?:^(?:\xef\xbb\xbf)?|[;:])\s*(?:from([ \t.]*)((?:[\w\x80-\xff][\w.\x80-\xff]*)?))?$"
)
_NAME = re.compile(r"(?:^|[(,])[\s\\]*([\w.]+|\*)")
_COMMENT = re.compile(rb"#.*")
_ACTS = re.compile(
    rb"\n(?:(?:for|while|with)\b|(?:if|try)\b(?![^\n]{0,200}\s{1,40}(?:import|from) )"
    rb"|[\w.]+(?:\(|[\w, ]*= *[\w.]*(?:DDP|Parallel|Train|prep)))"
)
_CHECKPOINT_IMPORT = re.compile(
    rb"utils(?:\.checkpoint|(?<=torch.utils) +as | +import[^\n]{0,300}checkpoint"
    rb"| +import *\([^()]*checkpoint)"
)
_INHERITS = re.compile(rb"^(_base_\s*=|with read_base\(\))", re.MULTILINE)
_SETS_MODEL = re.compile(rb"^model\s*=\s*(dict\(|\{)", re.MULTILINE)
_IS_PROGRAM = re.compile(rb"^class |__main__|\.backward\(", re.MULTILINE)
CHECKPOINTS = ("checkpoint", "checkpoint_sequential")
_UNINDENTED = re.compile(r"\n(\w+)")
_TOP_LEVEL_BLOCKS = ("if", "elif", "else", "try", "except")
_MOST_ALIASES = 200


class Outline:
    def __init__(self, data: bytes) -> None:
        self.data = data if b"\n" in data else data.replace(b"\r", b"\n")

    @cached_property
    def is_distributed(self) -> bool:
        return any(word in self.data for word in (*_DISTRIBUTED, *_FRAMEWORKS))

    @cached_property
    def differentiates(self) -> bool:
        return b"backward" in self.data or b"autograd" in self.data

    @cached_property
    def imports_checkpoint(self) -> bool:
        return b"checkpoint" in self.data and bool(_CHECKPOINT_IMPORT.search(self.data))

    @property
    def matters(self) -> bool:
        """Whether it would be a loss not to be able to read it."""
        return (
            b"torch" in self.data or b"transformers" in self.data or self.is_distributed or b"\0" in self.data
        )

    @property
    def has_main(self) -> bool:
        return b"__main__" in self.data

    @property
    def acts(self) -> bool:
        """Whether it could be run as a script, and its top level does more than define things."""
        return b"\nfrom ." not in self.data and bool(_ACTS.search(b"\n" + self.data))

    @property
    def is_mm_config(self) -> bool:
        """Whether it may be an mmengine config that could, with its bases, find unused parameters."""
        is_candidate = (b"_base" in self.data and _INHERITS.search(self.data)) or (
            b"find_unused_parameters" in self.data and _SETS_MODEL.search(self.data)
        )
        return bool(is_candidate) and not _IS_PROGRAM.search(self.data)

    @property
    def is_lazy_package(self) -> bool:
        """Its imports are there for type checkers, and name a whole library."""
        return b"_LazyModule(" in self.data

    @cached_property
    def imports(self) -> list[tuple[str, int]]:
        """Each module that it may import, with its number of leading dots."""
        return list(dict.fromkeys(self._imports()))

    def _imports(self) -> Iterator[tuple[str, int]]:
        data = self.data
        for match in _IMPORTED.finditer(data):
            start = match.start()
            before = _BEFORE_IMPORT.search(data[max(start - 300, 0) : start].rpartition(b"\n")[2].rstrip())
            if before is None:
                continue
            names = _NAME.findall(_COMMENT.sub(b"", match[1]).decode(errors="replace"))
            if before[1] is None:
                yield from ((name, 0) for name in names)
                continue
            module, level = before[2].decode(errors="replace"), before[1].count(b".")
            if module or level:
                yield module, level
                yield from ((f"{module}.{name}".lstrip("."), level) for name in names if name != "*")

    @cached_property
    def pieces(self) -> list[reach.Piece]:
        return list(reach.pieces(self.data))

    @cached_property
    def trains(self) -> bool:
        return reach.trains(self.data)

    def aliases(self, names: Iterable[str]) -> dict[str, bool]:
        """The names that it binds to any of `names`, and whether other files could import each."""
        present = [name for name in names if name.encode() in self.data]
        if not present:
            return {}
        known = "|".join(present)
        text, found = self.data.decode("latin-1"), {}
        binds = "|".join(["partial", *re.findall(r"partial +as +(\w+)", text, re.ASCII)])
        value = (
            rf"(?:[\w.]*(?:{binds})\(\s*|\w+ if [^\n]{{0,200}} else )?(?:[\w.]*\.)?(?:{known})\b(?!\s*[(\[.])"
        )
        for match in islice(re.finditer(rf"(?:{known}) +as +(\w+)", text, re.ASCII), _MOST_ALIASES):
            found[match[1]] = True
        for match in islice(re.finditer(rf"= *{value}", text, re.ASCII), _MOST_ALIASES):
            line = text[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2]
            if target := re.search(r"\b(\w+) *(?::[^,(]*)?$", line, re.ASCII):
                starts = _UNINDENTED.findall(text, max(match.start() - 500, 0), match.start())
                is_global = target.start() == 0 or (bool(starts) and starts[-1] in _TOP_LEVEL_BLOCKS)
                found[target[1]] = found.get(target[1], False) or is_global
        return found

    def may_import(self, name: str) -> bool:
        if name.encode() not in self.data:
            return b"import *" in self.data
        is_named = any(dotted.rpartition(".")[2] == name for dotted, _ in self.imports)
        return is_named or b"import *" in self.data or bool(re.search(rb"\.%b\b" % name.encode(), self.data))

    def calls(self, name: str) -> bool:
        word = name.encode()
        at = self.data.find(word)
        while at >= 0:
            before, after = self.data[max(at - 1, 0) : at], self.data[at + len(word) : at + len(word) + 8]
            if after.lstrip().startswith((b"(", b"\\")) and not (before.isalnum() or before == b"_"):
                return True
            at = self.data.find(word, at + len(word))
        return b"partial(" in self.data and bool(re.search(rb"partial\(\s*[\w.]*\b%b\b" % word, self.data))
