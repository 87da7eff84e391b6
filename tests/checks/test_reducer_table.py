"""Each way of training, with each kind of checkpoint and each of DDP's options."""

import pytest

from tests.checks.reducer_table import OPTIONS, ROWS, RUNS
from tests.linting import LAUNCH, lint


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("name", ROWS)
def test_the_prediction_is_the_outcome(name, run, option, tmp_path):
    row = ROWS[name]
    findings = lint(tmp_path, {"train.py": row.program(run, option), **LAUNCH})
    predicted = {(finding["predicts"], finding["severity"]) for finding in findings if finding["predicts"]}
    outcome = row.outcome(run, option)
    assert predicted == (set() if outcome == "ok" else {(outcome, "error")})
