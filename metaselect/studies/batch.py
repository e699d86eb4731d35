"""The profile and transformation studies over the many data sets of a spec."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from metaselect.errors import InputError
from metaselect.execution import Executor
from metaselect.studies.problems import Collected, Design, Source, plan, problem_table, reading_notes
from metaselect.studies.result import Entry, Failure, Result
from metaselect.studies.transformation import Ranking, Unrankable, rank

MOST_ENTRIES = 200


class Profiles(Result):
    """`complexity` has a row for each problem and a column for each measure, averaged over the seeds."""

    page = "profiles"

    def __init__(self, sources: Sequence[Source], design: Design, executor: Executor) -> None:
        items, failures = plan(sources, design)
        if not items:
            raise InputError(" ".join(f"{failure.problem}: {failure.reason}" for failure in failures))
        collected = Collected(failures)
        repeats = {
            seed: collected.complexity(
                items, design, executor.run("Measuring", [item.measuring(design, seed) for item in items])
            )
            for seed in design.seeds
        }
        self.problems, self._by_seed = problem_table(items), pd.concat(repeats, names=["seed"]).swaplevel()
        self.complexity = self._by_seed.groupby("problem", sort=False).mean()
        self.remarks, self.failures = collected.remark_table(), list(dict.fromkeys(collected.failures))
        self.notes = reading_notes(sources)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "problems": self.problems.reset_index(),
            "complexity": self._by_seed.reset_index(),
            "remarks": self.remarks,
        }

    def summary(self) -> dict[str, Any]:
        return {"problems": len(self.problems), "complexity": self.complexity.to_dict("index")}

    def entries(self) -> list[Entry]:
        """One for each problem, unless they are too many for a run table."""
        if len(self.problems) > MOST_ENTRIES:
            return []
        facts = self.problems.to_dict("index")
        return [Entry(name, facts[name], values) for name, values in self.complexity.to_dict("index").items()]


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
            raise InputError(" ".join(f"{failure.problem}: {failure.reason}" for failure in failures))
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
