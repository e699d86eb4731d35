"""Each classifier's footprint in an instance space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from metaselect.report.charts import BLUE, GREY, INK, ORANGE, is_narrow, name_points, short
from metaselect.studies.instance_space import GRID, InstanceSpace

MOST_PANELS, MOST_NAMED_POINTS = 12, 1000


def sizes(panels: int) -> tuple[tuple[float, float], float]:
    """The size on a desk, and the height on a phone."""
    return (3 * min(3, panels) + 1, 0.5 + 2.8 * -(-panels // 3)), 0.6 + 3 * panels


def footprints(space: InstanceSpace, names: Sequence[str], here: pd.Series | None, figure: Any) -> None:
    """`here` has the coordinates of a new problem."""
    (places, _, is_inside), points = space.grid, space.points.to_numpy()
    across, size = 1 if is_narrow(figure) else min(3, len(names)), np.clip(4000 / len(points), 4, 25)
    leading = [", ".join(short(name, 14) for name in pair) for pair in space.leading_measures]
    for position, name in enumerate(names, start=1):
        axes, is_good = figure.add_subplot(-(-len(names) // across), across, position), space.is_good[name].to_numpy()
        footprint = is_inside[:, space.is_good.columns.get_loc(name)].reshape(GRID, GRID)
        axes.contourf(*places.T.reshape(2, GRID, GRID), footprint * 1.0, [0.5, 1.5], colors=[BLUE], alpha=0.18)
        for rows, colour, label in ((~is_good, GREY, "not good"), (is_good, BLUE, "good")):
            axes.scatter(
                *points[rows].T, s=size, color=colour, linewidths=0, label=label, rasterized=len(points) > 1000
            )
        if here is not None:
            axes.scatter(*here, s=190, marker="*", color=ORANGE, edgecolors=INK, label="this table")
        if position == 1:
            name_points(axes, points[:MOST_NAMED_POINTS], list(map(str, space.points.index[:MOST_NAMED_POINTS])))
        axes.set(title=short(name), xlabel=f"z1: {leading[0]}", ylabel=f"z2: {leading[1]}", xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, handletextpad=0)
