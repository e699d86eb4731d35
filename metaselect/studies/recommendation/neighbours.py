"""Where a new problem lies among those of a knowledge base."""

from functools import cached_property

import numpy as np
import pandas as pd

from metaselect.arrays import Floats
from metaselect.studies.knowledge import whole_tables
from metaselect.studies.meta_dataset import MetaDataset

SIMILAR = 5


class KnownProblems:
    """The distance between two problems is the root mean square gap between the ranks of their measures."""

    def __init__(self, knowledge: MetaDataset, errors: pd.DataFrame) -> None:
        self._knowledge, self._complexity, self._errors = knowledge, knowledge.complexity, errors

    @cached_property
    def _ranks(self) -> Floats:
        return self._ranked(self._complexity.to_numpy())

    def _ranked(self, values: Floats) -> Floats:
        known = np.sort(self._complexity.to_numpy(), axis=0).T
        below = np.column_stack([np.searchsorted(*pair) for pair in zip(known, values.T, strict=True)])
        return below / known.shape[1] / np.sqrt(len(known))

    def _distances(self, measures: pd.Series) -> pd.Series:
        here = self._ranked(measures[self._complexity.columns].to_numpy()[None])
        return pd.Series(np.linalg.norm(self._ranks - here, axis=1), self._complexity.index)

    def similar(self, measures: pd.Series) -> pd.DataFrame:
        """The nearest known problems, one per source."""
        problems = self._knowledge.problems.assign(distance=self._distances(measures))
        nearest = problems.sort_values("distance", kind="stable").drop_duplicates("source")[:SIMILAR]
        errors = self._errors.loc[nearest.index]
        table = nearest[["source", "rows", "distance"]].assign(best=errors.idxmin(axis=1), error=errors.min(axis=1))
        return table.astype({"rows": int}).reset_index(drop=True)

    def is_unfamiliar(self, measures: pd.Series, features: int, classes: int) -> bool:
        """Farther from every known problem than 99% of them are from another family, or twice as wide as any."""
        problems = self._knowledge.problems
        if features > 2 * problems["features"].max() or classes > 2 * problems["classes"].max():
            return True
        return bool(self._distances(measures).min() > self._farthest_usual)

    @cached_property
    def _farthest_usual(self) -> float:
        problems, squares = self._knowledge.problems, (self._ranks**2).sum(axis=1)
        family = pd.factorize(problems["family"])[0]
        if not family.max():
            return -1.0
        rows = problems.index.get_indexer(whole_tables(self._knowledge))
        between = squares[rows, None] + squares - 2 * self._ranks[rows] @ self._ranks.T
        nearest = np.where(family[rows, None] == family, np.inf, between).min(axis=1)
        return float(np.sqrt(max(0.0, np.quantile(nearest, 0.99))))
