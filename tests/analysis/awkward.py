"""Inputs that would take a naive reader forever, or all of its memory."""

import json
from pathlib import PurePath

from tests.analysis.faulty import MODEL, PROGRAM, SCRIPT, TRAINING, after


def lines(template, count):
    return "".join(template.format(n=n, next=n + 1) + "\n" for n in range(count))


def repeated(start, statement, count=70):
    return f"{start}\n" + f"{statement}\n" * count


FLAGS = "parser = argparse.ArgumentParser()\n{}args = parser.parse_args()\n".format(
    lines("parser.add_argument('--use-{n}', action='store_true')", 300)
)
SHARED = repeated("x = [1]; y = [1]", "x = [x, x]; y = [y, y]")
CYCLE = "x = []; x.append(x); y = []; y.append(y); d = {}; d['d'] = d; e = {}; e['d'] = e\n"
USES = {
    "compared": "x == y; x in [y]; x < y; [x].index(y); [x].remove(y)",
    "copied": "copy.deepcopy(x); copy.copy(x)",
    "printed": "print(x); str(x); f'{x}'; '%s' % x; '{}'.format(x); sorted(x); max(x); sum(x, [])",
    "handed over": "other.take(x); other.take(x).run(x); torch.stack(x); torch.tensor(x)",
    "as a key": "table = {}; table[x] = 1; x in table; {x}; table.get(y)",
    "as a type": "isinstance(1, x); issubclass(int, x)",
    "through a module": "nn.Identity()(x); nn.Linear(8, 8)(x); checkpoint(len, x, use_reentrant=False)",
    "to a function": "def f(a): return a\nfor _ in range(3): f(x)",
    "as a config": "from omegaconf import OmegaConf\nOmegaConf.to_container(OmegaConf.create({'a': x}))",
}

