import pytest

from tests.front_end import Project


@pytest.fixture
def project(tmp_path, monkeypatch, capsysbinary):
    """The command line over a stand-in for the analysis."""
    return Project(tmp_path, monkeypatch, capsysbinary)
