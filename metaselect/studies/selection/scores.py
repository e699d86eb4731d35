"""Winners, regret and the other yardsticks of a selector."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Floats, Ints

TIE = 1e-9
"""Errors that differ by less are equal but for rounding."""
FAILURE_PENALTY = 0.01
RESAMPLES = 1000
SINGLE_BEST, MOST_FREQUENT = "(single best)", "(most frequent winner)"


def with_failures_last(errors: pd.DataFrame) -> pd.DataFrame:
    """A classifier that failed counts as one point worse than the worst that worked, so it never wins."""
    values = errors.to_numpy()
    worst = np.nanmax(values, axis=1, keepdims=True) + FAILURE_PENALTY
    return pd.DataFrame(np.where(np.isnan(values), worst, values), errors.index, errors.columns)


def lowest(scores: Floats, training_errors: pd.DataFrame) -> Ints:
    """Each row's column with the lowest score. Ties go to the lowest mean training error, then to the name."""
    means = training_errors.to_numpy().mean(axis=0).round(12)
    preference = np.lexsort((training_errors.columns.to_numpy(dtype=str), means))
    return preference[(scores <= scores.min(axis=1, keepdims=True) + TIE)[:, preference].argmax(axis=1)]


def winners(errors: pd.DataFrame) -> pd.Series:
    """Name the best classifier of each problem.

    Parameters
    ----------
    errors : DataFrame
        A row for each problem and a column for each classifier. NaN marks a failure.

    Returns
    -------
    Series
        Ties go to the lowest mean error, so the order of the columns never matters.
    """
    table = with_failures_last(errors)
    return pd.Series(errors.columns[lowest(table.to_numpy(), table)], errors.index, name="winner")


def winner_counts(errors: pd.DataFrame) -> pd.DataFrame:
    """The paper's table 3, with the ties that it does not discuss."""
    best = errors.le(errors.min(axis=1) + TIE, axis=0)
    table = pd.DataFrame(
        {
            "wins": winners(errors).value_counts().reindex(errors.columns, fill_value=0),
            "sole_wins": best[best.sum(axis=1) == 1].sum(),
            "wins_or_ties": best.sum(),
            "mean_error": errors.mean(),
            "failed": errors.isna().sum(),
        }
    )
    return table.sort_values("wins", ascending=False, kind="stable").rename_axis("classifier")


def summarise(selections: pd.DataFrame, clusters: dict[str, pd.Series], seed: int) -> pd.DataFrame:
    """Each selector's scores under each protocol, averaged over the seeds, with 95% bootstrap intervals.

    `clusters` gives, for each protocol, the unit that is resampled for each problem.
    """
    rows: list[dict[str, Any]] = []
    for protocol, chosen in selections.groupby("protocol", sort=False):
        unit = chosen["problem"].map(clusters[protocol]).rename("unit")
        columns = ["is_winner", "is_tied_winner", "regret", "shuffled_regret", "count"]
        totals = chosen.assign(count=1).groupby(["selector", unit])[columns].sum()
        weights = _resampled(unit.nunique(), seed)
        # For each selector, a row of means for the study as it is, and one for each resample.
        sums = {selector: weights @ part.to_numpy(dtype=float) for selector, part in totals.groupby("selector")}
        means = {selector: (each[:, :-1] / each[:, -1:]).T for selector, each in sums.items()}
        gap = means[SINGLE_BEST][2]
        gap = np.where(gap > 0, gap, np.nan)
        for selector, (accuracy, tied_accuracy, regret, shuffled) in means.items():
            row = {"protocol": protocol, "selector": selector}
            draws = {"accuracy": accuracy, "tied_accuracy": tied_accuracy, "regret": regret}
            for name, values in (draws | {"gap_closed": 1 - regret / gap}).items():
                defined = values[1:][~np.isnan(values[1:])]
                low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
                row |= {name: values[0], f"{name}_low": low, f"{name}_high": high}
            rows.append(row | {"shuffled_regret": shuffled[0], "shuffled_gap_closed": 1 - shuffled[0] / gap[0]})
    return pd.DataFrame(rows)


def paired_differences(selections: pd.DataFrame, clusters: dict[str, pd.Series], seed: int) -> pd.DataFrame:
    """For each two selectors, the first's regret less the second's, with a 95% interval from the same resamples."""
    rows = []
    for protocol, chosen in selections.groupby("protocol", sort=False):
        regrets = chosen.pivot_table("regret", "problem", "selector").dropna()
        by_unit = regrets.groupby(clusters[protocol][regrets.index])
        weights = _resampled(by_unit.ngroups, seed)
        means = pd.DataFrame(weights @ by_unit.sum().to_numpy(), columns=regrets.columns).div(
            weights @ by_unit.size(), axis=0
        )
        for first, second in combinations(regrets.mean().sort_values(kind="stable").index, 2):
            draws = means[first] - means[second]
            rows.append((protocol, first, second, draws[0], *draws[1:].quantile([0.025, 0.975])))
    return pd.DataFrame(rows, columns=["protocol", "first", "second", "difference", "low", "high"])


def share_of_luck(errors_by_seed: Sequence[pd.DataFrame]) -> float:
    """How much of the gap between the single best and the winners no selector could close.

    A winner is partly the classifier that was lucky with its folds. So each problem's winner is chosen on the other
    seeds, and whatever regret it has on this seed is luck. NaN without repeats.
    """
    if len(errors_by_seed) < 2:
        return np.nan
    tables = [with_failures_last(table) for table in errors_by_seed]
    luck = gap = 0.0
    for position, table in enumerate(tables):
        others = pd.concat(tables[:position] + tables[position + 1 :]).groupby(level=0).mean()
        others = others.reindex(table.index).fillna(table)
        regret = table.sub(table.min(axis=1), axis=0)
        luck += regret.to_numpy()[np.arange(len(table)), lowest(others.to_numpy(), others)].mean()
        gap += regret.mean().min()
    return min(1.0, luck / gap) if gap > 0 else np.nan


def _resampled(units: int, seed: int) -> Floats:
    """How often each unit is drawn: first once each, then in bootstrap resamples (Efron 1979)."""
    draws = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return np.vstack([np.ones(units), draws])