# Code that runs before the training.
CODE = {
    "long sum": "x = " + "+".join(["other.a"] * 900),
    "long elif": "if other.a: pass\n" + lines("elif other.a == {n}: x = {n}", 200),
    "longer elif": "if other.a: pass\n" + lines("elif other.a == {n}: x = {n}", 500),
    "chain of functions": lines("def f{n}(): f{next}()", 3000) + "def f3000(): other.x.backward()",
    "many checkpoints": lines("def f{n}(g, x): return checkpoint(g, x, use_reentrant=False)", 2000),
    "long or": "x = " + " or ".join(f"other.a{n}" for n in range(1500)),
    "long method chain": "x = torch.ones(1)" + ".abs()" * 600,
    "doubling calls": "def f60(x): return x\n"
    + lines("def f{n}(x): return f{next}(x) + f{next}(x)", 60)
    + "f0(1)",
    "doubling calls that count": "seen = []\ndef f60(x): seen.append(x)\n"
    + lines("def f{n}(x): f{next}(2 * x); f{next}(2 * x + 1)", 60)
    + "f0(1)",
    "recursion": "def f(n): return f(n + 1)\nf(0)",
    "doubling recursion": "def f(n): return f(n + 1) + f(n + 2) + f(n + 3)\nf(0)",
    "mutual recursion": "def f(n): return g(n)\ndef g(n): return f(n)\nf(0)",
    "recursive generator": "def f():\n    yield 1\n    yield from f()\nlist(f())",
    "recursive attribute": "class A:\n    def __getattr__(self, name): return self.missing\nA().a",
    "callable that is itself": "class A: pass\na = A(); A.__call__ = a\ntry: a()\n"
    "except RecursionError: pass",
    "endless loop": "n = 0\nwhile True:\n    n += 1\n    if n < 0: break",
    "endless iterators": "list(itertools.count()); sum(itertools.repeat(1)); list(itertools.cycle([1]))",
    "endless filter": "next(filter(lambda n: n < 0, itertools.count()), 0); list(iter(int, 1))",
    "nested loops": "".join(f"{' ' * n}for i{n} in range(1000):\n" for n in range(15)) + " " * 15 + "x = i0",
    "nested short loops": "".join(f"{' ' * n}for i{n} in (1, 2, 3):\n" for n in range(18))
    + " " * 18
    + "x = i0",
    "flags": FLAGS + "x = 0\n" + lines("if args.use_{n}: x += {n}", 300),
    "flags in a list": FLAGS
    + "x = []\n"
    + lines("if args.use_{n}: x.append({n})", 300)
    + "len(x); x[5]; any(x)",
    "flags in pairs": FLAGS
    + lines("if args.use_{n}: pass", 300)
    + "x = "
    + " or ".join(f"args.use_{n} and args.use_{n + 150}" for n in range(150)),
    "powers": "9 ** 9 ** 9; pow(9, 9 ** 9); 1 << 10 ** 12; 2.0 ** 10 ** 9; math.exp(10 ** 9); "
    "round(1, -10 ** 9)",
    "huge literal": f"x = 0x{'f' * 500_000}\nx ** 200; x * x; str(x); x is x; other.a + x; other.a == x; "
    "range(x)",
    "squaring": repeated("x = 3", "x = x * x"),
    "repetition": "[0] * 10 ** 12; 'a' * 10 ** 12; 10 ** 12 * (0,); b'a' * 10 ** 12; [] * 10 ** 30; "
    "[0] * -10 ** 30",
    "huge ranges": "r = range(10 ** 30); len(r); list(r); sum(r); r[-1]; 1.5 in r; [n for n in r]; "
    "max(r); [*r]\n"
    "for n in reversed(r): pass\nlist(enumerate(r)); list(zip(r, r)); sorted(r); set(r)",
    "huge iterators": "list(itertools.product(range(999), repeat=99)); list(itertools.repeat(0, 10 ** 30))\n"
    "list(itertools.permutations(range(99))); list(itertools.islice(itertools.count(), 10 ** 15, 10 ** 16))\n"
    "list(itertools.product([1], repeat=10 ** 12)); list(itertools.product(*[range(1000)] * 9))",
    "huge allocations": "bytes(10 ** 12); bytearray(10 ** 12); 'a'.ljust(10 ** 12); '1'.zfill(10 ** 12)\n"
    "torch.ones(10 ** 12).chunk(10 ** 12); torch.ones(10 ** 12).split(1); torch.ones(10 ** 12).unbind()",
    "doubling text": repeated("x = 'ab'", "x += x") + repeated("x = 'ab'", "x = f'{x}{x}'"),
    "doubling path": repeated("import pathlib\nx = pathlib.Path('a')", "x = x / x") + "x.parents",
    "doubling list": repeated("x = [0]", "x += x") + repeated("x = [0]", "x = [*x, *x]"),
    "doubling slice": repeated("x = slice(0)", "x = slice(x, x)") + "str(x); x is x",
    "growth in loops": "x = 'a'; y = [0]\nfor _ in range(10 ** 9):\n    x = x + x; y.extend(y)",
    "squared text": "x = 'a' * 19999\n" + "x.replace('a', x); x.join(x); x.replace('', x)\n" * 30,
    "text in lists": "x = ['a' * 19999] * 1999\n"
    + "str([x] * 1999); ''.join(x); '%s' % ([x] * 1999,)\n" * 30,
    "repeated fields": "x = 'a' * 19999\n" + "('{0}' * 6000).format(x); ('%(a)s' * 3999) % {'a': x}\n" * 30,
    "format widths": "n = 10 ** 10\nf'{1:{n}}'; f'{1.0:.{n}f}'; '%*d' % (n, 1); '{:{}}'.format(1, n)\n"
    "format(1, '9' * 10); format(1, str(n)); ('%' + '-' * 20 + '1900000000d') % 1\n"
    "f'{1:%>1900000000}'; '{:%>1900000000}'.format(1); '%(a_long_name)1900000000d' % {'a_long_name': 1}\n"
    "f'{1:\u0661\u0669" + "\u0660" * 8 + "}'",
    "format widths in a loop": "w = '1'\nfor _ in range(10):\n    w += '0'\n"
    "    ('{:' + w + '}').format(1); f'{1:{w}}'",
    "backtracking": "x = 'a' * 60 + 'b'\nre.match('(a+)+$', x); re.sub('(a*)*c', '', x); "
    "re.compile('(a|a)*$').search(x)\n"
    "import fnmatch, glob\nfnmatch.fnmatch(x, '*a' * 30 + 'c'); glob.glob('*a' * 30 + 'c')",
    "deep classes": "class C0:\n    def f(self): return 1\n"
    + lines("class C{next}(C{n}):\n    def f(self): return super().f()", 3000)
    + "C3000().f()",
    "diamond classes": "class A0: pass\nclass B0: pass\n"
    + lines("class A{next}(A{n}, B{n}): pass\nclass B{next}(A{n}, B{n}): pass", 300)
    + "A300().x",
    "deep lists": repeated("x = []", "x = [x]", 8000) + "other.take(x); copy.deepcopy(x); x == x[0]",
    "deep iterators": repeated("x = [1]", "x = map(abs, x)", 8000) + "list(x)",
    "deep partials": repeated("x = print", "x = functools.partial(x)", 8000) + "x()",
    "deep modules": repeated("x = nn.Linear(8, 8)", "x = nn.Sequential(x)", 1000)
    + "x(torch.ones(8)); x.eval()",
    "doubling modules": repeated("x = nn.Linear(8, 8)", "x = nn.Sequential(x, x)")
    + "list(x.named_parameters()); x.train(); copy.deepcopy(x); x.apply(print); x.state_dict()",
    "doubling copies": repeated("x = nn.Linear(8, 8)", "x = nn.Sequential(x, copy.deepcopy(x))"),
    "module inside itself": "x = nn.Linear(8, 8); x.me = x\nlist(x.modules()); x.eval(); "
    "copy.deepcopy(x); x.cuda()",
    "wrong receivers": "import enum\nproperty(); enum.Enum(1); dict.update(os.environ, a=1); list.pop(1)\n"
    "nn.Module.add_module([], 'a', 1); nn.GRU.__init__(1); nn.ModuleList.append(1, 2)\n"
    "nn.Module.register_forward_hook(1, 2); torch.optim.SGD.zero_grad(1 if other.a else [])",
    "countless layers": "nn.ModuleList(nn.Linear(8, 8) for _ in range(10 ** 9))\n"
    "nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2), 10 ** 9); nn.LSTM(8, 8, 10 ** 9)",
    "long graph": repeated("x = nn.Linear(8, 8)(torch.ones(8))", "x = x + x", 10_000) + "x.sum().backward()",
    **{f"shared lists {name}": SHARED + use for name, use in USES.items()},
    **{f"list inside itself {name}": CYCLE + use for name, use in USES.items()},
    **{f"dict inside itself {name}": CYCLE + "x, y = d, e\n" + use for name, use in USES.items()},
}

