"""The result of comparing two tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from metaselect.data.dataset import Dataset
from metaselect.errors import counted, listing
from metaselect.evaluation.problems import Failure
from metaselect.studies.comparison.drift import Drift
from metaselect.studies.result import Entry, Result


class TableComparison(Result):
    """`measures` needs labels in both tables, and `drift`, `columns` and `shared` need the same columns in both."""

    page = "comparison"

    def __init__(
        self,
        first: Dataset,
        second: Dataset,
        measures: pd.DataFrame,
        drift: Drift | None,
        notes: Sequence[str],
        failures: Sequence[Failure],
    ) -> None:
        self.first, self.second, self.notes, self.failures = first, second, notes, failures
        self.measures = measures
        """Each measure on both tables, with its sampling spread, and whether the difference is real."""
        self._drift = drift

    @property
    def drift(self) -> float | None:
        """The held-out AUC of telling the two tables apart. 0.5 means that they look alike."""
        return None if self._drift is None else self._drift.auc

    @property
    def drift_without_dates(self) -> float | None:
        """The same without the dates that merely name each table's period."""
        return None if self._drift is None else self._drift.auc_without_dates

    @property
    def columns(self) -> pd.DataFrame:
        """How far each column has shifted, and how much the models need it to tell the tables apart."""
        names = ["column", "shift", "p", "needed", "has_drifted"]
        return pd.DataFrame(columns=names) if self._drift is None else self._drift.columns

    @property
    def drifted_columns(self) -> list[str]:
        """The columns by which the tables differ, most shifted first."""
        return [row.column for row in self.columns.itertuples() if row.has_drifted]

    @property
    def shared(self) -> pd.DataFrame:
        """Each row of the second table that is also in the first, by its number in both."""
        return pd.DataFrame(columns=["first_row", "second_row"]) if self._drift is None else self._drift.shared

    @property
    def shared_rows(self) -> int | None:
        """How many those are."""
        return None if self._drift is None else len(self.shared)

    @cached_property
    def findings(self) -> list[str]:
        """A few sentences on what differs."""
        return [*self._on_rows(), *self._on_measures()]

    def _on_rows(self) -> list[str]:
        if (drift := self._drift) is None:
            return ["The columns differ, so only the measures are compared."]
        dates = [self.first.table.columns[j] for j in drift.period_columns]
        others = [name for name in self.drifted_columns if name not in dates]
        lines = [f"The tables cover different periods by {listing(dates)}, which is left out below."] * bool(dates)
        auc = f"AUC {drift.auc_without_dates:.2f}, where 0.5 is chance and 1 is perfect"
        if drift.is_found:
            by = f", by {listing(others)}" * bool(others)
            lines.append(f"The rows can be told apart ({auc}){by}. A model of one table may do worse on the other.")
        else:
            still = f" Even so, the values of {listing(others)} have shifted." * bool(others)
            lines.append(f"The rows cannot clearly be told apart ({auc}).{still}")
        if count := len(self.shared):
            lines.append(
                f"{counted(count, 'row')} of {self.second.name!r} ({count / len(self.second):.1%}) "
                f"{'is' if count == 1 else 'are'} also in {self.first.name!r}. Remove them before testing on it."
            )
        return lines

    def _on_measures(self) -> list[str]:
        if self.measures.empty:
            return ["The measures need two classes or more in both tables, so they are not compared."]
        real = self.measures[self.measures["is_real"]]
        if real.empty:
            return ["No measure differs by more than sampling explains."]
        is_harder = (real["difference"] > 0) == real["higher_is_harder"]
        parts = [
            f"{word} by {listing(real.index[rows], 12)}"
            for word, rows in (("harder", is_harder), ("easier", ~is_harder))
            if rows.any()
        ]
        return [f"Beyond what sampling explains, {self.second.name!r} is {', and '.join(parts)}."]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"measures": self.measures.reset_index(), "columns": self.columns, "shared": self.shared}

    def summary(self) -> dict[str, Any]:
        names = ("findings", "drift", "drift_without_dates", "drifted_columns", "shared_rows", "columns", "shared")
        facts = {"first": self.first.name, "second": self.second.name, "measures": self.measures.to_dict("index")}
        return facts | {name: getattr(self, name) for name in names}

    def metrics(self) -> dict[str, float]:
        figures = {name: getattr(self, name) for name in ("drift", "drift_without_dates", "shared_rows")}
        return {name: value for name, value in figures.items() if value is not None}

    def entries(self) -> list[Entry]:
        sides = () if self.measures.empty else (("first", self.first), ("second", self.second))
        return [Entry(each.name, {"dataset": each.name}, self.measures[side].to_dict()) for side, each in sides]
