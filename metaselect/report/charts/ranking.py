"""The mammography paper's figure 2."""

from typing import Any

import numpy as np

from metaselect import defaults
from metaselect.report.charts import BLUE, INK, ORANGE, short
from metaselect.studies.transformation.result import Ranking


def planes(ranking: Ranking) -> list[tuple[str, str]]:
    """Four projections of the complexity space, then each error against the ordering measure."""
    papers = [pair for pair in defaults.RANKING_PLANES if set(pair) <= set(ranking.measures)]
    others = [(ranking.order_by, name) for name in ranking.measures if name != ranking.order_by]
    return list(dict.fromkeys(papers + others))[:4] + [(ranking.order_by, error) for error in ranking.errors[:5]]


def projections(ranking: Ranking, figure: Any) -> None:
    table, pairs = ranking.table, planes(ranking)
    colours = np.where(table["tied_with_best"], ORANGE, BLUE)
    for position, (across, up) in enumerate(pairs, start=1):
        axes = figure.add_subplot(-(-len(pairs) // 3), 3, position)
        axes.scatter(table[across], table[up], c=colours, s=130, alpha=0.85, linewidths=0)
        for rank, point in enumerate(zip(table[across], table[up], strict=True), start=1):
            if np.isfinite(point).all():
                axes.text(*point, str(rank), ha="center", va="center_baseline", color="white", size=7.5)
        axes.set(xlabel=short(across), ylabel=short(up))
        axes.margins(0.1)
        axes.locator_params(nbins=5)
    keys = [axes.scatter([], [], color=colour) for colour in colours[:40]]
    names = [f"{rank} {short(name)}" for rank, name in enumerate(table.index[:40], start=1)]
    figure.legend(keys, names, loc="outside right upper", labelcolor=INK)
