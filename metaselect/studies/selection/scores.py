"""Winners, regret and the other yardsticks of a selector."""

from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Floats, Ints

TIE = 1e-9
FAILURE_PENALTY = 0.01
RESAMPLES = 1000
SINGLE_BEST, MOST_FREQUENT = "(single best)", "(most frequent winner)"


def filled(errors: pd.DataFrame) -> pd.DataFrame:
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
    """The best classifier of each problem. Ties go to the lowest mean error, so column order never matters."""
    table = filled(errors)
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
    yardsticks = {"accuracy": "is_winner", "tied_accuracy": "is_tied_winner", "regret": "regret"}
    for protocol, chosen in selections.groupby("protocol", sort=False):
        unit = chosen["problem"].map(clusters[protocol]).rename("unit")
        totals = chosen.assign(count=1).groupby(["selector", unit])[[*yardsticks.values(), "count"]].sum()
        weights = _resampled(unit.nunique(), seed)
        means = {
            selector: weights @ sums.to_numpy(dtype=float)[:, :3] / (weights @ sums["count"].to_numpy())[:, None]
            for selector, sums in totals.groupby("selector")
        }
        for selector, mean in means.items():
            gap = means[SINGLE_BEST][:, 2]
            closed = 1 - mean[:, 2] / np.where(gap > 0, gap, np.nan)
            row = {"protocol": protocol, "selector": selector}
            for name, draws in zip([*yardsticks, "gap_closed"], [*mean.T, closed], strict=True):
                defined = draws[1:][~np.isnan(draws[1:])]
                low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
                row |= {name: draws[0], f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
    return pd.DataFrame(rows)


def _resampled(units: int, seed: int) -> Floats:
    """How often each unit is drawn: first once each, then in bootstrap resamples."""
    draws = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return np.vstack([np.ones(units), draws])
