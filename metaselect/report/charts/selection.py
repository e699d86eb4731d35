"""Charts of a classifier-selection study."""

from typing import Any

import numpy as np
import pandas as pd

from metaselect.report.charts import BLUE, GREY, INK, ORANGE, short
from metaselect.studies.selection.comparison import Comparison
from metaselect.studies.selection.scores import TIE

MOST_PANELS = 20


def scores(table: pd.DataFrame, figure: Any) -> None:
    panels = figure.subplots(1, 2, sharey=True)
    selectors = list(table["selector"].unique())
    for axes, name, title in zip(
        panels, ("tied_accuracy", "regret"), ("Names a winner or tied winner", "Regret"), strict=True
    ):
        for offset, colour, (protocol, rows) in zip(
            (-0.12, 0.12), (BLUE, ORANGE), table.groupby("protocol", sort=False), strict=False
        ):
            place = rows["selector"].map(selectors.index) + offset
            axes.hlines(place, rows[f"{name}_low"], rows[f"{name}_high"], color=colour)
            axes.plot(rows[name], place, "o", color=colour, label=protocol.replace("_", " "))
        axes.set_title(title)
    panels[0].set_yticks(range(len(selectors)), map(short, selectors))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def critical_difference(comparison: Comparison, figure: Any) -> None:
    axes, ranks, cliques = figure.subplots(), comparison.mean_ranks, comparison.cliques()
    count, half = len(ranks), (len(ranks) + 1) // 2
    top = 0.6 + 0.4 * len(cliques)
    for position, (name, rank) in enumerate(ranks.items()):
        left = position < half
        depth, edge = top + (position if left else count - 1 - position), 0.9 if left else count + 0.1
        axes.plot([rank, rank, edge], [0, depth, depth], color=INK, linewidth=0.8, clip_on=False)
        axes.text(edge, depth, f" {short(name, 28)} ({rank:.2f}) ", ha="right" if left else "left", va="center")
    for level, clique in enumerate(cliques):
        axes.hlines(
            0.4 + 0.4 * level, ranks[clique[0]] - 0.02, ranks[clique[-1]] + 0.02, color=ORANGE, linewidth=3.5, zorder=3
        )
    axes.set(xlim=(1, count), ylim=(top + half - 0.5, 0), yticks=[], title="Mean rank (lower is better)")
    axes.xaxis.tick_top()
    axes.locator_params(axis="x", integer=True)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)


def importance(table: pd.DataFrame, figure: Any) -> None:
    by_protocol = table.groupby("protocol", sort=False)
    order = table.groupby("measure")["regret_rise"].mean().nlargest(15).index[::-1]
    for axes, (protocol, rows) in zip(
        figure.subplots(1, len(by_protocol), sharey=True, squeeze=False)[0], by_protocol, strict=True
    ):
        rises = rows.pivot_table("regret_rise", "measure", "selector").loc[order]
        keys = [axes.plot(100 * column.to_numpy(), range(len(order)), "o", alpha=0.8)[0] for _, column in rises.items()]
        axes.axvline(0, color=GREY, zorder=0)
        axes.set(title=protocol.replace("_", " "), xlabel="rise in regret, points")
        axes.set_yticks(range(len(order)), map(short, order))
    figure.legend(keys, [" " + short(name) for name in rises.columns], loc="outside lower center", ncols=6)


def domains(plane: pd.DataFrame, errors: pd.DataFrame, figure: Any) -> None:
    """Measures are placed by rank, since some span many orders of magnitude. The ticks give their values."""
    best = errors.le(errors.min(axis=1) + TIE, axis=0)
    names = best.sum().nlargest(MOST_PANELS).index
    points, sole = plane.rank(pct=True).to_numpy(), (best.sum(axis=1) == 1).to_numpy()
    ticks = [0.1, 0.5, 0.9]
    labels = [
        [f"{value:.2g}" for value in column.quantile(ticks, interpolation="nearest")] for _, column in plane.items()
    ]
    for position, name in enumerate(names, start=1):
        axes, wins = figure.add_subplot(*panel_grid(len(names)), position), best[name].to_numpy()
        kinds = (
            (~wins, "#d5dae0", "loses"),
            (wins & ~sole, BLUE, "ties for best"),
            (wins & sole, ORANGE, "best alone"),
        )
        for chosen, colour, label in kinds:
            axes.scatter(
                *points[chosen].T, color=colour, s=np.clip(4000 / len(points), 5, 25), linewidths=0, label=label
            )
        axes.set(title=short(name, 28), xlabel=short(plane.columns[0]), ylabel=short(plane.columns[1]))
        axes.set_xticks(ticks, labels[0])
        axes.set_yticks(ticks, labels[1])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, markerscale=2)


def panel_grid(count: int) -> tuple[int, int]:
    columns = 3 if count <= 9 else 4
    return -(-min(count, MOST_PANELS) // columns), columns
