"""Charts of a classifier-selection study."""

from typing import Any

import numpy as np
import pandas as pd

from metaselect.report.charts import BLUE, GREY, INK, ORANGE, is_narrow, name_points, short, short_labels
from metaselect.studies.selection.comparison import Comparison
from metaselect.studies.selection.holdout import protocol_name
from metaselect.studies.selection.scores import TIE

MOST_PANELS, MOST_NAMED_POINTS = 20, 5000


def _panels(figure: Any, count: int) -> Any:
    """Side by side, or on a phone one above the other."""
    return figure.subplots(*((count, 1) if is_narrow(figure) else (1, count)), sharey=True, squeeze=False).ravel()


def scores(table: pd.DataFrame, figure: Any) -> None:
    panels = _panels(figure, 2)
    selectors = list(table["selector"].unique())
    for axes, name, title in zip(panels, ("tied_accuracy", "regret"), ("Picks a (tied) winner", "Regret"), strict=True):
        for offset, colour, (protocol, rows) in zip(
            (-0.12, 0.12), (BLUE, ORANGE), table.groupby("protocol", sort=False), strict=False
        ):
            place = rows["selector"].map(selectors.index) + offset
            axes.hlines(place, rows[f"{name}_low"], rows[f"{name}_high"], color=colour)
            axes.plot(rows[name], place, "o", color=colour, label=protocol_name(protocol))
        axes.set_title(title)
    panels[0].set_yticks(range(len(selectors)), short_labels(selectors))
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=1 if is_narrow(figure) else 2
    )


def critical_difference(comparison: Comparison, figure: Any) -> None:
    axes, ranks, cliques = figure.subplots(), comparison.mean_ranks, comparison.cliques()
    axes.scatter(ranks, range(len(ranks)), color=INK, zorder=3)
    axes.set_yticks(range(len(ranks)), short_labels(ranks.index, 22))
    axes.grid(axis="y", color="#e8ebee")
    row_of, edge = {name: row for row, name in enumerate(ranks.index)}, len(ranks) + 0.2
    for level, clique in enumerate(cliques):
        axes.vlines(
            edge + 0.04 * len(ranks) * level, row_of[clique[0]] - 0.2, row_of[clique[-1]] + 0.2, ORANGE, linewidth=3
        )
    axes.set(
        xlim=(0.8, edge + 0.04 * len(ranks) * len(cliques)),
        ylim=(len(ranks) - 0.5, -0.5),
        xlabel="mean rank (1 is best)",
    )
    axes.set_xticks(range(1, len(ranks) + 1, -(-len(ranks) // 8)))


def importance(table: pd.DataFrame, figure: Any) -> None:
    by_protocol = table.groupby("protocol", sort=False)
    order = table.groupby("measure")["regret_rise"].mean().nlargest(15).index[::-1]
    for axes, (protocol, rows) in zip(_panels(figure, len(by_protocol)), by_protocol, strict=True):
        rises = rows.pivot_table("regret_rise", "measure", "selector").reindex(order)
        keys = [axes.plot(100 * column.to_numpy(), range(len(order)), "o", alpha=0.8)[0] for _, column in rises.items()]
        axes.axvline(0, color=GREY, zorder=0)
        axes.set(title=protocol_name(protocol), xlabel="rise in regret, points")
        axes.set_yticks(range(len(order)), map(short, order))
    figure.legend(
        keys,
        [" " + short(name) for name in rises.columns],
        loc="outside lower center",
        ncols=2 if is_narrow(figure) else 6,
    )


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
        axes, wins = figure.add_subplot(*panel_grid(len(names), is_narrow(figure)), position), best[name].to_numpy()
        kinds = (
            (~wins, "#d5dae0", "loses"),
            (wins & ~sole, BLUE, "ties for best"),
            (wins & sole, ORANGE, "best alone"),
        )
        for chosen, colour, label in kinds:
            axes.scatter(
                *points[chosen].T,
                color=colour,
                s=np.clip(4000 / len(points), 5, 25),
                linewidths=0,
                label=label,
                rasterized=True,
            )
        axes.set(title=short(name, 18), xlabel=short(plane.columns[0]), ylabel=short(plane.columns[1]))
        if len(points) * len(names) <= MOST_NAMED_POINTS or position == 1:
            name_points(axes, points[:MOST_NAMED_POINTS], list(plane.index[:MOST_NAMED_POINTS]))
        axes.set_xticks(ticks, labels[0])
        axes.set_yticks(ticks, labels[1])
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3,
        markerscale=2,
        handletextpad=0,
        columnspacing=0.5,
    )


def panel_grid(count: int, for_phone: bool = False) -> tuple[int, int]:
    columns = 1 if for_phone else 3 if count <= 9 else 4
    return -(-min(count, MOST_PANELS) // columns), columns
