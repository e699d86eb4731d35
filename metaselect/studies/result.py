"""What every study's result offers to the doors that show, store and log it."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.evaluation.problems import Failure
lazy from metaselect import report


class Entry(NamedTuple):
    """One row of a tracker's run table."""

    name: str
    params: Mapping[str, Any]
    metrics: Mapping[str, float]


class RunInfo(NamedTuple):
    """Where `run` put a result, and how many items of each kind it computed or found in the cache."""

    folder: Path
    run_id: str | None
    computed: Mapping[str, int]
    reused: Mapping[str, int]


class Result:
    """It prints as text, shows as a page in a notebook, and gives its facts as frames or JSON."""

    page: ClassVar[str]
    """The module of `metaselect.report.pages` that shows it."""
    run: RunInfo | None = None
    notes: Sequence[str] = ()
    """How the data were read, and whatever was left out, filled, sampled or estimated."""
    failures: Sequence[Failure] = ()

    def tables(self) -> dict[str, pd.DataFrame]:
        """The result as plain data frames, by name."""
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        """The headline facts."""
        raise NotImplementedError

    def entries(self) -> list[Entry]:
        """The things to compare side by side."""
        return []

    def metrics(self) -> dict[str, float]:
        """The figures of the result as a whole."""
        return {}

    def without_raw_values(self) -> Result:
        """The form that may be logged to MLflow, which gets no cell of the user's data."""
        return self

    def to_dict(self) -> dict[str, Any]:
        """The summary in strict JSON's types: undefined is None and infinite is 'inf'."""
        failures = [failure._asdict() for failure in self.failures]
        return plain({**self.summary(), "notes": self.notes, "failures": failures})

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained HTML page."""
        report.write_html(self, path)

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write that page into a folder, with its figures as SVG and PDF and its tables as LaTeX."""
        report.write_folder(self, Path(folder))

    def _repr_html_(self) -> str:
        return report.as_html(self, standalone=False)

    def __repr__(self) -> str:
        return report.as_text(self)


def reading_notes(datasets: Sequence[Dataset]) -> list[str]:
    return [f"{dataset.name}: {note}" for dataset in datasets for note in dataset.all_notes()]


def plain(value: Any) -> Any:
    """A value in the types of strict JSON."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else None if pd.isna(value) is True else str(value)
