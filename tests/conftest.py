import json
import shlex
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

from metaselect.cli import cli
from metaselect.cli.first_run import compile_on_two_cores
from metaselect.registry.lookup import installed


def pytest_configure(config):
    """Otherwise every test process would compile the same kernels."""
    if not hasattr(config, "workerinput"):
        compile_on_two_cores()


def pytest_runtest_setup(item):
    if item.get_closest_marker("resampling") and not find_spec("imblearn"):
        pytest.skip("It needs the 'resampling' extra.")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test works in a folder of its own, with no tracking server and no component left by another."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    yield
    for entries in installed()._entries.values():
        entries[:] = [entry for entry in entries if entry.owner.version]


@pytest.fixture
def command():
    def invoke(line, status=0):
        result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False, env={"COLUMNS": "80"})
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line and status != 2 else result

    return invoke
