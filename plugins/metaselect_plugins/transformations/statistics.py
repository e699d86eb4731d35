"""Transformations that summarise each column over a bag. Gaps are skipped; a category counts as a 0/1 column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaselect import Bags, BagTransformer, Encoding, Table


class _ColumnStatistics(BagTransformer):
    def learn(self, bags: Bags, y: Any) -> None:
        self.encoding_ = Encoding(_categorical(bags.members))

    def statistics(self, bags: Bags, rows: NDArray) -> dict[str, NDArray]:
        raise NotImplementedError

    def summarise(self, bags: Bags) -> Table:
        members = bags.members
        rows = np.hstack([members.values.take(members.numeric, axis=1), self.encoding_(_categorical(members))])
        parts, columns = self.statistics(bags, rows), [members.columns[j] for j in members.numeric]
        names = [f"{column} {name}".strip() for name in parts for column in columns + self.encoding_.names]
        return Table(np.hstack(list(parts.values())), names)


def _categorical(table: Table) -> Table:
    return table.select(list(table.categories))


def _mean(bags: Bags, rows: NDArray) -> NDArray:
    if (gaps := np.isnan(rows)).any():
        counts = bags.reduce(np.add, (~gaps).astype(float))
        mean = bags.reduce(np.add, np.where(gaps, 0, rows)) / np.where(counts > 0, counts, np.nan)
    else:
        mean = bags.mean(rows)
    # Rounding would make a constant column vary, and scaling would then blow that noise up.
    return np.clip(mean, bags.reduce(np.fmin, rows), bags.reduce(np.fmax, rows))


class Average(_ColumnStatistics):
    def statistics(self, bags: Bags, rows: NDArray) -> dict[str, NDArray]:
        return {"": _mean(bags, rows)}


class MinMax(_ColumnStatistics):
    def statistics(self, bags: Bags, rows: NDArray) -> dict[str, NDArray]:
        return {"min": bags.reduce(np.fmin, rows), "max": bags.reduce(np.fmax, rows)}


class Summary(MinMax):
    def statistics(self, bags: Bags, rows: NDArray) -> dict[str, NDArray]:
        mean = _mean(bags, rows)
        return {
            "mean": mean,
            "sd": np.sqrt(_mean(bags, (rows - mean[bags.owner]) ** 2)),
            **super().statistics(bags, rows),
        }

    def summarise(self, bags: Bags) -> Table:
        table = super().summarise(bags)
        return Table(np.column_stack([table.values, np.log(bags.sizes)]), [*table.columns, "log members"])
