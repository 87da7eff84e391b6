import pytest

from ddplint.places import Span
from ddplint.sources.arguments import Setting, Word
from ddplint.sources.configs.data import MAX_ENTRIES, UNKNOWN
from ddplint.sources.configs.files import load_data
from ddplint.sources.configs.hydra import compose
from ddplint.sources.configs.omegaconf import apply_dotlist, merge
from ddplint.sources.side_files import MAX_BYTES, recording


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, name="a.yaml"):
        (tmp_path / name).write_bytes(text.encode())
        return load_data(tmp_path / name)

    return write_and_load


def words(folder, line):
    return [Word(text, Span(folder / "run.sh", n, 1, n, 2)) for n, text in enumerate(line.split(), 1)]


def size(data):
    return 1 + sum(map(size, (*data.items, *data.entries.values())))


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.yaml", "\ufeffé: [1e-4, x]\r\nb:\r\n  c: true\r\n", (3, 3, 10)),
        ("a.json", '{"é": [1e-4, "\\u0078"],\n"b": {\n\t"c":true}}', (3, 2, 10)),
        ("a.toml", '"é" = [1e-4, "x"]\n[b]\nc = true', (3, 1, 9)),
    ],
)
def test_formats(load, name, text, place):
    data = load(text, name)
    span = data.get("b", "c").span
    assert data.plain() == {"é": [1e-4, "x"], "b": {"c": True}}
    assert (span.line, span.column, span.end_column) == place


def test_yaml_scalars(load):
    data = load("['1e-4', no, ~, 0x10, 2020-01-01, !ref a, !!python/object:os.system {}, !!int x, !!str 1]")
    assert data.plain() == ["1e-4", False, None, 16, "2020-01-01", UNKNOWN, UNKNOWN, UNKNOWN, "1"]


def test_anchors_and_merge_keys(load):
    data = load("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}\nd: &d [*d]")
    assert data.get("c").plain() == {"x": 1, "y": 3, "z": 2}
    assert data.get("c", "z").span.line == 2
    assert data.get("d").plain() == [UNKNOWN]


def test_aliases_that_multiply(load):
    aliases = "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(100))
    data = load(f"a0: &a0 [1]\n{aliases}z: 1")
    assert data.get("z").value == 1
    assert size(data) < MAX_ENTRIES * 1.01


@pytest.mark.parametrize("name", ["a.yaml", "a.json", "a.toml"])
@pytest.mark.parametrize(
    "text", ["{a: [", "\x01", "[" * 100_000, " " * MAX_BYTES + "1"], ids=lambda text: len(text)
)
def test_unreadable(load, name, text):
    assert load(text, name) is None


def test_missing_files_are_recorded(tmp_path):
    with recording() as looked_at:
        assert load_data(tmp_path / "absent.yaml") is None
    assert looked_at == {tmp_path / "absent.yaml"}


def test_merge_and_dotlist(load, tmp_path):
    data = merge(load("a: {b: 1, c: [1, 2]}\nd: 1"), load("a: {c: [3, 4]}\nd: ???"))
    data = apply_dotlist(data, words(tmp_path, "a.c.1=5 e.f=true"))
    assert data.plain() == {"a": {"b": 1, "c": [3, 5]}, "d": 1, "e": {"f": True}}
    assert data.get("e", "f").span == Span(tmp_path / "run.sh", 2, 1, 2, 2)
    assert apply_dotlist(data, [Setting(None, data.span, "d")]).get("d").value is UNKNOWN
    assert apply_dotlist(data, [Word(None, data.span)]).get("d").value is UNKNOWN


CONFIGS = {
    "main.yaml": "defaults:\n- _self_\n- model: small\n- optional local: x\n- experiment: null\nseed: 1",
    "last.yaml": "defaults:\n- model: small\n- model@teacher: big\nmodel: {size: 0}",
    "model/base.yaml": "checkpoint: false",
    "model/small.yaml": "defaults: [base]\nsize: 1",
    "model/big.yaml": "defaults:\n- base\n- head: wide\nsize: 2",
    "model/head/wide.yaml": "n: 9",
    "extra/a.yaml": "on_gpu: true",
    "experiment/big.yaml": (
        "# @package _global_\ndefaults:\n- override /model: big\nmodel: {checkpoint: true}"
    ),
}
SMALL = {"checkpoint": False, "size": 1}
BIG = {"checkpoint": False, "head": {"n": 9}, "size": 2}
COMPOSED = [
    ("main", "", {"seed": 1, "model": SMALL}),
    ("main", "model=big ~seed", {"model": BIG}),
    ("main", "experiment=big", {"seed": 1, "model": BIG | {"checkpoint": True}}),
    ("main", "experiment=big model=small", {"seed": 1, "model": SMALL | {"checkpoint": True}}),
    ("main", "+extra=a ~model seed=no", {"seed": "no", "extra": {"on_gpu": True}}),
    (
        "main",
        "model.checkpoint=True ++a.b=[1,2]",
        {"seed": 1, "model": SMALL | {"checkpoint": True}, "a": {"b": [1, 2]}},
    ),
    ("last", "", {"model": SMALL | {"size": 0}, "teacher": BIG}),
    ("last", "model@teacher=small", {"model": SMALL | {"size": 0}, "teacher": SMALL}),
]


@pytest.fixture
def configs(tmp_path):
    for name, text in CONFIGS.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(("name", "line", "expected"), COMPOSED)
def test_compose(configs, name, line, expected):
    assert compose(configs, name, words(configs, line)).plain() == expected


def test_compose_flags_and_spans(configs):
    data = compose(configs, "main", words(configs, "-m --config-name last model.size=1,2"))
    assert data.get("model", "size").value is UNKNOWN
    assert data.get("model", "size").span.line == 4
    assert data.get("teacher", "checkpoint").span.path == configs / "model/base.yaml"


def test_config_path_is_relative_to_the_script(configs):
    data = compose(configs / "absent", "base", words(configs, "--config-path=model"), configs / "train.py")
    assert data.plain() == {"checkpoint": False}


def test_compose_with_unknowns(configs):
    span = Span(configs / "run.sh", 1, 1, 1, 2)
    assert compose(configs, "main", [Setting(None, span, "model")]).plain() == {"seed": 1, "model": UNKNOWN}
    assert compose(configs, "main", [Setting(None, span, "experiment")]) is None
    assert compose(configs, "absent", []) is None
    (configs / "loop.yaml").write_text("defaults: [loop, loop]")
    assert compose(configs, "loop", []) is None
