"""Logging result folders to MLflow. No other module imports it."""

import logging
import os
import re
import tempfile
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from metaselect.data import stored
from metaselect.errors import InputError, describe, writing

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


class Tracker:
    """A tracking store that has answered: `MLFLOW_TRACKING_URI`, or else a database in the output folder."""

    def __init__(self, output: Path) -> None:
        for name, value in DEFAULTS.items():
            os.environ.setdefault(name, value)
        import mlflow

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        self._output, self._mlflow, self._lost = output.resolve(), mlflow, False
        self.is_local = not os.environ.get("MLFLOW_TRACKING_URI")
        self.uri = _sqlite(self._output / "mlflow.db") if self.is_local else os.environ["MLFLOW_TRACKING_URI"]
        with self._explaining("Start it, correct or unset MLFLOW_TRACKING_URI, or run with --no-track."):
            if self.is_local and not (self._output / "mlflow.db").exists():
                self._create_database()
            self._client = mlflow.MlflowClient(self.uri)
            self._client.search_experiments(max_results=1)

    def _create_database(self) -> None:
        """Built under a private name and then linked, since processes that create one together can ruin it."""
        with writing(self._output):
            self._output.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._output, ignore_cleanup_errors=True) as scratch:
                from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

                draft = Path(scratch) / "mlflow.db"
                SqlAlchemyStore(_sqlite(draft), (self._output / "artifacts").as_uri()).engine.dispose()
                with suppress(FileExistsError):
                    os.link(draft, self._output / "mlflow.db")

    @contextmanager
    def _explaining(self, remedy: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # MLflow passes on the errors of whatever store lies behind it.
            self._lost = True
            cause = describe(error)
            cause = "it does not answer" if re.search(r"Connection|timed? ?out", cause) else cause[:400]
            raise InputError(
                _without_password(f"Cannot use the MLflow store at {self.uri}: {cause}. {remedy}")
            ) from error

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
        """Open the main run of a result, and mark it as killed or failed if the work inside does not finish."""
        with self._explaining("Check the store, or run with --no-track."):
            run = self._client.create_run(
                self._experiment(name), run_name=folder.name, tags={RESULT_TAG: quote(folder.name, safe="")}
            )
        try:
            yield run.info.run_id
        except BaseException as error:
            if not self._lost:
                with suppress(Exception):
                    self._client.set_terminated(
                        run.info.run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
                    )
            raise

    def log_later(self, folder: Path) -> str:
        """Log a stored result, in place of any unfinished attempt. One that is logged already is left alone."""
        name = stored.read_manifest(folder).get("name", folder.name)
        with self._explaining("Try again when it is back."):
            runs = self._client.search_runs(
                [self._experiment(name)], f"tags.`{RESULT_TAG}` = '{quote(folder.name, safe='')}'"
            )
            for run in runs:
                if run.info.status == "FINISHED" and "mlflow.parentRunId" not in run.data.tags:
                    return run.info.run_id
            for run in runs:
                self._client.delete_run(run.info.run_id)
        with self.running(name, folder) as run_id:
            self.log(folder, run_id)
        return run_id

    def log(self, folder: Path, run_id: Any) -> None:
        """The main run gets the folder as artifacts and has a child run for each entry."""
        manifest, client = stored.read_manifest(folder), self._client
        entries = manifest.get("entries", [])
        with self._explaining(f"The results are safe. Log them later with: metaselect log {folder}"):
            experiment = client.get_run(run_id).info.experiment_id
            tags = {f"version.{name}": value for name, value in manifest.get("versions", {}).items()}
            tags |= {f"digest.{name}": value for name, value in list(manifest.get("digests", {}).items())[:50]}
            metrics = {"failures": len(manifest.get("failures", []))} | manifest.get("metrics", {})
            self._log_batch(run_id, {"study": manifest["study"], **manifest.get("params", {})}, metrics, tags)
            client.log_artifacts(run_id, str(folder))
            for entry in entries:
                links = {"mlflow.parentRunId": run_id, RESULT_TAG: quote(folder.name, safe="")}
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
            [entities.Metric(key, float(value), now, 0) for key, value in _legal(numbers.items())],
            [entities.Param(key, str(value)[:6000]) for key, value in _legal(params.items())],
            [entities.RunTag(key, value) for key, value in _legal(tags.items())],
        )

    def link(self, address: str) -> str:
        """The page that lists the latest experiment's runs. Without `workflowType` the UI shows none."""
        with self._explaining("Check the store."):
            found = self._client.search_experiments(order_by=["creation_time DESC"])
            runs = self._client.search_runs([each.experiment_id for each in found], max_results=1)
        experiment = runs[0].info.experiment_id if runs else "0"
        return _without_password(f"{address.rstrip('/')}/#/experiments/{experiment}/runs?workflowType=machine_learning")


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


def _without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _legal(items: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Keys that MLflow accepts, since one illegal key loses a whole batch."""
    legal: dict[str, Any] = {}
    for key, value in items:
        parts = re.sub(r"[^\w\-./ ]", "_", unicodedata.normalize("NFC", key))[:240].split("/")
        name = "/".join(re.sub(r"^\.+", "_", part) or "_" for part in parts)
        legal[name if name not in legal else f"{name} {len(legal)}"] = value
    return list(legal.items())
