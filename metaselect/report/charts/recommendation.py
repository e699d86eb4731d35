"""The chart of a recommendation."""

from typing import Any

import numpy as np

from metaselect.report.charts import BLUE, GREY, INK, ORANGE, is_narrow, short_labels
from metaselect.studies.recommendation.result import Recommendation

COLOURS = {"verified": BLUE, "stopped early": ORANGE, "predicted": GREY}


def ranking(result: Recommendation, figure: Any) -> None:
    axes, table = figure.subplots(), result.ranking
    for status, rows in table.groupby("status"):
        axes.hlines(rows.index, 100 * rows["low"], 100 * rows["high"], color=COLOURS[status])
        axes.scatter(100 * rows["expected_error"], rows.index, color=COLOURS[status], label=status)
    axes.hlines(-1, *(100 * np.array(result.interval)), color=INK)
    axes.scatter(100 * result.expected_error, -1, color=INK, marker="D")
    if result.baseline_error < 1.5 * table["high"].max():
        axes.axvline(100 * result.baseline_error, color=INK, linestyle=":", label="guessing the largest class")
    axes.set_yticks(np.arange(-1, len(table)), ["the blend", *short_labels(table["classifier"], 18)])
    axes.set(xlabel="error, %", xlim=(0, None), ylim=(len(table) - 0.5, -1.5))
    figure.legend(loc="outside lower center", ncols=2 if is_narrow(figure) else 4)
