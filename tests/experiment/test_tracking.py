import errno
import shutil
import signal
import sqlite3
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import pytest

import metaselect
from helpers import METASELECT, free_port, is_listening, kill, started, stored_tables, wait_for, write_spec
from metaselect.experiment.tracking import Tracker


def logged_runs(name="spec", output="metaselect-runs"):
    client = Tracker(Path(output))._client
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id])
    [main] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return client, main, {run.info.run_name: run for run in runs if run is not main}


def test_a_run_is_logged_with_a_child_for_each_selector():
    odd = {"name": "knn", "label": "=k/../<b>?"}
    result = metaselect.run(write_spec(name="spec.yaml", classifiers=[odd, "naive_bayes"]), jobs=1)
    client, main, children = logged_runs()
    assert (main.info.status, result.failures) == ("FINISHED", [])
    assert main.data.metrics["cv_error/naive_bayes"] == pytest.approx(result.errors["naive_bayes"].mean())
    assert (main.data.params["meta_folds"], main.data.params["measures"]) == ("10", "F1, N3")
    assert {"version.numpy", "digest.iris"} <= main.data.tags.keys()
    artifacts = {artifact.path for artifact in client.list_artifacts(main.info.run_id)}
    assert {"spec.yaml", "complexity.csv", "errors.csv", "scores.csv", "report.html", "plots"} <= artifacts
    scores = result.scores.set_index(["protocol", "selector"])
    assert children["knn"].data.metrics["10_fold/regret"] == scores.loc[("10_fold", "knn"), "regret"]
    assert "'=k/../<b>?" in (result.run.folder / "errors.csv").read_text()


def test_each_transformation_gets_a_run_and_track_logs_a_command(command):
    keys = {"datasets": ["sample:musk1"], "transformations": ["average", "centroid"]}
    command(f"run {write_spec(study='transformation_selection', **keys)} --jobs 1")
    assert {run.data.metrics["rank"] for run in logged_runs()[2].values()} == {1, 2}
    printed = command("profile sample:iris --track --json")
    assert logged_runs("profile")[1].data.metrics["N3"] == printed["measures"]["N3"]


def test_two_runs_can_start_together_in_one_new_folder():
    arguments = [*METASELECT, "run", write_spec(), "--jobs", 1]
    with started(arguments) as one, started(arguments) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    first, second = map(stored_tables, Path("metaselect-runs/results").iterdir())
    assert first == second


def test_ctrl_c_marks_the_run_as_killed():
    write_spec(datasets=["sample:letter"])
    with started([*METASELECT, "run", "spec.yaml"]) as process:
        wait_for(lambda: any(Path("metaselect-runs").glob("cache/*")))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert logged_runs()[1].info.status == "KILLED"


@contextmanager
def server(port):
    options = ["--host", "127.0.0.1", "--port", port, "--workers", 1, "--backend-store-uri", "sqlite:///server.db"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with started([sys.executable, "-m", "mlflow", "server", *options], **quiet) as process:
        wait_for(lambda: is_listening(port))
        yield process


def test_a_server_that_stops_midway_loses_nothing(monkeypatch, command):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    assert "does not answer" in command(f"run {write_spec()}", status=2).stderr
    assert not Path("metaselect-runs/cache").exists()

    with server(port) as process:
        cut = metaselect.run("spec.yaml", jobs=1, progress=lambda stage, *_: stage == "Measuring" and kill(process))
    assert [failure.problem for failure in cut.failures] == ["MLflow"]
    assert f"metaselect log {cut.run.folder}" in cut.failures[0].reason

    with server(port):
        command(f"log {cut.run.folder}")
        client, main, children = logged_runs()
        assert (main.info.status, len(children)) == ("FINISHED", 7)
        fetched = client.download_artifacts(main.info.run_id, "", str(Path.cwd()))
        whole = metaselect.run("spec.yaml", jobs=1)
    assert whole.failures == [] and whole.run.computed == {}
    assert stored_tables(fetched) == stored_tables(whole.run.folder)


@pytest.mark.parametrize(
    "uri",
    [
        "nosuchscheme://user:hun:ter2@127.0.0.1/db",
        "nosuchscheme://127.0.0.1/db?password=hun/ter2",
        "http://user:hun/ter2@127.0.0.1:{port}",
        "http://127.0.0.1:{port}/?password=hun@ter2",
        "postgresql://user:hun%2Fter2@127.0.0.1:{port}/db",
    ],
)
def test_a_password_is_never_shown(monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.format(port=free_port()))
    monkeypatch.setattr("mlflow.MlflowClient", Mock(side_effect=ValueError(f"Bad address {uri}, or port hun")))
    with pytest.raises(metaselect.InputError, match=r"127\.0\.0\.1") as refusal:
        Tracker(Path())
    printed = "".join(traceback.format_exception(refusal.value.with_traceback(None)))
    assert "hun" not in printed and "ter2" not in printed


def test_an_output_folder_with_a_space_and_no_hard_links_can_be_moved(command, monkeypatch):
    monkeypatch.setattr("os.link", Mock(side_effect=OSError(errno.EPERM, "Operation not permitted")))
    command("profile sample:iris --measures N1 --track --output 'My Runs'")
    shutil.move("My Runs", "moved")
    client, main, _ = logged_runs("profile", "moved")
    assert "report.html" in {artifact.path for artifact in client.list_artifacts(main.info.run_id)}
    command("profile sample:iris --measures F1 --track --output moved")
    assert [path.name for path in Path().iterdir()] == ["moved"]

    with sqlite3.connect(shutil.copy("moved/mlflow.db", "mlflow.db")) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '451aebb31d03'")
    message = command("profile sample:iris --track --output .", status=2).stderr
    assert "mlflow db upgrade" in message and "MLFLOW_TRACKING_URI" not in message


def test_a_failure_while_logging_names_its_cause_and_leaves_no_run_open(monkeypatch):
    full = RuntimeError("(sqlite3.OperationalError) database or disk is full [SQL: INSERT INTO metrics]")
    monkeypatch.setattr("mlflow.MlflowClient.log_batch", Mock(side_effect=full))
    [failure] = metaselect.run(write_spec(study="profile", datasets=["sample:iris"]), jobs=1).failures
    assert "disk is full" in failure.reason and "SQL" not in failure.reason.replace("sqlite", "")
    assert logged_runs()[1].info.status == "FAILED"
