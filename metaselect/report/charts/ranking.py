"""The mammography paper's figure 2."""

from typing import Any

import numpy as np

from metaselect import defaults
from metaselect.arrays import Floats
from metaselect.report.charts import BLUE, GREY, INK, ORANGE, is_narrow, name_points, short, short_labels
from metaselect.studies.transformation.result import Ranking

MOST_IN_LEGEND = 40
WIDE_RANGE = 1000
"""Values that span this factor get a logarithmic axis."""
LABEL_SIZE = np.array([0.07, 0.085])
"""The room that a number takes, as a share of the axes."""


def planes(ranking: Ranking) -> list[tuple[str, str]]:
    """Four projections of the complexity space, then each error against the ordering measure."""
    papers = [pair for pair in defaults.RANKING_PLANES if set(pair) <= set(ranking.measures)]
    others = [(ranking.order_by, name) for name in ranking.measures if name != ranking.order_by]
    return list(dict.fromkeys(papers + others))[:4] + [(ranking.order_by, error) for error in ranking.errors[:5]]


def projections(ranking: Ranking, figure: Any) -> None:
    table, pairs, across_page = ranking.table, planes(ranking), 1 if is_narrow(figure) else 3
    colours = np.where(table["tied_with_best"], ORANGE, BLUE)
    for position, pair in enumerate(pairs, start=1):
        axes, points = (
            figure.add_subplot(-(-len(pairs) // across_page), across_page, position),
            table[list(pair)].to_numpy(float),
        )
        axes.locator_params(nbins=5)
        for values, set_scale in zip(points.T, (axes.set_xscale, axes.set_yscale), strict=True):
            finite = values[np.isfinite(values)]
            if len(positive := finite[finite > 0]) and positive.max() > WIDE_RANGE * positive.min():
                set_scale("log")
                values[values <= 0] = positive.min() / WIDE_RANGE  # A zero is drawn well below the smallest value.
        axes.scatter(*points.T, c=colours, s=28, linewidths=0, zorder=3)
        axes.set(xlabel=short(pair[0]), ylabel=short(pair[1]))
        axes.margins(0.15)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:.3g}")
        _number(axes, points)
        name_points(axes, points, [f"{rank} {name}" for rank, name in enumerate(table.index, start=1)])
    keys = [axes.scatter([], [], color=colour) for colour in colours[:MOST_IN_LEGEND]]
    names = [f"{rank} {name}" for rank, name in enumerate(short_labels(table.index[:MOST_IN_LEGEND], 18), start=1)]
    place = {"loc": "outside upper center", "ncols": 2} if is_narrow(figure) else {"loc": "outside right upper"}
    figure.legend(keys, names, labelcolor=INK, handletextpad=0, columnspacing=0.5, **place)


def _number(axes: Any, points: Floats) -> None:
    """Each point's rank goes to the nearest free place, with a line back to the point."""
    axes.autoscale_view()
    shares = (axes.transData - axes.transAxes).transform(points)
    is_drawn, turns = np.isfinite(shares).all(axis=1), np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack([np.cos(turns), np.sin(turns)]) * LABEL_SIZE
    taken = shares[is_drawn]
    for rank in np.flatnonzero(is_drawn):
        places = shares[rank] + np.concatenate([reach * ring for reach in (1, 1.8, 2.6, 3.4)])
        room = np.linalg.norm((places[:, None] - taken) / LABEL_SIZE, axis=2).min(axis=1)
        place = places[np.argmax(np.minimum(room, 0.99) * (np.abs(places - 0.5) < 0.48).all(axis=1))]
        taken, line = np.vstack([taken, place]), {"arrowstyle": "-", "color": GREY, "shrinkA": 0, "shrinkB": 2}
        axes.annotate(
            str(rank + 1), points[rank], place, textcoords="axes fraction", ha="center", va="center", arrowprops=line
        )
