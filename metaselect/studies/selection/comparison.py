"""Whether methods really differ over many problems: Friedman's test, then Wilcoxon's with Holm's correction."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import stats

from metaselect.arrays import Floats

ALPHA = 0.05
FEWEST_FAMILIES = 10


class Comparison(NamedTuple):
    mean_ranks: pd.Series
    friedman_p: float
    pairs: pd.DataFrame
    unit: str
    units: int

    def cliques(self) -> list[list[str]]:
        """The longest runs of methods, in order of rank, among which no two differ."""
        order = list(self.mean_ranks.index)
        differ = {frozenset(pair) for pair in self.pairs.loc[self.pairs["differ"], ["first", "second"]].to_numpy()}
        runs, reached = [], 0
        for start in range(len(order)):
            stop = start + 1
            while stop < len(order) and not any(frozenset((name, order[stop])) in differ for name in order[start:stop]):
                stop += 1
            if stop > max(reached, start + 1):
                runs.append(order[start:stop])
                reached = stop
        return runs


def compare(errors: pd.DataFrame, family: pd.Series) -> Comparison:
    """The tests presume independent units. Families are, so they are used when there are at least ten."""
    by_family = family.nunique() >= FEWEST_FAMILIES
    table = (errors.groupby(family).mean() if by_family else errors).round(12)
    ranks = table.rank(axis=1)
    names = list(combinations(table.columns, 2))
    raw = np.array([_wilcoxon((table[a] - table[b]).round(12).to_numpy()) for a, b in names])
    varies = table.shape[1] >= 3 and len(table) > 1 and (ranks.std(axis=1) > 0).any()
    friedman = float(stats.friedmanchisquare(*table.to_numpy().T).pvalue) if varies else np.nan
    pairs = pd.DataFrame(names, columns=["first", "second"]).assign(p=raw, p_holm=holm(raw))
    pairs["differ"] = (pairs["p_holm"] < ALPHA) & (not friedman >= ALPHA)
    unit = "families" if by_family else "problems"
    return Comparison(ranks.mean().sort_values(kind="stable"), friedman, pairs, unit, len(table))


def _wilcoxon(differences: Floats) -> float:
    differing = differences[differences != 0]
    return float(stats.wilcoxon(differing).pvalue) if len(differing) > 1 else 1.0


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)
