import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import metaselect
from helpers import METASELECT, free_port, is_listening, kill, started, stored_tables, wait_for, write_spec
from metaselect.experiment.tracking import Tracker


def logged_runs(name="spec"):
    client = Tracker(Path("metaselect-runs"))._client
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
        assert (main.info.status, len(children)) == ("FINISHED", 3)
        fetched = client.download_artifacts(main.info.run_id, "", str(Path.cwd()))
        whole = metaselect.run("spec.yaml", jobs=1)
    assert whole.failures == [] and whole.run.computed == {}
    assert stored_tables(fetched) == stored_tables(whole.run.folder)
