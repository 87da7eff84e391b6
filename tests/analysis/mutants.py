"""Seeded programs, launchers and notebooks that nobody would write.

`python -m tests.analysis.mutants FIRST LAST` lints those seeds, and prints each kind of internal error.
"""

import ast
import copy
import json
import os
import random
import re
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path

from ddplint import cli
from proof.cases import every_case
from tests.analysis.faulty import PROGRAM, after
from tests.analysis.misuses import misuses
from tests.linting import report, write_files

ATOMS = """
None True False 0 1 -1 2.5 1e999 1e999-1e999 10**30 1j '' 'a' '.' '\\0' '\\ud800' '--a' b'a' ... ()
[] {} {1} slice(1) range(0) range(3) int dict object type print super() globals() locals() unknown()
torch torch.ones(2) torch.nn.Linear(2,2) torch.nn.Sequential() torch.nn.Module __file__ os.environ
sys.argv""".split()
EXPRESSIONS = """
E(E); E(); E(E, E); E(E, E, E); E(*E, **E); E.A; E.A(); E.A(E); E.A(E, E); E.A(A=E); B(); B(E); B(E, E);
B(E, E, E); B(E, A=E); E[E]; E[E:E:E]; (E + E); (E * E); (E % E); (E / E); (E ** E); (E | E); (E - E);
(E < E); (E == E); (E in E); (E is E); (-E); (not E); (E and E); (E if E else E);
(E if unknown() else E); [E, *E]; (E, E); {E: E, **E}; {E}; [E for N in E if E]; {E: E for N, N in E};
(E for N in E); (lambda N=E: E); f"{(E):{(E)}}"; (N := E); (yield E); (await E)"""
STATEMENTS = """
E; E; E; N = E; N = E; N, *N = E; N += E; N.A = E; N[E] = E; N.A *= E; N: E = E; del N; del N.A;
del N[E]; assert E; return E; raise E; break; continue; yield from E; global N; nonlocal N; import N.A;
from ... import N; from N import *; if E:S\nelse:S; for N in E:S\nelse:S; while E:S; with E as N:S;
try:S\nexcept E:S\nfinally:S; @E\ndef N(a, /, b=E, *c, **d):S; class N(E):S;
@E\nclass N(E, metaclass=E):S;
match E:\n case [a, *b] | {"a": a, **b} | N(a, A=b) if E: E\n case 1 | None: E; async def N():S"""
FUNCTIONS = """
len list dict set tuple int float str bool sum min max any all zip map filter enumerate range sorted
reversed iter next getattr setattr hasattr delattr isinstance issubclass type super vars round open
property functools.partial functools.reduce functools.wraps copy.deepcopy itertools.chain
itertools.islice os.path.join itertools.product collections.namedtuple collections.defaultdict
dataclasses.dataclass dataclasses.replace pathlib.Path json.load random.choice random.randint
importlib.import_module torch.cat torch.autograd.grad torch.nn.ModuleList torch.nn.ModuleDict
torch.nn.Parameter torch.optim.SGD torch.distributed.all_reduce torch.utils.checkpoint.checkpoint
torch.utils.checkpoint.checkpoint_sequential torch.multiprocessing.spawn
torch.nn.parallel.DistributedDataParallel torch.utils.data.DataLoader""".split()
MEMBERS = """
append pop insert get update items sort index format join split parent grad data module
requires_grad_ backward register_hook named_parameters __dict__ __class__ __init__ __call__
__getattr__ __iter__""".split()
IMPORTS = """\
import collections, copy, dataclasses, functools, importlib, itertools, json, os, pathlib, random, sys, torch
"""

SHELL = """\
#!/bin/bash
#SBATCH --nodes=2 --ntasks-per-node=4
cd "$(dirname "$0")"; N=${1:-2}; ARGS=(--lr 1e-4 "--name=${0##*/}"); export A=$((N * 2 % 3)) B=${N/2/4}
go() { local c=$1; shift
  srun python -m torch.distributed.run --nproc-per-node=$N train.py "${ARGS[@]}" "$@"; }
for c in a {1..3} *.yaml; do if [[ $N -gt 1 && -f $c ]]; then go $c ${c:0:1} ${#ARGS[@]}; fi; done
case $2 in a|b*) accelerate launch --config_file c.yaml --num_processes 2 train.py ;; *) . run.sh ;; esac
CUDA_VISIBLE_DEVICES=0,1 deepspeed --num_gpus 2 train.py --deepspeed c.yaml 2>&1 | tee log &
eval "torchrun --nnodes 1:2 -m train `echo a`"; bash -c 'mpirun -np 2 python train.py' <<END
$A
END
"""
CONFIG = "distributed_type: MULTI_GPU\nnum_processes: 2\na: &a {b: [1, '${a}']}\nc: {<<: *a}\n"
CELLS = [
    "%pip install torch==2.1.0 'transformers>=4.30,<5' -r requirements.txt\n%cd .\n%env A=1\nn = 2",
    "%%writefile train.py\n" + PROGRAM,
    "!torchrun --nproc_per_node {n} \\\n  train.py $n\nx = !ls\ntorch?",
    "%%bash\n" + SHELL,
    "%%time\n" + PROGRAM,
]
NOISE = [
    *"\0\r\x0c\x1b\u2028é😀\"'`\\$(){}[]!%#=:;&*\n\t",
    "${",
    "$((",
    "9" * 30,
    "-1",
    "null",
    "[]",
    "\\ud800",
]


@cache
def programs():
    return [case.program for _, case in every_case()]


