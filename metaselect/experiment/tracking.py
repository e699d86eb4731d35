"""Logging result folders to MLflow. No other module imports it."""

import json
import logging
import os
import re
import tempfile
import time
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from metaselect import __version__
from metaselect.data import stored
from metaselect.errors import InputError, describe, writing
from metaselect.experiment import store

DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow's own defaults wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}
RESULT_TAG = "metaselect.result"
MODEL_FOLDER = "model"
MOST_COMPARED = 20


class Tracker:
    """A tracking store that has answered: `MLFLOW_TRACKING_URI`, or else a database in the output folder."""

    def __init__(self, output: Path) -> None:
        for name, value in DEFAULTS.items():
            os.environ.setdefault(name, value)
        import mlflow

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        self._output, self._mlflow = output.resolve(), mlflow
        self.is_local, database = not os.environ.get("MLFLOW_TRACKING_URI"), self._output / "mlflow.db"
        self.uri = store.local_uri(database) if self.is_local else os.environ["MLFLOW_TRACKING_URI"]
        remedy = "Name another --output" if self.is_local else "Start it, or correct or unset MLFLOW_TRACKING_URI"
        self._attempt(lambda: self._connect(database), f"{remedy}, or run with --no-track.")

    def _connect(self, database: Path) -> None:
        if self.is_local and not database.exists():
            self._create_database(database)
        self._client = self._mlflow.MlflowClient(self.uri)
        self._client.search_experiments(max_results=1)
        if self.is_local:
            store.follow_move(database, self._output / "artifacts")

    def _create_database(self, database: Path) -> None:
        """It is built under a private name, since processes that create one together can ruin it."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with writing(self._output):
            self._output.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._output, ignore_cleanup_errors=True) as scratch:
                draft = Path(scratch) / database.name
                SqlAlchemyStore(store.local_uri(draft), (self._output / "artifacts").as_uri()).engine.dispose()
                store.publish(draft, database)

    def _attempt[T](self, action: Callable[[], T], remedy: str) -> T:
        """Turn whatever the store behind MLflow raises into one message."""
        try:
            return action()
        except InputError:
            raise
        except Exception as error:
            explanation = self._explanation(describe(error), remedy)
        # Raised out here, so that it has no chained exception, whose text could hold a password.
        raise InputError(f"Cannot use the MLflow store at {store.public_part(self.uri)}: {explanation}")

    def _explanation(self, cause: str, remedy: str) -> str:
        if re.search(r"disk is full|No space left|disk I/O error", cause):
            return f"the disk is full or failing. Make room first. {remedy}"
        if "database schema" in cause:
            upgrade = f"mlflow db upgrade '{self.uri if self.is_local else store.public_part(self.uri)}'"
            return f"another MLflow wrote it. If that was newer, upgrade MLflow; else back it up and run: {upgrade}"
        if re.search(r"Connection|timed? ?out", cause):
            return f"it does not answer. {remedy}"
        return f"{store.without_secrets(cause.partition('[SQL')[0], self.uri)[:400].rstrip('. ')}. {remedy}"

    def _experiment(self, name: str) -> str:
        """The experiment's id. A deleted one keeps its name, so the next free name is used."""
        for candidate in (name, *(f"{name} ({number})" for number in range(2, 1000))):
            found = self._client.get_experiment_by_name(candidate)
            if found is None:
                is_server = self.uri.startswith(("http", "databricks"))
                try:
                    return self._client.create_experiment(
                        candidate, None if is_server else (self._output / "artifacts").as_uri()
                    )
                except self._mlflow.MlflowException:  # Another run may have been quicker.
                    if (found := self._client.get_experiment_by_name(candidate)) is None:
                        raise
            if found.lifecycle_stage == "active":
                return found.experiment_id
        raise InputError(f"Every MLflow experiment named {name!r} is deleted. Choose another name.")

    @contextmanager
    def running(self, name: str, folder: Path) -> Iterator[str]:
        """Open the main run of a result. Whatever of that result is not finished at the end is marked so."""
        status, remedy = "FAILED", "Check the store, or run with --no-track."
        experiment = self._attempt(lambda: self._experiment(name), remedy)
        try:
            start = partial(self._client.create_run, experiment, run_name=folder.name, tags=_tags(folder))
            yield self._attempt(start, remedy).info.run_id
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        finally:
            # A request that was sent again after a slow reply may have made a run twice.
            with suppress(Exception):
                for run in self._runs_of(experiment, folder, "and attributes.status = 'RUNNING'"):
                    self._client.set_terminated(run.info.run_id, status)

    def _runs_of(self, experiment: str, folder: Path, condition: str = "") -> list[Any]:
        query = f"tags.`{RESULT_TAG}` = '{_tags(folder)[RESULT_TAG]}' {condition}"
        return self._client.search_runs([experiment], query.strip())

    def log_later(self, folder: Path) -> str:
        """Log a stored result, in place of any unfinished attempt. One that is logged already is left alone."""
        name = stored.read_manifest(folder).get("name", folder.name)

        def finished_run() -> str | None:
            runs = self._runs_of(self._experiment(name), folder)
            for run in runs:
                if run.info.status == "FINISHED" and "mlflow.parentRunId" not in run.data.tags:
                    return run.info.run_id
            for run in runs:
                self._client.delete_run(run.info.run_id)
            return None

        if (run_id := self._attempt(finished_run, "Try again when it is back.")) is None:
            with self.running(name, folder) as run_id:
                self.log(folder, run_id)
        return run_id

    def log(self, folder: Path, run_id: Any) -> None:
        """The main run gets the folder as artifacts and has a child run for each entry."""
        remedy = f"The results are safe. Log them later with: metaselect log {folder}"
        self._attempt(partial(self._log, folder, stored.read_manifest(folder), run_id), remedy)

    def _log(self, folder: Path, manifest: Mapping[str, Any], run_id: str) -> None:
        client = self._client
        experiment = client.get_run(run_id).info.experiment_id
        tags = {f"version.{name}": value for name, value in manifest.get("versions", {}).items()}
        tags |= {f"digest.{name}": value for name, value in list(manifest.get("digests", {}).items())[:50]}
        metrics = {"failures": len(manifest.get("failures", []))} | manifest.get("metrics", {})
        params = {"study": manifest["study"], **_winners(manifest.get("best")), **manifest.get("params", {})}
        self._log_batch(run_id, params, metrics, tags)
        client.log_artifacts(run_id, str(folder))
        for entry in manifest.get("entries", []):
            links = {"mlflow.parentRunId": run_id, **_tags(folder)}
            child = client.create_run(experiment, run_name=entry["name"][:250], tags=links).info.run_id
            self._log_batch(child, entry["params"], entry["metrics"], {})
            client.set_terminated(child)
        client.set_terminated(run_id)

    def _log_batch(
        self, run_id: str, params: Mapping[str, Any], metrics: Mapping[str, Any], tags: Mapping[str, str]
    ) -> None:
        entities, now = self._mlflow.entities, int(time.time() * 1000)
        # MLflow would store infinity as 1.8e308. The CSV files have the true value.
        numbers = {key: value if isinstance(value, int | float) else float("nan") for key, value in metrics.items()}
        self._client.log_batch(
            run_id,
            [entities.Metric(key, _legible(value), now, 0) for key, value in _legal(numbers.items())],
            [entities.Param(key, str(value)[:6000]) for key, value in _legal(params.items())],
            [entities.RunTag(key, value) for key, value in _legal(tags.items())],
        )

    def log_model(self, path: Path, run_id: str) -> str:
        """Add a saved model to a run in a form that `mlflow.pyfunc` loads, and give its address."""

        def log() -> None:
            with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(path) as archive:
                needs = {"metaselect": __version__, **json.loads(archive.read(stored.MANIFEST))["needs"]}
                self._mlflow.pyfunc.save_model(
                    Path(scratch) / MODEL_FOLDER,
                    loader_module="metaselect.estimators.serving",
                    data_path=str(path),
                    pip_requirements=[f"{name}=={version}" for name, version in needs.items()],
                )
                self._client.log_artifacts(run_id, scratch)

        self._attempt(log, f"The model is safe in {path}.")
        return f"runs:/{run_id}/{MODEL_FOLDER}"

    def link(self, address: str) -> str:
        """The page that compares the entries of the latest result, or that result's own if it has under two."""

        def latest_runs() -> list[Any]:
            experiments = [
                each.experiment_id for each in self._client.search_experiments(order_by=["creation_time DESC"])
            ]
            runs = self._client.search_runs(experiments, max_results=1)
            if not runs or (parent := runs[0].data.tags.get("mlflow.parentRunId")) is None:
                return runs
            children = self._client.search_runs([runs[0].info.experiment_id], f"tags.`mlflow.parentRunId` = '{parent}'")
            children = [run for run in children if "problem" not in run.data.params]
            return children[::-1][:MOST_COMPARED] if len(children) > 1 else [self._client.get_run(parent)]

        runs, home = self._attempt(latest_runs, "Check the store."), f"{store.public_part(address).rstrip('/')}/#"
        if not runs:
            return f"{home}/experiments"
        experiment = runs[0].info.experiment_id
        # Without `workflowType`, the UI hides the runs.
        if len(runs) == 1:
            return f"{home}/experiments/{experiment}/runs/{runs[0].info.run_id}?workflowType=machine_learning"
        ids, experiments = (
            quote(json.dumps(each, separators=(",", ":"))) for each in ([run.info.run_id for run in runs], [experiment])
        )
        return f"{home}/compare-runs?runs={ids}&experiments={experiments}&workflowType=machine_learning"


def _winners(best: Any) -> dict[str, str]:
    """The winner of a result, or of each of its data sets."""
    by_key = {f"best/{name}": each for name, each in best.items()} if isinstance(best, Mapping) else {"best": best}
    return {key: winner for key, winner in list(by_key.items())[:50] if winner}


def _legible(value: float) -> float:
    """MLflow's tables cut a long number off before its exponent, so a tiny one is rounded."""
    return float(f"{value:.2e}" if abs(value) < 1e-6 else value)


def _tags(folder: Path) -> dict[str, str]:
    return {RESULT_TAG: quote(folder.name, safe="")}


def _legal(items: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Keys that MLflow accepts, since one illegal key loses a whole batch."""
    legal: dict[str, Any] = {}
    for key, value in items:
        parts = re.sub(r"[^\w\-./ ]", "_", unicodedata.normalize("NFC", key))[:240].split("/")
        name = "/".join(re.sub(r"^\.+", "_", part) or "_" for part in parts)
        legal[name if name not in legal else f"{name} {len(legal)}"] = value
    return list(legal.items())
