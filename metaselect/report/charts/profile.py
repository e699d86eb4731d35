"""Charts of one problem."""

from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib import colormaps

from metaselect.report.charts import BLUE, GREY, INK, ORANGE, is_narrow, name_points, short_labels
from metaselect.studies.profile.diagnosis import Diagnosis

MOST_CLASSES = 30
MOST_CLASSES_ON_PHONE = 12
MOST_POINTS, MOST_NAMED_POINTS = 5000, 1000


def measures(table: pd.DataFrame, figure: Any) -> None:
    axes = figure.subplots()
    family = pd.factorize(table["family"])[0]
    place = np.arange(len(table)) + 0.7 * family
    axes.barh(place, table["value"].clip(upper=1), color=np.where(family % 2, "#6f9fd1", BLUE))
    if table["shuffled"].notna().any():
        style = {"marker": "|", "s": 110, "linewidths": 2.5, "color": ORANGE, "zorder": 3}
        axes.scatter(table["shuffled"], place, label="with shuffled labels", **style)
        figure.legend(loc="outside lower right")
    for name, places in pd.Series(place, table["family"]).groupby(level=0):
        axes.text(1.02, places.mean(), name, va="center", color=INK)
    axes.set_yticks(place, short_labels(table.index, 16))
    axes.set(xlim=(0, 1), ylim=(place[-1] + 0.7, -0.7), xlabel="higher is harder")


def class_pairs(diagnosis: Diagnosis, figure: Any) -> None:
    axes, confusion = figure.subplots(), diagnosis.confusion
    most = MOST_CLASSES_ON_PHONE if is_narrow(figure) else MOST_CLASSES
    shown = np.sort(np.argsort(-confusion.sum(axis=1), kind="stable")[:most])
    matrix = 100 * confusion[np.ix_(shown, shown)]
    image = axes.imshow(
        np.ma.masked_array(matrix, np.eye(len(shown), dtype=bool)), cmap="Oranges", vmin=0, vmax=max(matrix.max(), 1)
    )
    axes.set_facecolor("#e8ebee")
    names = short_labels(diagnosis.class_names[shown], 11 if is_narrow(figure) else 16)
    axes.set_xticks(
        range(len(shown)), names, rotation=90 if max(map(len, names)) * len(names) > 6 * figure.get_figwidth() else 0
    )
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlabel="class of the nearest row", ylabel="class")
    if len(shown) <= 12:
        for (row, column), share in np.ndenumerate(matrix):
            if share >= 0.5:
                axes.text(
                    column,
                    row,
                    f"{share:.0f}",
                    ha="center",
                    va="center",
                    color="white" if share > 0.6 * matrix.max() else INK,
                )
    if len(shown) > 12:
        figure.colorbar(image, shrink=0.8, label="% of the class's rows")


def row_map(diagnosis: Diagnosis, figure: Any) -> None:
    by_class, by_hardness = figure.subplots(*((2, 1) if is_narrow(figure) else (1, 2)), sharex=True, sharey=True)
    y, names = diagnosis.problem.y, diagnosis.class_names
    shown = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
    points, hardness = diagnosis.map[shown], diagnosis.doubts.hardness[diagnosis.positions[shown]]
    palette = np.array([*colormaps["tab10"].colors, *colormaps["tab20b"].colors[::2], *colormaps["tab20"].colors[1::2]])
    size = np.clip(12_000 / len(shown), 4, 26)
    by_class.scatter(*points.T, c=palette[y[shown] % len(palette)], s=size, linewidths=0, alpha=0.8, rasterized=True)
    if len(names) <= MOST_CLASSES:
        keys = [by_class.scatter([], [], color=colour, s=30) for colour in palette[: len(names)]]
        labels = short_labels(names, 16)
        columns = max(1, min(13, int(11 * figure.get_figwidth()) // (6 + max(map(len, labels)))))
        spacing = {"ncols": columns, "handletextpad": 0, "columnspacing": 1}
        figure.legend(keys, [" " + label for label in labels], loc="outside lower center", **spacing)
    order = np.argsort(hardness)
    dots = by_hardness.scatter(
        *points[order].T, c=hardness[order], s=size, linewidths=0, cmap="viridis_r", vmin=0, vmax=1, rasterized=True
    )
    figure.colorbar(dots, label="hardness")
    hardest = order[-MOST_NAMED_POINTS:]
    lines, classes = diagnosis.dataset.lines[diagnosis.positions[shown[hardest]]], names[y[shown[hardest]]]
    texts = [
        f"row {line}: {name}, hardness {value:.2f}"
        for line, name, value in zip(lines, classes, hardness[hardest], strict=True)
    ]
    for axes, title in ((by_class, "By class"), (by_hardness, "By hardness")):
        name_points(axes, points[hardest], texts)
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=GREY)
