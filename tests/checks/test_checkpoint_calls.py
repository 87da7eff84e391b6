"""DDP001: names are resolved, never matched by spelling."""

import pytest

from tests.checks.marked import PATTERNS, expected, found, project

IMPORTS = {
    "plain": ("from torch.utils.checkpoint import checkpoint", "checkpoint"),
    "renamed": ("from torch.utils.checkpoint import checkpoint as ckpt", "ckpt"),
    "renamed in brackets": ("from torch.utils.checkpoint import (\n    checkpoint as ckpt,\n)", "ckpt"),
    "torch alone": ("import torch", "torch.utils.checkpoint.checkpoint"),
    "torch renamed": ("import torch as th", "th.utils.checkpoint.checkpoint"),
    "module": ("import torch.utils.checkpoint", "torch.utils.checkpoint.checkpoint"),
    "module renamed": ("import torch.utils.checkpoint as cp", "cp.checkpoint"),
    "module as checkpoint": ("import torch.utils.checkpoint as checkpoint", "checkpoint.checkpoint"),
    "from utils": ("from torch.utils import checkpoint", "checkpoint.checkpoint"),
    "from utils renamed": ("from torch.utils import data, checkpoint as cp", "cp.checkpoint"),
    "utils": ("from torch import utils", "utils.checkpoint.checkpoint"),
    "utils renamed": ("import torch.utils as tu", "tu.checkpoint.checkpoint"),
    "star": ("from torch.utils.checkpoint import *", "checkpoint"),
    "assigned": ("import torch\nrecompute = torch.utils.checkpoint.checkpoint", "recompute"),
    "assigned twice": ("from torch.utils.checkpoint import checkpoint\na = checkpoint\nb = a", "b"),
    "annotated": ("from torch.utils.checkpoint import checkpoint\nrun: object = checkpoint", "run"),
    "guarded": (
        "try:\n    from torch.utils.checkpoint import checkpoint\nexcept ImportError:\n    checkpoint = None",
        "checkpoint",
    ),
    "partial": (
        "import functools\nfrom torch.utils.checkpoint import checkpoint\n"
        "run = functools.partial(checkpoint, preserve_rng_state=False)",
        "run",
    ),
    "partial over lines": (
        "from functools import partial as bind\nfrom torch.utils.checkpoint import checkpoint\n"
        "run = bind(\n    checkpoint,\n    preserve_rng_state=False,\n)",
        "run",
    ),
}
PLACES = {
    "top level": "y = CALL",
    "function": "def run_block(block, x):\n    return CALL",
    "method": "class Net(Base):\n    def forward(self, block, x):\n        return CALL",
}
MORE_PLACES = {
    "async": "async def f(block, x):\n    return CALL",
    "lambda": "f = lambda block, x: CALL",
    "returned lambda": "def f(block):\n    return lambda x: CALL",
    "closure": "def f(block):\n    def g(x):\n        return CALL\n    return g",
    "two closures": "def f():\n    def g(block):\n        def h(x):\n            return CALL",
    "generator": "def f(blocks, x):\n    for block in blocks:\n        yield CALL",
    "comprehension": "def f(blocks, x):\n    return [\n        CALL\n        for block in blocks\n    ]",
    "static method": "class A:\n    @staticmethod\n    def f(block, x):\n        return CALL",
    "class method": "class A:\n    @classmethod\n    def f(cls, block, x):\n        return CALL",
    "property": "class A:\n    @property\n    def f(self):\n        return CALL",
    "inner class": "class A:\n    class B:\n        def f(self, block, x):\n            return CALL",
    "local class": "def make():\n    class B:\n        def f(self, block, x):\n            return CALL",
    "decorated": "@register('x')\ndef f(block, x):\n    return CALL",
    "flag off by default": "def f(block, x, save=False):\n    if save:\n        return CALL",
    "attribute flag": "class A(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\n"
    "        self.save = False\n    def forward(self, block, x):\n"
    "        if self.save and self.training:\n            return CALL",
    "global flag": "SAVE = False\ndef f(block, x):\n    if SAVE:\n        return CALL",
    "handler": "def f(block, x):\n    try:\n        g(x)\n    except RuntimeError:\n        return CALL",
    "match": "def f(block, x, mode):\n    match mode:\n        case 'save':\n            return CALL",
    "while": "def f(block, x):\n    while x.norm() > 1:\n        x = CALL",
    "with": "def f(block, x):\n    with torch.autocast('cuda'):\n        return CALL",
    "main guard": "if __name__ == '__main__':\n    y = CALL",
    "after exit": "def f(block, x):\n    if x is None:\n        raise ValueError\n    return CALL",
    "list filled elsewhere": "BLOCKS = []\ndef f(x):\n    for block in BLOCKS:\n        x = CALL",
    "extra arguments": "def f(x, *blocks):\n    for block in blocks:\n        x = CALL",
    "redefined": "def f(block, x):\n    return CALL\ndef f():\n    pass",
}
HEAD = """\
import functools
import torch
from functools import partial
from torch.utils.checkpoint import checkpoint, checkpoint_sequential
"""
ARGUMENTS = {
    "literals": """
        def f(block, x):
            checkpoint(block, x)  # expect: DDP001
            checkpoint(block, x, use_reentrant=None)  # expect: DDP001
            checkpoint(block, x, use_reentrant=True)  # expect: DDP001
            checkpoint(block, x, use_reentrant=1)  # expect: DDP001
            checkpoint(block, x, use_reentrant=False)
            checkpoint(block, x, use_reentrant=0)
            checkpoint(block, x, False)  # expect: DDP001
            checkpoint(block, *x)  # expect: DDP001
            checkpoint(*x)  # expect: DDP001
            checkpoint(*x, use_reentrant=False)
    """,
    "sequential": """
        def f(layers, x):
            checkpoint_sequential(layers, 2, x)  # expect: DDP001
            checkpoint_sequential(layers, 2, x, True)  # expect: DDP001
            checkpoint_sequential(layers, 2, x, None)  # expect: DDP001
            checkpoint_sequential(layers, 2, x, False)
            checkpoint_sequential(layers, segments=2, input=x)  # expect: DDP001
            checkpoint_sequential(layers, 2, x, use_reentrant=False)
    """,
    "constants": """
        ON, OFF = True, False
        class Settings:
            reentrant = False
        def f(block, x):
            local = True
            checkpoint(block, x, use_reentrant=ON)  # expect: DDP001
            checkpoint(block, x, use_reentrant=OFF)
            checkpoint(block, x, use_reentrant=not ON)
            checkpoint(block, x, use_reentrant=local)  # expect: DDP001
            checkpoint(block, x, use_reentrant=Settings.reentrant)
    """,
    "the caller chooses": """
        def f(block, x, reentrant):
            return checkpoint(block, x, use_reentrant=reentrant)
        def g(block, x, config):
            return checkpoint(block, x, use_reentrant=config.reentrant)
        def h(block, x, options):
            return checkpoint(block, x, **options)
        def chooses_nothing_itself(block, x, **kwargs):
            return checkpoint(block, x, **kwargs)  # expect: DDP001
    """,
    "a default chooses": """
        def f(block, x, use_reentrant=True):
            return checkpoint(block, x, use_reentrant=use_reentrant)  # expect: DDP001
        def g(block, x, use_reentrant=False):
            return checkpoint(block, x, use_reentrant=use_reentrant)
    """,
    "an attribute chooses": """
        class A(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.reentrant = True
            def forward(self, x):
                return checkpoint(self.block, x, use_reentrant=self.reentrant)  # expect: DDP001
        class B(A):
            def __init__(self):
                self.reentrant = False
            def forward(self, x):
                return checkpoint(self.block, x, use_reentrant=self.reentrant)
    """,
    "dicts": """
        SAFE = {"use_reentrant": False}
        def f(block, x):
            checkpoint(block, x, **SAFE)
            checkpoint(block, x, **{"use_reentrant": True})  # expect: DDP001
            checkpoint(block, x, **dict(use_reentrant=False))
            checkpoint(block, x, **{**SAFE, "debug": True})
            options = {"preserve_rng_state": False}
            checkpoint(block, x, **options)  # expect: DDP001
            options["use_reentrant"] = False
            checkpoint(block, x, **options)
        def g(block, x, **kwargs):
            kwargs.setdefault("use_reentrant", False)
            return checkpoint(block, x, **kwargs)
    """,
    "a dict for new versions": """
        def f(block, x):
            options = {"use_reentrant": False} if is_torch_version(">=", "1.11.0") else {}
            return checkpoint(block, x, **options)
    """,
    "an arm for old versions": """
        def f(block, x):
            if is_torch_version(">=", "1.11.0"):
                return checkpoint(block, x, use_reentrant=False)
            return checkpoint(block, x)
        def g(block, x):
            if torch.__version__ >= "2.0":
                return checkpoint(block, x, use_reentrant=False)
            return checkpoint(block, x)
    """,
    "partials": """
        safe = partial(checkpoint, use_reentrant=False)
        risky = functools.partial(checkpoint, use_reentrant=True)
        def f(block, x):
            safe(block, x)
            risky(block, x)  # expect: DDP001
            safe(block, x, use_reentrant=True)  # expect: DDP001
            risky(block, x, use_reentrant=False)
            partial(checkpoint, block)(x)  # expect: DDP001
    """,
    "a partial that is handed on": """
        def f(block):
            block.forward = partial(checkpoint, block.forward)  # expect: DDP001
        def g(block):
            return partial(checkpoint, block, use_reentrant=True)  # expect: DDP001
        def h(block):
            return partial(checkpoint, block, use_reentrant=False)
    """,
    "kept on self": """
        class A(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.run = checkpoint
                self.safely = partial(checkpoint, use_reentrant=False)
            def forward(self, x):
                x = self.safely(self.block, x)
                return self.run(self.block, x)  # expect: DDP001
    """,
    "chosen by a flag": """
        def f(block, x, save):
            run = checkpoint if save else lambda block, x: block(x)
            return run(block, x)  # expect: DDP001
    """,
    "a default argument": """
        def f(block, x, run=checkpoint):
            return run(block, x)  # expect: DDP001
    """,
    "nested and spread over lines": """
        def f(a, b, x):
            return checkpoint(  # expect: DDP001
                a,
                checkpoint(b, x),  # expect: DDP001
            )
    """,
    "inside a checkpointed closure": """
        def f(a, x):
            def inner(x):
                return checkpoint(a, x)  # expect: DDP001
            return checkpoint(inner, x, use_reentrant=False)
    """,
    "shadowed": """
        def parameter(checkpoint, x):
            return checkpoint(x)
        def local(x):
            checkpoint = make_saver()
            return checkpoint(x)
        def loop(savers):
            for checkpoint in savers:
                checkpoint()
        def nested(x):
            def checkpoint(x):
                return x
            return checkpoint(x)
        class Saver:
            def checkpoint(self, x):
                return self.manager.checkpoint(x)
            def save(self, x):
                self.checkpoint(x)
    """,
    "redefined": """
        def checkpoint(model, path):
            torch.save(model, path)
        def f(model):
            checkpoint(model, "last.pt")
    """,
    "words": '''
        def f():
            """checkpoint(block, x)"""
            return "checkpoint(block, x)"  # checkpoint(block, x)
    ''',
}
USE = "def f(block, x):\n    return {}(block, x)  # expect: DDP001\n"
SILENT_USE = "def f(block, x):\n    return checkpoint(block, x)\n"
TORCH = "from torch.utils.checkpoint import checkpoint\n"
PROJECTS = {
    "local import": {
        "a.py": "def f(block, x):\n    from torch.utils.checkpoint import checkpoint as c\n"
        "    return c(block, x)  # expect: DDP001\n"
    },
    "re-export": {"compat.py": TORCH, "a.py": "from compat import checkpoint\n" + USE.format("checkpoint")},
    "re-export by module": {"compat.py": TORCH, "a.py": "import compat\n" + USE.format("compat.checkpoint")},
    "re-export by star": {"compat.py": TORCH, "a.py": "from compat import *\n" + USE.format("checkpoint")},
    "renamed at each step": {
        "pkg/__init__.py": "from .compat import ckpt as recompute\n",
        "pkg/compat.py": "from torch.utils.checkpoint import checkpoint as ckpt\n",
        "pkg/net/__init__.py": "",
        "pkg/net/a.py": "from .. import recompute as again\n" + USE.format("again"),
    },
    "assigned under try": {
        "compat.py": "import torch\ntry:\n    run = torch.utils.checkpoint.checkpoint\n"
        "except AttributeError:\n    raise\n",
        "a.py": "from compat import run\n" + USE.format("run"),
    },
    "src layout": {
        "src/pkg/__init__.py": "",
        "src/pkg/compat.py": TORCH,
        "src/pkg/a.py": "from pkg.compat import checkpoint\n" + USE.format("checkpoint"),
    },
    "constant from another file": {
        "settings.py": "ON = True\nOPTIONS = {'use_reentrant': False}\n",
        "a.py": TORCH + "import settings\ndef f(block, x):\n    checkpoint(block, x, **settings.OPTIONS)\n"
        "    checkpoint(block, x, use_reentrant=settings.ON)  # expect: DDP001\n",
    },
    "safe partial from another file": {
        "compat.py": "import functools, torch\n"
        "checkpoint = functools.partial(torch.utils.checkpoint.checkpoint, use_reentrant=False)\n",
        "a.py": "from compat import checkpoint\n" + SILENT_USE,
    },
    "a helper is reported once": {
        "compat.py": "import torch\n" + USE.format("torch.utils.checkpoint.checkpoint"),
        "a.py": "from compat import f as checkpoint\n" + SILENT_USE,
    },
    "the project's own": {
        "utils/__init__.py": "",
        "utils/checkpoint.py": "def checkpoint(model, path):\n    pass\n",
        "a.py": "from utils.checkpoint import checkpoint\n" + SILENT_USE,
    },
    "an unknown package's": {"a.py": "from elsewhere.utils.checkpoint import checkpoint\n" + SILENT_USE},
    "timm's": {"a.py": "from timm.models import checkpoint\n" + SILENT_USE},
    "never imported": {"a.py": "import torch\n" + SILENT_USE},
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("spelling", IMPORTS)
def test_imports(spelling, place, tmp_path):
    head, name = IMPORTS[spelling]
    body = PLACES[place].replace("CALL", f"{name}(block, x)  # expect: DDP001")
    files = project(f"{head}\n{body}\n")
    assert found(tmp_path, files) == expected(files)
    assert found(tmp_path, project(f"{head}\n{body}\n".replace("x)  #", "x, use_reentrant=False)  #"))) == []


@pytest.mark.parametrize("place", MORE_PLACES)
def test_code_that_nothing_calls(place, tmp_path):
    files = project(MORE_PLACES[place].replace("CALL", "checkpoint(block, x)  # expect: DDP001") + "\n", HEAD)
    assert found(tmp_path, files) == expected(files)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments(name, tmp_path):
    files = project(ARGUMENTS[name], HEAD)
    assert found(tmp_path, files) == expected(files)


@pytest.mark.parametrize("name", PROJECTS)
def test_across_files(name, tmp_path):
    files = project(PROJECTS[name])
    assert found(tmp_path, files) == expected(files)
    for path, _, _ in expected(files):
        (tmp_path / "pyproject.toml").touch()
        assert found(tmp_path, files, PATTERNS, path) == expected(files)
