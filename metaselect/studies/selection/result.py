"""The result of a classifier-selection study."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect.studies.collecting import Collected
from metaselect.studies.design import Design
from metaselect.studies.result import Entry, Result
from metaselect.studies.selection.comparison import Comparison, compare
from metaselect.studies.selection.holdout import HELD_OUT
from metaselect.studies.selection.metadata import NUMBER_TABLES, MetaDataset
from metaselect.studies.selection.scores import filled, summarise, winner_counts


class Selection(Result):
    """`scores` has each selector's accuracy, regret and gap closed; `meta_dataset` can serve as a knowledge base."""

    page = "selection"
    notes: list[str]

    def __init__(
        self,
        repeats: dict[int, MetaDataset],
        selections: dict[tuple[int, str], pd.DataFrame],
        importance: pd.DataFrame,
        collected: Collected,
        design: Design,
    ) -> None:
        self._repeats, self._remarks, self._design = repeats, collected.remark_table(), design
        self.problems = repeats[design.seed].problems
        self.failures, self.notes = list(dict.fromkeys(collected.failures)), []
        self.selections = pd.DataFrame(columns=["seed", "protocol", "selector", "problem"])
        """What each selector chose for each problem."""
        if selections:
            self.selections = pd.concat(selections, names=["seed", "protocol"]).droplevel(2).reset_index()
        self.importance = importance.groupby(["protocol", "selector", "measure"], as_index=False).mean()
        """How much a selector's regret rises when a measure is replaced by noise."""

    @cached_property
    def meta_dataset(self) -> MetaDataset:
        """The complexity and errors of every problem, averaged over the seeds."""
        first = self._repeats[self._design.seed]
        means = {
            name: self._stacked[name].groupby("problem", sort=False).mean()
            for name in NUMBER_TABLES
            if name in self._stacked
        }
        return MetaDataset(first.problems, **means, recipe=first.recipe)

    @cached_property
    def _stacked(self) -> dict[str, pd.DataFrame]:
        by_seed = [meta.tables(seed) for seed, meta in self._repeats.items()]
        return {name: pd.concat([tables[name] for tables in by_seed]) for name in NUMBER_TABLES if name in by_seed[0]}

    @property
    def complexity(self) -> pd.DataFrame:
        """A row for each problem and a column for each measure."""
        return self.meta_dataset.complexity

    @property
    def errors(self) -> pd.DataFrame:
        """A row for each problem and a column for each classifier."""
        return self.meta_dataset.errors

    @cached_property
    def sources(self) -> pd.DataFrame:
        """The paper's table 2."""
        by_source = self.problems.reindex(columns=["source", "source_classes"]).groupby("source")["source_classes"]
        return by_source.agg(classes="first", problems="size").reset_index()

    @cached_property
    def winners(self) -> pd.DataFrame:
        """The paper's table 3, averaged over the seeds."""
        counts = pd.concat([winner_counts(meta.canonical().errors) for meta in self._repeats.values()])
        mean = counts if len(self._repeats) == 1 else counts.groupby("classifier").mean()
        return mean.sort_values("wins", ascending=False, kind="stable").reset_index()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The paper's table 4, under each protocol, with baselines and intervals."""
        if self.selections.empty:
            return pd.DataFrame(columns=["protocol", "selector"])
        family, itself = self.problems["family"], self.problems.index.to_series()
        clusters = {name: family if name == HELD_OUT else itself for name in self.selections["protocol"].unique()}
        return summarise(self.selections, clusters, self._design.seed)

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """Rank tests among the classifiers, and among the selectors under each protocol."""
        tables = {"classifiers": filled(self.meta_dataset.canonical().errors)}
        for protocol, chosen in self.selections.groupby("protocol", sort=False):
            tables[f"selectors_{protocol}"] = chosen.pivot_table("regret", "problem", "selector").dropna()
        family = self.problems["family"]
        return {name: compare(table, family[table.index]) for name, table in tables.items() if min(table.shape) > 1}

    @property
    def plane(self) -> list[str]:
        """The two measures in which to draw domains of competence: those asked for, or those that matter most."""
        ranked = self.importance.groupby("measure")["regret_rise"].mean().sort_values(ascending=False, kind="stable")
        return list(self._design.plane or dict.fromkeys([*ranked.index, *self.complexity.columns]))[:2]

    def tables(self) -> dict[str, pd.DataFrame]:
        stacked = {name: table.reset_index(allow_duplicates=True) for name, table in self._stacked.items()}
        tables = {"problems": self.problems.reset_index(), **stacked, "remarks": self._remarks}
        tables |= {name: getattr(self, name) for name in ("sources", "winners", "scores", "selections", "importance")}
        if self.comparisons:
            ranks = {
                name: test.mean_ranks.rename_axis("method").to_frame("mean_rank").assign(friedman_p=test.friedman_p)
                for name, test in self.comparisons.items()
            }
            pairs = {name: test.pairs.set_index("first") for name, test in self.comparisons.items()}
            tables["friedman"] = pd.concat(ranks, names=["among"]).reset_index()
            tables["wilcoxon_holm"] = pd.concat(pairs, names=["among"]).reset_index()
        return tables

    def summary(self) -> dict[str, Any]:
        recipe = self.meta_dataset.recipe
        return {"problems": len(self.problems), "winners": self.winners, "scores": self.scores, "recipe": recipe}

    def metrics(self) -> dict[str, float]:
        figures: dict[str, float] = {"problems": len(self.problems)}
        for row in self.winners.itertuples():
            figures |= {f"cv_error/{row.classifier}": row.mean_error, f"wins/{row.classifier}": row.wins}
        means = self.complexity.replace([np.inf, -np.inf], np.nan).mean()
        figures |= {f"mean_complexity/{name}": value for name, value in means.items()}
        return figures | {
            f"selection_accuracy/{row.protocol}/{row.selector.strip('()')}": row.accuracy
            for row in self.scores.itertuples()
        }

    def entries(self) -> list[Entry]:
        learners = {learner.label: learner.params for learner in self._design.meta_learners}
        return [
            Entry(
                selector,
                {"selector": selector, **learners.get(selector, {})},
                {
                    f"{row['protocol']}/{name}": value
                    for row in rows.to_dict("records")
                    for name, value in row.items()
                    if name not in ("protocol", "selector")
                },
            )
            for selector, rows in self.scores.groupby("selector")
        ]
