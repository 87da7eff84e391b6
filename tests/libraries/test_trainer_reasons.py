"""When Trainer is the one to turn `find_unused_parameters` off, the finding says so."""

import pytest

from tests.libraries.trainer_programs import OFF, ON, script
from tests.linting import lint

REASON = "Trainer turns `find_unused_parameters` off because checkpointing is on"
MODEL = """
from transformers import BertModel, BertPreTrainedModel

class Scorer(BertPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.bert = BertModel(config, add_pooling_layer=False)
        self.extra = nn.Linear(4, 4)

    def forward(self, input_ids):
        hidden = self.bert(input_ids).last_hidden_state
        USE
        return {"loss": hidden.sum()}
model = Scorer.from_pretrained(path)
"""
SKIPPED = "hidden = self.extra(hidden) if torch.rand(()) < 0.5 else hidden"
BY_HAND = "trainer.accelerator.ddp_handler.find_unused_parameters = False\ntrainer.train()"


def finding(tmp_path, text):
    (found,) = lint(tmp_path, {"train.py": text}, "--assume", "transformers==5.27.1")
    return found


def labels(found):
    return [related["label"] for related in found["related"]]


@pytest.mark.parametrize(("use", "code"), [("pass", "DDP201"), ("self.extra(hidden)", "DDP202")])
def test_the_wrap_gives_the_reason(tmp_path, use, code):
    found = finding(tmp_path, script(MODEL.replace("USE", use), ON))
    assert found["code"] == code
    assert REASON in labels(found)


@pytest.mark.parametrize(("options", "start"), [((ON,), "trainer = "), ((ON, OFF), "args = ")])
def test_a_skipped_layer_is_reported_where_the_choice_was_made(tmp_path, options, start):
    text = script(MODEL.replace("USE", SKIPPED), *options)
    found = finding(tmp_path, text)
    assert found["code"] == "DDP204"
    assert text.splitlines()[found["line"] - 1].startswith(start)


def test_the_users_own_choice_is_not_put_down_to_trainer(tmp_path):
    text = script(MODEL.replace("USE", "pass")).replace("trainer.train()", BY_HAND)
    assert "DDP waits for every trainable parameter" in labels(finding(tmp_path, text))


@pytest.mark.parametrize("wraps", ["not options.plain", "options.lora"])
def test_the_reason_is_that_of_the_path_that_fails(tmp_path, wraps):
    model = f"""
import argparse, peft, transformers
parser = argparse.ArgumentParser()
parser.add_argument("--plain", action="store_true")
parser.add_argument("--lora", action="store_true")
options = parser.parse_args()
model = transformers.AutoModelForCausalLM.from_pretrained(path)
if {wraps}:
    model = peft.get_peft_model(model, peft.LoraConfig())
model.enable_input_require_grads()
model.gradient_checkpointing_enable()
"""
    (found,) = lint(tmp_path, {"train.py": script(model)}, "--assume", "transformers==4.34.0")
    assert found["code"] == "DDP101"
    assert "Trainer turns it on for `PeftModel`, which is not a `PreTrainedModel`" in labels(found)