class Grammar:
    """Random code in a program's own words."""

    def __init__(self, rng, tree):
        nodes = list(ast.walk(tree))
        self.rng = rng
        self.names = [node.id for node in nodes if isinstance(node, ast.Name)] or ["x"]
        self.members = [node.attr for node in nodes if isinstance(node, ast.Attribute)] + MEMBERS

    def expression(self, depth):
        if depth <= 0 or self.rng.random() < 0.3:
            return f"({self.rng.choice(self.rng.choice([ATOMS, self.names]))})"
        return self._filled(EXPRESSIONS, depth)

    def statement(self, depth):
        return self._filled(STATEMENTS, depth) if depth > 0 else self.expression(2)

    def _filled(self, forms, depth):
        makers = {
            "E": lambda: self.expression(depth - 1),
            "S": lambda: f"\n{self.statement(depth - 1)}".replace("\n", "\n "),
            "N": lambda: self.rng.choice(self.names),
            "A": lambda: self.rng.choice(self.members),
            "B": lambda: self.rng.choice(FUNCTIONS),
        }
        form = self.rng.choice(forms.split(";")).strip()
        return re.sub(r"\b[ESNAB]\b", lambda match: makers[match[0]](), form)


def mutated_code(rng, code):
    tree, donor = ast.parse(code), ast.parse(rng.choice(programs()).files["train.py"])
    grammar = Grammar(rng, tree)
    for _ in range(rng.randint(1, 8)):
        places = [
            (node, field, value)
            for node in ast.walk(tree)
            for field, value in ast.iter_fields(node)
            if field in ("body", "args", "value", "test", "iter", "elts", "bases", "right")
            and isinstance(value, list | ast.expr)
            and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
            and not isinstance(node, ast.arguments | ast.MatchValue)
        ]
        node, field, old = rng.choice(places)
        kind = ast.stmt if field == "body" and isinstance(old, list) else ast.expr
        if rng.random() < 0.3:
            others = [each for each in ast.walk(rng.choice([tree, tree, donor])) if isinstance(each, kind)]
            new = copy.deepcopy(rng.choice(others)) if others else ast.Constant(0)
        else:
            try:
                made = ast.parse(
                    (grammar.statement if kind is ast.stmt else grammar.expression)(rng.randint(0, 3))
                )
            except SyntaxError:
                continue
            new = made.body[0] if kind is ast.stmt else made.body[0].value
        if isinstance(old, list):
            at = rng.randint(0, len(old))
            old[at : at + (rng.random() < 0.3)] = [new]
        else:
            setattr(node, field, new)
    try:
        return (IMPORTS + ast.unparse(ast.fix_missing_locations(tree))).encode(errors="replace")
    except ValueError:  # before 3.12, an f-string can't hold every expression
        return code


def mutated_text(rng, text):
    for _ in range(rng.randint(1, 5)):
        at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        new = rng.choice(["", rng.choice(NOISE), rng.choice(NOISE), text[other : other + rng.randint(1, 30)]])
        text = text[:at] + new + text[at + rng.choice([0, 0, 1, 3, 10]) :]
    return text


def mutated_program(rng):
    program = rng.choice(programs())
    files = {**program.files, "run.sh": f"torchrun --nproc_per_node=2 train.py {program.launch}"}
    name = rng.choice([name for name, content in program.files.items() if content.strip()] + ["train.py"] * 4)
    if name.endswith(".py"):
        return files | {name: mutated_code(rng, files[name])}
    return files | {
        name: mutated_text(rng, files[name].decode()),
        "run.sh": mutated_text(rng, files["run.sh"]),
    }


def misused_libraries(rng):
    return {"train.py": after(IMPORTS + misuses(rng, ATOMS))}


def mutated_launcher(rng):
    return {"train.py": PROGRAM, "run.sh": mutated_text(rng, SHELL), "c.yaml": mutated_text(rng, CONFIG)}


def mutated_notebook(rng):
    sources = [mutated_text(rng, cell) if rng.random() < 0.4 else cell for cell in CELLS]
    form = rng.choice(["ipynb", "ipynb", "percent", "databricks"])
    if form == "percent":
        return {"tune.py": "".join(f"# %%\n{source}\n" for source in sources)}
    if form == "databricks":
        cells = [re.sub("(?m)^", "# MAGIC ", cell) if rng.random() < 0.7 else cell for cell in sources]
        return {"tune.py": "# Databricks notebook source\n" + "\n# COMMAND ----------\n".join(cells)}
    cells = [{"cell_type": "code", "source": rng.choice([cell, cell.splitlines(True)])} for cell in sources]
    notebook = {"nbformat": 4, "metadata": {"kernelspec": {"language": "python"}}, "cells": cells}
    if rng.random() < 0.3:
        holder = rng.choice([notebook, notebook["metadata"], *cells])
        holder[rng.choice(list(holder))] = rng.choice([None, 1, "\ud800", [None], {}, [[]]])
    text = json.dumps(notebook, indent=rng.choice([None, 1]))
    return {"tune.ipynb": mutated_text(rng, text) if rng.random() < 0.2 else text}


def lint_mutant(seed, folder):
    rng = random.Random(seed)
    write_files(
        folder,
        rng.choice([*[mutated_program, misused_libraries] * 3, mutated_launcher, mutated_notebook])(rng),
    )
    return report(folder, "--no-cache", "--jobs=1", *(["--fix", "--unsafe-fixes"] if seed % 5 == 0 else []))


def reraise(error, _verbose):
    raise error


if __name__ == "__main__":
    os.environ["DDPLINT_DEBUG"], cli._tell_bug, kinds = "1", reraise, set()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        with tempfile.TemporaryDirectory() as folder:
            try:
                lint_mutant(seed, Path(folder))
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)[:-4:-1]
                kind = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
                if kind not in kinds:
                    kinds.add(kind)
                    print(f"{seed}: {error!r:.120} at {kind}", flush=True)
