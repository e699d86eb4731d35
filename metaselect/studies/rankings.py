"""The transformation study over the many data sets of a spec."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from metaselect.execution import Executor
from metaselect.studies.design import Design
from metaselect.studies.problems import Source
from metaselect.studies.result import Entry, Failure, Result, nothing_computed
from metaselect.studies.transformation import Ranking, Unrankable, rank


class Rankings(Result):
    """`rankings` holds the ranking of each data set, by name."""

    page = "rankings"

    def __init__(self, sources: Sequence[Source], design: Design, executor: Executor) -> None:
        self.rankings: dict[str, Ranking] = {}
        failures = []
        for dataset, _ in sorted(sources, key=lambda source: source.dataset.name):
            try:
                ranking = self.rankings[dataset.name] = rank(dataset, design, executor)
            except Unrankable as error:
                failures.append(Failure(dataset.name, "transformations", str(error)))
            else:
                failures += [each._replace(problem=f"{dataset.name} / {each.problem}") for each in ranking.failures]
        if not self.rankings:
            raise nothing_computed(failures)
        self.failures = failures
        self.notes = [f"{name}: {note}" for name, ranking in self.rankings.items() for note in ranking.notes]

    def tables(self) -> dict[str, pd.DataFrame]:
        parts = {name: ranking.tables() for name, ranking in self.rankings.items()}
        return {
            table: pd.concat({name: part[table] for name, part in parts.items()}, names=["dataset"])
            .droplevel(1)
            .reset_index()
            for table in ("ranking", "correlations")
        }

    def summary(self) -> dict[str, Any]:
        return {"best": {name: ranking.best for name, ranking in self.rankings.items()}}

    def entries(self) -> list[Entry]:
        return [
            Entry(entry.name, {"dataset": name, **entry.params}, entry.metrics)
            for name, ranking in self.rankings.items()
            for entry in ranking.entries()
        ]