LONG = 400_000
# Long lines for the byte searches. They stand in a string, in a file that the searches look into.
SEARCHED = {
    "import (": "import (" * (LONG // 8),
    "import lines": "import (\n" * (LONG // 8),
    "imports": "import a;" * (LONG // 9),
    "spaces before imports": (";" + " " * 140 + "from" + " " * 150 + "! import a\n") * (LONG // 300),
    "utils import": "utils import " * (LONG // 13),
    "utils import (": "utils import (\n" * (LONG // 14),
    "a word": "a" * LONG,
    "words": "a" * (LONG // 2) + ", a" * (LONG // 6),
    "dots": "x = " + "a." * (LONG // 2),
    "spaces": "x =" + " " * LONG,
    "blank lines": "\n" * LONG,
    "assignments": "a = b if " * (LONG // 9),
    "aliases": "a = checkpoint;" * (LONG // 15),
    "many aliases": lines("a{n} = checkpoint", LONG // 20),
    "conditions": "x = a if " + "b else " * (LONG // 7),
    "continuations": "import a" + " \\\n" * (LONG // 3),
    "decorators": "@" * LONG,
    "cells": "# %%\n" * (LONG // 5),
    "definitions": lines("def f{n}(): f{next}()", LONG // 100) + f"def f{LONG // 100}(): x.backward()",
}

LAUGHS = "a0: &a0 [x, x]\n" + lines("a{next}: &a{next} [*a{n}, *a{n}]", 60)
MERGES = "a0: &a0 {x: 1}\n" + lines("a{next}: &a{next} {{<<: [*a{n}, *a{n}], k{n}: *a{n}}}", 60)
REFERENCES = "a0: xx\nloop: ${loop}\n" + lines("a{next}: ${{a{n}}}${{a{n}}}", 60)
READS_CONFIG = after(
    "import yaml\nfrom omegaconf import OmegaConf\nx = yaml.safe_load(open('c.yaml')); copy.deepcopy(x); "
    "print(x)\n"
    "x = OmegaConf.load('c.yaml'); x.a60; x.loop; OmegaConf.to_container(x, resolve=True)"
)
NOTEBOOK = json.dumps({"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": PROGRAM}]})
TORCHRUN = "torchrun --nproc_per_node 2 train.py"

# Projects with a fault in train.py or net.py. A path stands for a link to it.
PROJECTS = {
    **{name: {"train.py": after(code)} for name, code in CODE.items()},
    **{
        f"searched {name}": {"train.py": SCRIPT, "net.py": f"{MODEL}'''\n{text}\n'''\n"}
        for name, text in SEARCHED.items()
    },
    "import cycle": {
        "train.py": after("from a import *"),
        "a.py": "from b import *\nfrom b import x\nimport train",
        "b.py": "from a import *\nfrom a import x\nimport b\nx()",
    },
    "import chain": {
        "train.py": after("from m0 import x\nx()"),
        **{f"m{n}.py": f"from m{n + 1} import x" for n in range(1500)},
    },
    "link cycles": {
        "train.py": after(
            "import up.up.up.a, self, glob\nglob.glob('**/*.yaml', recursive=True); open('c.yaml')"
        ),
        "up": PurePath("."),
        "self.py": PurePath("self.py"),
        "c.yaml": PurePath("c.yaml"),
        "run.sh": PurePath("run.sh"),
        "requirements.txt": PurePath("requirements.txt"),
    },
    "YAML aliases": {"train.py": READS_CONFIG, "c.yaml": LAUGHS},
    "YAML merges": {"train.py": READS_CONFIG, "c.yaml": MERGES},
    "YAML inside itself": {"train.py": READS_CONFIG, "c.yaml": "&a {a60: *a}"},
    "YAML nesting": {"train.py": READS_CONFIG, "c.yaml": "[" * 200_000},
    "YAML references": {"train.py": READS_CONFIG, "c.yaml": REFERENCES},
    "launches in one file": {"train.py": PROGRAM, "run.sh": lines(TORCHRUN + " --mode {n}x", 5000)},
    "launches in loops": {
        "train.py": PROGRAM,
        "run.sh": lines("for v{n} in a b c d; do", 30)
        + TORCHRUN
        + " --mode $v29$v28$v27$v26\n"
        + "done\n" * 30,
    },
    "launches in many files": {
        "train.py": PROGRAM,
        **{f"jobs/{n}.sh": f"{TORCHRUN} --config {n}.yaml" for n in range(3000)},
    },
    "launcher that runs itself": {
        "train.py": PROGRAM,
        "run.sh": f"{TORCHRUN}\n. run.sh; bash run.sh; . run.sh",
    },
    "requirements that include themselves": {
        "train.py": PROGRAM,
        "requirements.txt": "-r requirements.txt\n" * 99,
    },
}

# These reach a limit on the analysis before their training starts.
CUT_SHORT = {
    "longer elif",
    *(
        "long or",
        "doubling calls that count",
        "callable that is itself",
        "nested short loops",
        "doubling list",
    ),
    *("deep lists", "deep iterators", "deep partials", "deep modules", "doubling copies", "import chain"),
    *("shared lists as a type", "shared lists as a config", "list inside itself as a type"),
}

# Files that are refused, and the start of the reason.
REFUSED = {
    "sum.py": (after("x = " + "+".join(["1"] * 30_000)), "nested too deeply"),
    "elif.py": (after("if other.a: pass\n" + "elif other.a: pass\n" * 3000), "nested too deeply"),
    "huge.py": (PROGRAM + "#" * 60_000_000, "too large"),
    "binary.py": (bytes(range(256)) * 4000 + TRAINING.encode(), "holds NUL bytes"),
    "truncated.ipynb": (NOTEBOOK[:-40], "not a readable notebook"),
    "nested.ipynb": (
        NOTEBOOK[:-1] + ', "a": ' + "[" * 200_000 + "]" * 200_000 + "}",
        "not a readable notebook",
    ),
}
