import json

import pytest

from ddplint.findings import Outcome
from ddplint.request import Analysis
from tests.front_end import RISKY, finding, span

CRASH = b"""\
[rank0]: Traceback (most recent call last):
[rank0]:   File "/cluster/job/z.py", line 1, in <module>
[rank0]:     loss.backward()
[rank0]: RuntimeError: Expected to mark a variable ready only once. This error is caused by one of the
[rank0]: Parameter at index 7 has been marked as ready twice.
"""


@pytest.mark.parametrize("name", ["job.log", "-"])
def test_a_log_alone_reads_no_source(project, name):
    project.write({"job.log": CRASH, "a.py": RISKY, "pyproject.toml": "[tool.ddplint]\nbad = 1"})
    result = project.run("--from-log", name, "--output-format", "json", stdin=CRASH)
    document = json.loads(result.out)
    assert (result.status, project.requests, document["findings"]) == (1, [], [])
    assert (document["log"]["outcome"], document["log"]["parameter_index"]) == ("ready-twice", 7)


@pytest.mark.parametrize("output_format", ["full", "concise", "sarif", "github"])
def test_every_format_tells_a_crash_from_none(project, output_format):
    crashed, sound = (
        project.run("--from-log", "-", "--output-format", output_format, stdin=log)
        for log in (CRASH, b"done")
    )
    assert (crashed.status, sound.status) == (1, 0)
    assert "ready" in crashed.out
    assert sound.out.strip()
    assert sound.out != crashed.out


def test_the_finding_that_explains_the_crash_comes_first(project):
    project.write({"a.py": RISKY, "z.py": RISKY})
    findings = finding(span("a.py"), "DDP003"), finding(span("z.py"), "DDP101", predicts=Outcome.READY_TWICE)
    project.analyse = lambda request, progress: Analysis(findings)
    result = project.run("--from-log", "-", ".", "--output-format", "json", stdin=CRASH)
    assert [found["code"] for found in json.loads(result.out)["findings"]] == ["DDP101", "DDP003"]


@pytest.mark.parametrize(("name", "reason"), [("gone.log", "No such file"), (".", "Is a directory")])
def test_a_log_that_cannot_be_opened_is_named(project, name, reason):
    result = project.run("--from-log", name)
    assert result.status == 2
    assert f"{name}: {reason}" in result.err
