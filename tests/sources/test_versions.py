import pytest

from ddplint.places import Span
from ddplint.sources.python.source import ShellText
from ddplint.sources.side_files import recording
from ddplint.sources.versions.lookup import Versions


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)

    def versions(files, assume=None, shell=(), start=""):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        texts = [
            ShellText(text, Span(tmp_path / "a.ipynb", 1, 2, 1, 2, cell))
            for cell, text in enumerate(shell, 1)
        ]
        return Versions(tmp_path, assume or {}, texts, tmp_path / start)

    return versions


def environment(folder, version):
    return {
        f"{folder}/pyvenv.cfg": "",
        f"{folder}/lib/python3.11/site-packages/torch-{version}.dist-info/RECORD": "",
    }


@pytest.mark.parametrize(
    ("name", "text", "versions", "line"),
    [
        ("requirements.txt", "torchvision==0.1\nTorch[opt]==2.1.0+cu118  # why", "2.1.0", 2),
        ("requirements.txt", "\ufefftorch>=2,<2.4,!=2.1\r\n", ">=2,<2.4", 1),
        ("requirements.txt", "# pins\rnumpy\rtorch==2.1.0\r", "2.1.0", 3),
        ("requirements.txt", "numpy\r\ntorch==2.1.0\r\n".encode("utf-16"), "2.1.0", 2),
        ("requirements.txt", "a==1 \\\n --hash=x\ntorch==2.1.0 \\\n  --hash=sha256:00\n", "2.1.0", 3),
        ("requirements.txt", "# a \\\ntorch==2.1.0 --index-url https://example.org", "2.1.0", 2),
        ("requirements.txt", "torch==1.13; os_name=='nt'\ntorch==2.1; os_name!='nt'", ">=1.13,<=2.1", 1),
        ("requirements.txt", "git+https://example.org/pytorch/pytorch.git@v2.1.0", "2.1.0", 1),
        ("requirements.txt", "-e git+https://example.org/a/b@v2.1.0#egg=torch", "2.1.0", 1),
        (
            "requirements.txt",
            "torch @ https://example.org/torch-2.1.0%2Bcu118-cp310-none-any.whl",
            "2.1.0",
            1,
        ),
        ("requirements-dev.txt", "torch~=2.1.0", ">=2.1.0,<2.2", 1),
        ("requirements/base.txt", "torch==2.*", ">=2,<3", 1),
        ("uv.lock", 'version = 1\n\n[[package]]\nname = "torch"\nversion = "2.1.0"\n', "2.1.0", 5),
        ("pylock.toml", "[[packages]]\nname = 'torch'\nversion = '2.1.0'\n", "2.1.0", 3),
        ("Pipfile.lock", '{"default": {"torch": {\n"version": "==2.1.0"}}}', "2.1.0", 2),
        ("pyproject.toml", '[project]\ndependencies = [\n"a",\n"torch>=2"]', ">=2", 4),
        ("pyproject.toml", '[dependency-groups]\ngpu = ["torch<2", {include-group = "a"}]', "<2", 2),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "^2.1"', ">=2.1,<3", 2),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "^0.4.1"', ">=0.4.1,<0.5", 2),
        ("pyproject.toml", '[tool.poetry.group.a.dependencies]\ntorch = {version = "~2.1"}', ">=2.1,<2.2", 2),
        ("setup.py", 'raise SystemExit\nNEEDS = ["torch>=1.6"]\nsetup(install_requires=NEEDS)', ">=1.6", 2),
        ("setup.cfg", "[options]\ninstall_requires =\n  a\n  torch<=2.1", "<=2.1", 4),
        ("environment.yml", "dependencies:\n- pytorch::pytorch=2.1", ">=2.1,<2.2", 2),
        ("environment.yml", "dependencies:\n- pytorch=2.1.0=py3.10_cuda11.8", "2.1.0", 2),
        ("environment.yml", "dependencies:\n- pytorch >=1.12,<2", ">=1.12,<2", 2),
        ("env.yaml", "dependencies:\n- pytorch=1.0\n- pip:\n  - torch==2.1.0", "2.1.0", 4),
    ],
)
def test_files(project, name, text, versions, line):
    assert project({name: text}).of("torch").reason == f"torch {versions}, pinned in {name}:{line}"


@pytest.mark.parametrize(
    "name",
    ["requirements.txt", "uv.lock", "Pipfile.lock", "pyproject.toml", "setup.py", "setup.cfg", "env.yml"],
)
@pytest.mark.parametrize(
    "text", [b"", b"torch", b"torch==x.y", b"\xff\x00[{", b"[" * 5000, b"-r requirements.txt"]
)
def test_nothing_understood_is_unknown(project, name, text):
    pin = project({name: text}).of("torch")
    assert (pin.reason, pin.span, pin.at_least((2,))) == ("unknown", None, None)


