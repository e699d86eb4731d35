"""Whether the rows of two tables with the same columns can be told apart (Lopez-Paz and Oquab 2017), and by what."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from metaselect.arrays import Floats, Ints
from metaselect.data.columns.fields import Kind
from metaselect.data.dataset import Dataset
from metaselect.data.table import Table, row_ranks
from metaselect.studies.quick_models import QuickModels

FALSE_ALARMS = 0.01
LEAST_SHIFT, LEAST_NEEDED = 0.05, 0.03
"""On many rows any shift is significant, so a drifted column must also move this share of the rows."""
MOST_SHUFFLED_COLUMNS, FEWEST_OF_VALUE = 64, 10
CLEAR_AUC = 3.0
"""In standard errors."""
APART = 0.8
"""Dates that are shifted this far simply come from another period."""


class Drift:
    def __init__(self, first: Dataset, second: Dataset, seed: int) -> None:
        """Both must have been read by one schema."""
        self._first, self._second, self._seed = first, second, seed
        self._side = np.repeat([0, 1], [len(first), len(second)])
        self._table = _stacked(first.table, second.table)

    def _told_apart(self, hidden: list[int]) -> QuickModels:
        values = self._table.values.copy()
        values[:, hidden] = np.nan_to_num(np.fmin.reduce(values[:, hidden], axis=0))
        both = Dataset(replace(self._table, values=values), self._side, ["first", "second"], np.arange(len(values)))
        groups = _joint_groups(self._first, self._second)
        return QuickModels(both if groups is None else both.with_groups(groups), self._seed)

    @cached_property
    def period_columns(self) -> list[int]:
        """The columns of dates that tell the tables apart trivially."""
        return [j for j in self._table.schema.positions(Kind.DATE) if self._shifts["shift"][j] >= APART]

    @cached_property
    def _models(self) -> QuickModels:
        """Without the dates of the period, which would hide every other difference."""
        return self._told_apart(self.period_columns)

    @cached_property
    def auc(self) -> float:
        return (self._told_apart([]) if self.period_columns else self._models).held_out.auc_and_luck[0]

    @property
    def auc_without_dates(self) -> float:
        return self._models.held_out.auc_and_luck[0]

    @property
    def is_found(self) -> bool:
        """Apart from the dates of the period."""
        auc, luck = self._models.held_out.auc_and_luck
        return auc - 0.5 > CLEAR_AUC * luck

    @cached_property
    def _shifts(self) -> pd.DataFrame:
        table, is_first = self._table, self._side == 0
        tests = [
            _shift_of_numbers(column[is_first], column[~is_first])
            if j in table.numeric
            else _shift_of_codes(np.nan_to_num(column, nan=-1).astype(np.int64) + 1, self._side)
            for j, column in enumerate(table.values.T)
        ]
        return pd.DataFrame(tests, columns=["shift", "p"])

    @cached_property
    def columns(self) -> pd.DataFrame:
        """A column has drifted if its values have moved, or if the models need it since its relations have."""
        table = self._shifts.assign(needed=0.0)
        if self.is_found:
            tried = table["shift"].nlargest(MOST_SHUFFLED_COLUMNS).index.tolist()
            table.loc[tried, "needed"] = self._models.needed(tried)
        # The tests take rows to be independent, so with groups the models must agree.
        is_trusted = self.is_found or self._first.groups is None
        has_moved = (table["p"] < FALSE_ALARMS / len(table)) & (table["shift"] >= LEAST_SHIFT) & is_trusted
        is_needed = table["needed"] >= max(LEAST_NEEDED, table["needed"].max() / 4)
        table["has_drifted"] = has_moved | is_needed | table.index.isin(self.period_columns)
        table.insert(0, "column", list(self._table.columns))
        return table.sort_values(["has_drifted", "shift"], ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def shared(self) -> pd.DataFrame:
        """Each row of the second table whose features are those of a row of the first."""
        ranks, count = row_ranks(self._table.values), len(self._first)
        twin = np.full(ranks.max() + 1, -1)
        twin[ranks[:count][::-1]] = np.arange(count)[::-1]
        rows = np.flatnonzero(twin[ranks[count:]] >= 0)
        lines = {"first_row": self._first.lines[twin[ranks[count:][rows]]], "second_row": self._second.lines[rows]}
        return pd.DataFrame(lines).sort_values("second_row", ignore_index=True)


def _stacked(first: Table, second: Table) -> Table:
    """Texts have codes of their own in each table, so tables with any are read again together."""
    if not first.contents:
        return replace(first, values=np.vstack([first.values, second.values]), read_by=first.schema)
    return Table.of(pd.concat([first.to_frame(), second.to_frame()], ignore_index=True), like=first)


def _joint_groups(first: Dataset, second: Dataset) -> list[str] | None:
    """A person who is in both tables is one group."""
    if first.groups is None:
        return None
    ids = [each.identifiers_of(np.arange(len(each))).get(first.group_column) for each in (first, second)]
    if ids[0] is not None and ids[1] is not None:
        return [f"row {row}" if name is None else f"id {name}" for row, name in enumerate([*ids[0], *ids[1]])]
    later = np.arange(len(second)) if second.groups is None else second.groups
    return [str(code) for code in np.concatenate([first.groups, later + len(first)])]


def _shift_of_numbers(first: Floats, second: Floats) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance and its p-value. A gap counts as the largest value."""
    result = stats.ks_2samp(*(np.nan_to_num(each, nan=np.finfo(float).max) for each in (first, second)), method="asymp")
    return float(result.statistic), float(result.pvalue)


def _shift_of_codes(codes: Ints, side: Ints) -> tuple[float, float]:
    """The total variation distance and the p-value of the chi-square test, with the rare values pooled."""
    codes = np.where(np.bincount(codes)[codes] >= FEWEST_OF_VALUE, codes, -1)
    counts = stats.contingency.crosstab(side, codes).count
    shares = counts / counts.sum(axis=1, keepdims=True)
    return float(np.abs(shares[0] - shares[1]).sum() / 2), float(stats.chi2_contingency(counts).pvalue)
