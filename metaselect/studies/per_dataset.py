"""Running a study of one table over the many data sets of an experiment."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.errors import InputError, WorkersLost
from metaselect.evaluation.problems import Failure, nothing_computed
from metaselect.execution.executor import Executor
from metaselect.studies.result import Entry, Result


def for_each_dataset[R: Result](
    study: Callable[[Dataset, Any, Executor], R],
    datasets: Sequence[Dataset],
    settings: Any,
    executor: Executor,
    item: str,
) -> tuple[dict[str, R], list[Failure]]:
    """The results by name, and the failures. A data set that the study refuses fails under the name `item`."""
    results, failures = {}, []
    for dataset in sorted(datasets, key=lambda dataset: dataset.name):
        try:
            result = results[dataset.name] = study(dataset, settings, executor)
        except WorkersLost:
            raise
        except InputError as error:
            failures.append(Failure(dataset.name, item, str(error)))
        else:
            for each in result.failures:
                is_named = each.problem == dataset.name
                failures.append(each if is_named else each._replace(problem=f"{dataset.name} / {each.problem}"))
    if not results:
        raise nothing_computed(failures)
    return results, failures


class PerDataset[R: Result](Result):
    """`results` holds the result of each data set, by name. Their tables are stacked, with a column for the name."""

    page = "per_dataset"

    def __init__(self, results: Mapping[str, R], failures: Sequence[Failure]) -> None:
        self.results, self.failures = results, failures
        self.notes = [f"{name}: {note}" for name, result in results.items() for note in result.notes]

    def tables(self) -> dict[str, pd.DataFrame]:
        parts: dict[str, dict[str, pd.DataFrame]] = {}
        for dataset, result in self.results.items():
            for name, table in result.tables().items():
                parts.setdefault(name, {})[dataset] = table
        return {name: pd.concat(part, names=["dataset"]).droplevel(1).reset_index() for name, part in parts.items()}

    def summary(self) -> dict[str, Any]:
        return {"best": {name: result.summary().get("best") for name, result in self.results.items()}}

    def entries(self) -> list[Entry]:
        return [
            Entry(entry.name, {"dataset": name, **entry.params}, entry.metrics)
            for name, result in self.results.items()
            for entry in result.entries()
        ]
