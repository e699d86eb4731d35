"""Putting transformations in order by one measure, fairly and with ties."""

import numpy as np
import pandas as pd

from metaselect.arrays import Floats
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure

CONFIDENCE = 0.95
TINY = 1e-12


def ordered(
    table: pd.DataFrame, column: str, shuffled: Floats, order_by: Choice[Measure], samplers: list[str]
) -> pd.DataFrame:
    """Sort the candidates by a column, and mark those that cannot be told from the best.

    `shuffled` has a row for each candidate, with the measure under each shuffle of the labels. A measure's level and
    spread depend on the number of rows. So a candidate with an unusual number is placed by how far it lies from its own
    level under shuffled labels, scaled to the spread of the usual candidates and set at their level.
    """
    values = table[column].to_numpy()
    direction = 1 if order_by.component.higher_is_harder else -1
    draws = pd.DataFrame(np.where(np.isfinite(shuffled), shuffled, np.nan))
    level = draws.mean(axis=1).fillna(0).to_numpy()
    spread = draws.std(axis=1).fillna(0).to_numpy()

    # A sampler is measured in another way, whatever its number of rows.
    is_plain = ~table.index.isin(samplers) if set(table.index) - set(samplers) else np.arange(len(table)) == 0
    is_usual = is_plain & (table["rows"] == table["rows"][is_plain].mode().iloc[0]).to_numpy()
    scale = np.where(is_usual, 1, np.clip(spread[is_usual].mean() / np.maximum(spread, TINY), TINY, 1))
    score = np.where(is_usual, values, level[is_usual].mean() + (values - level) * scale)

    # A permutation test: under shuffled labels, a candidate falls this far behind the leader one time in twenty.
    noise = direction * np.nan_to_num(draws.to_numpy() - level[:, None]) * scale[:, None]
    margin = np.quantile(noise - noise.min(axis=0), CONFIDENCE, axis=1)
    is_tied = direction * score <= (direction * score).min() + margin + TINY
    marked = table.assign(shuffled=level, score=score, tied_with_best=is_tied)
    return marked.iloc[np.argsort(direction * score.round(12), kind="stable")]
