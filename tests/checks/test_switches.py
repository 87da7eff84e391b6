"""DDP002: a library's checkpointing, with DDP from a wrap, an Accelerator or a Trainer."""

import pytest

from tests.checks.marked import PATTERNS, expected, found, project
from tests.linting import lint

HEAD = """\
import torch
import transformers
from accelerate import Accelerator
from torch.nn.parallel import DistributedDataParallel as DDP
from transformers import AutoModel, AutoModelForCausalLM, Trainer, TrainingArguments
from elsewhere import build
"""
MODELS = {
    "pretrained": ['model = AutoModelForCausalLM.from_pretrained("gpt2")'],
    "unresolved import": ["model = build()"],
    "undefined": [],
}
WRAPS = {
    "raw": ["model = DDP(model)"],
    "dotted": ["wrapped = torch.nn.parallel.DistributedDataParallel(module=model.cuda(), device_ids=[0])"],
    "prepare": ["model, optimizer = Accelerator().prepare(model, optimizer)"],
    "prepare_model": ["accelerator = Accelerator()", "model = accelerator.prepare_model(model)"],
    "trainer": ['Trainer(model=model, args=TrainingArguments("out")).train()'],
    "idle trainer": ["trainer = transformers.Trainer(model, args)"],
}
ENABLE = "model.gradient_checkpointing_enable()  # expect: DDP002"
SAFE = 'model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})'
PROGRAMS = {
    "kwargs": """
        SAFE = {"use_reentrant": False}
        def positional(model):
            model.gradient_checkpointing_enable({"use_reentrant": False})
            return DDP(model)
        def constant(model):
            model.gradient_checkpointing_enable(gradient_checkpointing_kwargs=SAFE)
            return DDP(model)
        def called(model):
            model.gradient_checkpointing_enable(dict(use_reentrant=False))
            return DDP(model)
        def empty(model):
            model.gradient_checkpointing_enable({})  # expect: DDP002
            return DDP(model)
        def none(model):
            model.gradient_checkpointing_enable(None)  # expect: DDP002
            return DDP(model)
        def explicit(model):
            model.gradient_checkpointing_enable({"use_reentrant": True})  # expect: DDP002
            return DDP(model)
    """,
    "no DDP": """
        model = AutoModel.from_pretrained("bert-base-uncased")
        model.gradient_checkpointing_enable()
        model(x).last_hidden_state.sum().backward()
    """,
    "other wrappers": """
        def parallel(model):
            model.gradient_checkpointing_enable()
            return torch.nn.DataParallel(model)
        def sharded(model):
            model.gradient_checkpointing_enable()
            return torch.distributed.fsdp.FullyShardedDataParallel(model)
    """,
    "another model is wrapped": """
        teacher, student = AutoModel.from_pretrained("a"), AutoModel.from_pretrained("b")
        teacher.gradient_checkpointing_enable()
        student = DDP(student)
    """,
    "turned off again": """
        model = build()
        model.gradient_checkpointing_enable()
        model.gradient_checkpointing_disable()
        model = DDP(model)
    """,
    "the last call wins": """
        model = build()
        model.gradient_checkpointing_enable()
        model.gradient_checkpointing_enable({"use_reentrant": False})
        model = DDP(model)
    """,
    "after the wrap": """
        model = DDP(build())
        model.module.gradient_checkpointing_enable()  # expect: DDP002
    """,
    "a part of the model": """
        model = build()
        model.encoder.gradient_checkpointing_enable()  # expect: DDP002
        model = DDP(model)
    """,
    "in a constructor": """
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.encoder = AutoModel.from_pretrained("bert-base-uncased")
                self.encoder.gradient_checkpointing_enable()  # expect: DDP002
        model = DDP(Net())
    """,
    "behind a flag": """
        def setup(model, args):
            if args.save_memory:
                model.gradient_checkpointing_enable()  # expect: DDP002
            if args.distributed:
                model = DDP(model)
            return model
    """,
    "arms that exclude each other": """
        def setup(model, distributed):
            if distributed:
                model = DDP(model)
            else:
                model.gradient_checkpointing_enable()
            return model
    """,
    "in a helper": """
        def save_memory(model):
            model.gradient_checkpointing_enable()  # expect: DDP002
        def setup():
            model = build()
            save_memory(model)
            return DDP(model)
    """,
    "in two methods": """
        class Learner:
            def __init__(self, model):
                self.model = model
                self.model.gradient_checkpointing_enable()  # expect: DDP002
            def distribute(self):
                self.model = DDP(self.model)
    """,
    "through peft": """
        from peft import LoraConfig, get_peft_model
        def setup(model):
            model.gradient_checkpointing_enable()  # expect: DDP002
            return DDP(get_peft_model(model, LoraConfig()))
    """,
    "compiled": """
        def setup(model):
            model.gradient_checkpointing_enable()  # expect: DDP002
            return DDP(torch.compile(model))
    """,
    "through an unknown function": """
        def setup(model):
            model.gradient_checkpointing_enable()  # expect: DDP002
            return DDP(build(model))
    """,
    "an annotated accelerator": """
        def setup(model, accelerator: Accelerator):
            model.gradient_checkpointing_enable()  # expect: DDP002
            return accelerator.prepare(model)
    """,
    "arguments": """
        args = TrainingArguments("out", gradient_checkpointing=True)  # expect: DDP002
        Trainer(model=build(), args=args).train()
    """,
    "arguments of an idle trainer": """
        def make(model):
            args = TrainingArguments("out", gradient_checkpointing=True)  # expect: DDP002
            return Trainer(model=model, args=args)
    """,
    "arguments of an idle trainer, safe": """
        def make(model):
            model.gradient_checkpointing_enable()
            safe = {"use_reentrant": False}
            args = TrainingArguments("out", gradient_checkpointing=True, gradient_checkpointing_kwargs=safe)
            return Trainer(model=model, args=args)
    """,
    "arguments override a safe call": """
        model = build()
        model.gradient_checkpointing_enable({"use_reentrant": False})
        args = TrainingArguments("out", gradient_checkpointing=True)  # expect: DDP002
        Trainer(model=model, args=args).train()
    """,
    "a subclass of each": """
        from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments
        class Mine(Seq2SeqTrainer):
            pass
        def make(model):
            args = Seq2SeqTrainingArguments("out", gradient_checkpointing=True)  # expect: DDP002
            Mine(model, args).train()
    """,
    "deepspeed": """
        args = TrainingArguments("out", gradient_checkpointing=True, deepspeed="ds.json")
        Trainer(model=build(), args=args).train()
    """,
    "only evaluated": """
        args = TrainingArguments("out", gradient_checkpointing=True)
        Trainer(model=build(), args=args).evaluate()
    """,
    "arguments that can't be read": """
        def fit(model, args):
            Trainer(model, args).train()
    """,
    "arguments in a variable and a dict": """
        ON = True
        def make(model):
            options = dict(output_dir="out", gradient_checkpointing=ON)
            return Trainer(model, TrainingArguments(**options))  # expect: DDP002
    """,
    "arguments, off": """
        def make(model):
            return Trainer(model, TrainingArguments("out", gradient_checkpointing=False))
    """,
    "trl": """
        from trl import SFTConfig, SFTTrainer
        def make(model):
            model.gradient_checkpointing_enable()  # expect: DDP002
            return SFTTrainer(model, SFTConfig("out", gradient_checkpointing=False))
    """,
    "the method by another name": """
        def setup(model):
            enable = model.gradient_checkpointing_enable
            enable()  # expect: DDP002
            return DDP(model)
    """,
    "behind hasattr": """
        def setup(model):
            if hasattr(model, "gradient_checkpointing_enable"):
                model.gradient_checkpointing_enable()  # expect: DDP002
            return DDP(model)
    """,
    "a partial of the wrap": """
        from functools import partial
        distribute = partial(DDP, device_ids=[0])
        def setup(model):
            model.gradient_checkpointing_enable()  # expect: DDP002
            return distribute(model)
    """,
    "an accelerator on self": """
        class Learner:
            def __init__(self):
                self.accelerator = Accelerator()
            def setup(self, model, optimizer):
                model.gradient_checkpointing_enable()  # expect: DDP002
                self.model, self.optimizer = self.accelerator.prepare(model, optimizer)
    """,
    "an imported model object": """
        from elsewhere import model
        model.gradient_checkpointing_enable()  # expect: DDP002
        model = DDP(model)
    """,
    "arguments alone": """
        args = TrainingArguments("out", gradient_checkpointing=True)
    """,
    "the user's own Trainer and prepare": """
        class Trainer:
            def __init__(self, model):
                self.model = model
            def prepare(self, model):
                return model
        def setup(model):
            model.gradient_checkpointing_enable()
            return Trainer(model).prepare(model)
    """,
    "the user's own method": """
        class Net(torch.nn.Module):
            def gradient_checkpointing_enable(self):
                self.save = True
        model = Net()
        model.gradient_checkpointing_enable()
        model = DDP(model)
    """,
    "two files": {
        "net.py": """
            from transformers import AutoModel
            def load(name):
                model = AutoModel.from_pretrained(name)
                model.gradient_checkpointing_enable()  # expect: DDP002
                return model
        """,
        "compat.py": "from torch.nn.parallel import DistributedDataParallel as Parallel",
        "train.py": """
            from compat import Parallel
            from net import load
            def main(name):
                Parallel(load(name))(batch).loss.backward()
        """,
    },
}


@pytest.mark.parametrize("in_function", [False, True], ids=["top level", "uncalled"])
@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("model", MODELS)
def test_every_source_of_ddp(model, wrap, in_function, tmp_path):
    def program(switch):
        lines = [*MODELS[model], switch, *WRAPS[wrap]]
        text = "\n    ".join(["def setup(optimizer, args):", *lines]) if in_function else "\n".join(lines)
        return project(text + "\n", HEAD)

    assert found(tmp_path, program(ENABLE), PATTERNS) == expected(program(ENABLE))
    assert [(path, line) for path, line, _ in found(tmp_path, program(ENABLE))] == [
        (path, line) for path, line, _ in expected(program(ENABLE))
    ]
    assert found(tmp_path, program(SAFE)) == []


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(name, tmp_path):
    files = project(PROGRAMS[name], HEAD)
    assert found(tmp_path, files, "--select=DDP002") == expected(files)
    assert [finding for finding in lint(tmp_path, files) if finding["severity"] == "error"] == []