@pytest.mark.parametrize(
    ("specifier", "answer"),
    [
        ("==4.35", True),
        ("==4.35.0.dev0", True),
        (">=4.35", True),
        ("==4.34.1", False),
        ("<4.35", False),
        ("==4.34.*", False),
        ("<=4.35", None),
        (">4.34", None),
    ],
)
def test_at_least(project, specifier, answer):
    assert project({"requirements.txt": f"peft{specifier}"}).of("peft").at_least((4, 35)) is answer


LOCK = '[[package]]\nname = "torch"\nversion = "2.2.0"\n'


@pytest.mark.parametrize(
    ("files", "versions"),
    [
        ({"poetry.lock": LOCK, "requirements.txt": "torch==1.0"}, "2.2.0"),
        ({"uv.lock": LOCK, "sub/requirements.txt": "torch==1.0"}, "1.0"),
        ({"uv.lock": LOCK, "sub/requirements.txt": "torch>=1.0"}, "2.2.0"),
        ({"requirements.txt": "torch==1.0", "sub/requirements.txt": "torch"}, "1.0"),
        ({"requirements.txt": "torch==1.0", "other/requirements.txt": "torch==2.0"}, "1.0"),
        ({"requirements.txt": "torch==1.0", "requirements_b.txt": "torch==2.0"}, ">=1.0,<=2.0"),
        ({"requirements.txt": "torch==1.5", "setup.py": "['torch>=1']"}, "1.5"),
        ({"requirements.txt": "-r a/b.in\ntorch>=1", "a/b.in": "-c c.txt", "a/c.txt": "torch<2"}, ">=1,<2"),
        ({"requirements.txt": "torch>=2", **environment(".venv", "2.3.0+cpu")}, "2.3.0"),
        ({"requirements.txt": "torch<2", **environment(".venv", "2.3.0")}, "<2"),
        (
            {"requirements.txt": "torch==1.0", "sub/requirements.txt": "torch @ git+https://a.org/b/c"},
            "of any version",
        ),
    ],
)
def test_precedence(project, files, versions):
    assert project(files, start="sub").of("torch").versions == versions


def test_assumption_wins_and_reads_nothing(project):
    versions = project({"requirements.txt": "lightning==1.0"}, assume={"pytorch_lightning": "2.1"})
    with recording() as looked_at:
        assert versions.of("lightning").reason == "lightning 2.1, assumed"
    assert looked_at == set()


def test_files_read(project, tmp_path):
    versions = project({"requirements.txt": "-r b.txt", "b.txt": "pytorch-lightning==1.9"})
    with recording() as looked_at:
        assert versions.of("lightning").span.path == tmp_path / "b.txt"
    assert looked_at == {tmp_path, tmp_path / "requirements.txt", tmp_path / "b.txt"}


@pytest.mark.parametrize(
    ("shell", "versions"),
    [
        (["pip install -q a torch==2.1 \\\n b"], "2.1"),
        (["pip install torch==2.1", 'python -m pip install "torch<2"'], "<2"),
        (["uv pip install torch==2.1", "pip install torch"], "2.1"),
        (["pip install torch==2.1", "pip install -qU torch"], "of any version"),
        (["pip install git+https://example.org/pytorch/pytorch"], "of any version"),
        (["pip install torch>=2.1"], "1.0"),  # the shell takes `>` as a redirection
        (["pip install -r extra/gpu.txt"], "2.4"),
        (["conda install -y -c pytorch pytorch=2.1.0"], "2.1.0"),
        (["echo pip install torch==2.1", "pip uninstall torch==2.1"], "1.0"),
    ],
)
def test_notebook_installs(project, shell, versions):
    files = {"requirements.txt": "torch==1.0", "extra/gpu.txt": "torch==2.4"}
    assert project(files, shell=shell).of("torch").versions == versions


@pytest.mark.parametrize(
    ("folder", "marker", "versions"),
    [
        ("envs/a", "README", "2.3.0"),
        ("envs/py_env-python3", ".install_state_v2", "of any version"),
        ("envs/a", "pipx_metadata.json", "of any version"),
        ("envs/a", "uv-receipt.toml", "of any version"),
        ("uv/archive-v0/a", "README", "of any version"),
    ],
)
def test_active_environment(project, tmp_path, monkeypatch, folder, marker, versions):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / folder))
    assert (
        project({**environment(folder, "2.3.0"), f"{folder}/{marker}": ""}).of("torch").versions == versions
    )


def test_the_environment_that_runs_ddplint_is_not_the_projects(project):
    assert project({}).of("pytest").reason == "unknown"
