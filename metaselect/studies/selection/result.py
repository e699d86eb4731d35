"""The result of a classifier-selection study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.scores import ACCURACY, IMBALANCE
from metaselect.studies.instance_space import FEWEST_PROBLEMS, InstanceSpace
from metaselect.studies.meta_dataset import NUMBER_TABLES, MetaDataset
from metaselect.studies.result import Entry, Result
from metaselect.studies.selection.comparison import Comparison, compare
from metaselect.studies.selection.holdout import HELD_OUT
from metaselect.studies.selection.scores import (
    paired_differences,
    share_of_luck,
    summarise,
    winner_counts,
    with_failures_last,
)


class Selection(Result):
    """`scores` has each selector's accuracy, regret and gap closed; `meta_dataset` can serve as a knowledge base."""

    page = "selection"

    def __init__(
        self,
        repeats: Mapping[int, MetaDataset],
        selections: Mapping[tuple[int, str], pd.DataFrame],
        importance: pd.DataFrame,
        evaluator: Evaluator,
        settings: Any,
        notes: Sequence[str],
    ) -> None:
        self._repeats, self._settings, self.score = repeats, settings, settings.score
        self._details = {"remarks": evaluator.remarks, **evaluator.details()}
        self.problems = repeats[settings.seed].problems
        self.failures, self.notes = evaluator.failures, notes
        self.selections = pd.DataFrame(columns=["seed", "protocol", "selector", "problem"])
        """What each selector chose for each problem."""
        if selections:
            self.selections = pd.concat(selections, names=["seed", "protocol"]).droplevel(2).reset_index()
        self.importance = importance.groupby(["protocol", "selector", "measure"], as_index=False).mean()
        """How much a selector's regret rises when a measure is replaced by noise."""

    @cached_property
    def meta_dataset(self) -> MetaDataset:
        """The complexity and errors of every problem, averaged over the seeds."""
        first = self._repeats[self._settings.seed]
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

    @property
    def losses(self) -> pd.DataFrame:
        """The same by the study's score, such as 1 minus the AUC. Winners, regret and the tests follow these."""
        return self.meta_dataset.scored

    @property
    def fold_scores(self) -> pd.DataFrame:
        """Each classifier's score on each fold of each problem."""
        return self._details.get("fold_scores", pd.DataFrame())

    @cached_property
    def luck(self) -> float:
        """The share of the gap that is the luck of the folds, or NaN without repeats."""
        if "fold" in self.problems:  # A scenario's scores are the same for every seed.
            return np.nan
        return share_of_luck([meta.for_meta_learning().errors for meta in self._repeats.values()])

    @cached_property
    def imbalanced_problems(self) -> int:
        """How many problems have a class so small that plain error can hide missing it."""
        if "smallest_class" not in self.problems:
            return 0
        rows, classes, smallest = (self.problems[name] for name in ("rows", "classes", "smallest_class"))
        return int(((rows - smallest) / (classes - 1) >= IMBALANCE * smallest).sum())

    @cached_property
    def balanced_winners(self) -> pd.DataFrame | None:
        """`winners` by balanced error, for a study of imbalanced problems that is scored by plain error."""
        if self.score.name != ACCURACY or not self.imbalanced_problems or self.meta_dataset.balanced_errors is None:
            return None
        return _mean_winners([replace(meta, losses=meta.balanced_errors) for meta in self._repeats.values()])

    @cached_property
    def sources(self) -> pd.DataFrame:
        """The paper's table 2."""
        by_source = self.problems.reindex(columns=["source", "source_classes"]).groupby("source")["source_classes"]
        return by_source.agg(classes="first", problems="size").reset_index()

    @cached_property
    def winners(self) -> pd.DataFrame:
        """The paper's table 3, averaged over the seeds."""
        return _mean_winners(list(self._repeats.values()))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The paper's table 4, under each protocol, with baselines and intervals."""
        if self.selections.empty:
            return pd.DataFrame(columns=["protocol", "selector"])
        return summarise(self.selections, self._clusters, self._settings.seed)

    @property
    def _clusters(self) -> dict[str, pd.Series]:
        family, itself = self.problems["family"], self.problems.index.to_series()
        return {name: family if name == HELD_OUT else itself for name in self.selections["protocol"].unique()}

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The difference in regret between each two selectors, with its paired interval and Wilcoxon's test."""
        table = paired_differences(self.selections, self._clusters, self._settings.seed)
        p_values = {
            (name.removeprefix("selectors_"), frozenset((row.first, row.second))): row.p_holm
            for name, test in self.comparisons.items()
            for row in test.pairs.itertuples()
        }
        keys = ((row.protocol, frozenset((row.first, row.second))) for row in table.itertuples())
        return table.assign(p_holm=[p_values.get(key, np.nan) for key in keys])

    @property
    def compares_measures(self) -> bool:
        """Whether its meta-learners see different measures."""
        return any(each.measures for each in self._settings.meta_learners)

    @cached_property
    def instance_space(self) -> InstanceSpace | None:
        """The plane of the problems, with each classifier's footprint. It needs twelve problems."""
        known = self.meta_dataset.for_meta_learning()
        if len(known.problems) < FEWEST_PROBLEMS:
            return None
        return InstanceSpace(known.complexity, known.errors, self._settings.tolerance)

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """Rank tests among the classifiers, and among the selectors under each protocol."""
        tables = {"classifiers": with_failures_last(self.meta_dataset.for_meta_learning().errors)}
        for protocol, chosen in self.selections.groupby("protocol", sort=False):
            tables[f"selectors_{protocol}"] = chosen.pivot_table("regret", "problem", "selector").dropna()
        family = self.problems["family"]
        return {name: compare(table, family[table.index]) for name, table in tables.items() if min(table.shape) > 1}

    @property
    def plane(self) -> list[str]:
        """The two measures in which to draw domains of competence: those asked for, or those that matter most."""
        ranked = self.importance.groupby("measure")["regret_rise"].mean().sort_values(ascending=False, kind="stable")
        names = dict.fromkeys([*self._settings.plane, *ranked.index, *self.complexity.columns])
        return [name for name in names if name in self.complexity][:2]

    def tables(self) -> dict[str, pd.DataFrame]:
        stacked = {name: table.reset_index(allow_duplicates=True) for name, table in self._stacked.items()}
        tables = {"problems": self.problems.reset_index(), **stacked, **self._details}
        tables |= {name: getattr(self, name) for name in ("sources", "winners", "scores", "selections", "importance")}
        if self.balanced_winners is not None:
            tables["balanced_winners"] = self.balanced_winners
        if (space := self.instance_space) is not None:
            tables |= {"instance_space": space.points.reset_index(), "footprints": space.footprints.reset_index()}
            tables["projection"] = space.projection.reset_index(names="measure")
        if len(self.differences):
            tables["differences"] = self.differences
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
        facts = {"problems": len(self.problems), "scoring": self.score.name, "winners": self.winners}
        facts |= {"balanced_winners": self.balanced_winners, "scores": self.scores, "luck": self.luck}
        return facts | {"recipe": self.meta_dataset.recipe}

    def metrics(self) -> dict[str, float]:
        figures: dict[str, float] = {"problems": len(self.problems)}
        figures |= {f"cv_error/{name}": error for name, error in self.errors.mean().dropna().items()}
        figures |= {f"wins/{row.classifier}": row.wins for row in self.winners.itertuples()}
        if self.score.name != ACCURACY:
            scores = self.score.of_loss(self.losses.mean())
            figures |= {f"cv_{self.score.name}/{name}": score for name, score in scores.items()}
        for row in () if self.balanced_winners is None else self.balanced_winners.itertuples():
            figures |= {f"cv_balanced_error/{row.classifier}": row.mean_error}
        if not np.isnan(self.luck):
            figures["luck"] = self.luck
        means = self.complexity.replace([np.inf, -np.inf], np.nan).mean()
        figures |= {f"mean_complexity/{name}": value for name, value in means.items()}
        for row in self.scores.itertuples():
            where = f"{row.protocol}/{row.selector.strip('()')}"
            figures |= {f"selection_accuracy/{where}": row.accuracy, f"regret/{where}": row.regret}
        return figures

    def entries(self) -> list[Entry]:
        return self._selector_entries() + self._problem_entries()

    def _problem_entries(self) -> list[Entry]:
        if len(self.problems) > self._settings.logged_problems:
            return []
        loss = self.score.loss_name
        figures = self.complexity.join(self.losses.add_prefix(f"{loss}/")).to_dict("index")
        return [
            Entry(name, {"problem": name, **facts}, figures[name])
            for name, facts in self.problems.to_dict("index").items()
        ]

    def _selector_entries(self) -> list[Entry]:
        learners = {learner.label: learner.params for learner in self._settings.meta_learners}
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


def _mean_winners(repeats: Sequence[MetaDataset]) -> pd.DataFrame:
    counts = pd.concat([winner_counts(meta.for_meta_learning().errors) for meta in repeats])
    mean = counts if len(repeats) == 1 else counts.groupby("classifier").mean()
    return mean.sort_values("wins", ascending=False, kind="stable").reset_index()
