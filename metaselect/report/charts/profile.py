"""Charts of one problem."""

from typing import Any

import numpy as np
import pandas as pd

from metaselect.report.charts import BLUE, GREY, INK, ORANGE, short
from metaselect.studies.profile.diagnosis import Diagnosis

MOST_CLASSES = 30
MOST_POINTS = 5000


def measures(table: pd.DataFrame, figure: Any) -> None:
    axes = figure.subplots()
    family = pd.factorize(table["family"])[0]
    place = np.arange(len(table)) + 0.7 * family
    axes.bar(place, table["value"].clip(upper=1), color=np.where(family % 2, "#6f9fd1", BLUE))
    if table["shuffled"].notna().any():
        axes.scatter(
            place,
            table["shuffled"],
            marker="_",
            s=320,
            linewidths=2.5,
            color=ORANGE,
            label="with shuffled labels",
            zorder=3,
        )
        figure.legend(loc="outside lower right")
    for name, places in pd.Series(place, table["family"]).groupby(level=0):
        axes.text(places.mean(), 1.04, name, ha="center", color=INK)
    axes.set_xticks(place, map(short, table.index), rotation=45, ha="right", rotation_mode="anchor")
    axes.set(ylim=(0, 1.02), ylabel="higher is harder")


def class_pairs(diagnosis: Diagnosis, figure: Any) -> None:
    axes, confusion = figure.subplots(), diagnosis.confusion
    shown = np.sort(np.argsort(-confusion.sum(axis=1), kind="stable")[:MOST_CLASSES])
    matrix = 100 * confusion[np.ix_(shown, shown)]
    image = axes.imshow(
        np.ma.masked_array(matrix, np.eye(len(shown), dtype=bool)), cmap="Oranges", vmin=0, vmax=max(matrix.max(), 1)
    )
    axes.set_facecolor("#e8ebee")
    names = [short(name, 16) for name in diagnosis.class_names[shown]]
    axes.set_xticks(range(len(shown)), names, rotation=90 if max(map(len, names)) * len(names) > 60 else 0)
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel="class of the nearest row", ylabel="class")
    if len(shown) <= 12:
        for (row, column), share in np.ndenumerate(matrix):
            if share >= 0.5:
                axes.text(
                    column,
                    row,
                    f"{share:.0f}%",
                    ha="center",
                    va="center",
                    color="white" if share > 0.6 * matrix.max() else INK,
                )
    figure.colorbar(image, shrink=0.8, label="% of the class's rows")


def row_map(diagnosis: Diagnosis, figure: Any) -> None:
    from matplotlib import colormaps

    by_class, by_hardness = figure.subplots(1, 2, sharex=True, sharey=True)
    y, names = diagnosis.problem.y, diagnosis.class_names
    shown = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
    points, hardness = diagnosis.map[shown], diagnosis.in_problem_order["hardness"].to_numpy()[shown]
    palette = np.array([*colormaps["tab10"].colors, *colormaps["tab20b"].colors[::2], *colormaps["tab20"].colors[1::2]])
    size = np.clip(12_000 / len(shown), 4, 26)
    by_class.scatter(*points.T, c=palette[y[shown] % len(palette)], s=size, linewidths=0, alpha=0.8)
    if len(names) <= MOST_CLASSES:
        keys = [by_class.scatter([], [], color=colour, s=30) for colour in palette[: len(names)]]
        columns = max(1, min(13, 100 // (6 + max(len(short(name)) for name in names))))
        figure.legend(
            keys,
            [" " + short(name) for name in names],
            loc="outside lower center",
            ncols=columns,
            handletextpad=0,
            columnspacing=1,
        )
    order = np.argsort(hardness)
    dots = by_hardness.scatter(
        *points[order].T, c=hardness[order], s=size, linewidths=0, cmap="viridis_r", vmin=0, vmax=1
    )
    figure.colorbar(dots, label="hardness")
    for axes, title in ((by_class, "By class"), (by_hardness, "By hardness")):
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=GREY)
