from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metaselect.errors import listing
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, LOG_LOSS, ROC_AUC, is_imbalanced
from metaselect.report.blocks import Block, Code, Grid, Heading, Picture, Text
from metaselect.report.charts import instance_space
from metaselect.report.charts import recommendation as charts
from metaselect.report.pages.profile import title
from metaselect.studies.recommendation.result import Recommendation

MOST_RECALLS = 12
RANKING_HEADS = {"expected_error": "error", "cv_log_loss": "log loss", "forecast_weight": "forecast weight"}


def blocks(result: Recommendation) -> Iterator[Block]:
    yield from title("Model for", result.dataset)
    yield Heading(f"Use {result.best}" if list(result.blend) == [result.best] else "Use this blend")
    members = [(name, result.blend[name], each.component.summary) for name, each in result.members.items()]
    yield Grid(pd.DataFrame(members, columns=["member", "weight", "what it is"]), {"weight": ".0%"})
    yield from _expectation(result)
    yield Text("")
    yield Code(result.code)
    yield from _ranking(result)
    yield from _reasons(result)


def _error_name(result: Recommendation) -> str:
    return "balanced error" if result.aim == BALANCED_ACCURACY else "error"


def _expectation(result: Recommendation) -> Iterator[Block]:
    yield Heading(
        "What to expect on later rows" if result.is_for_later_rows else f"What to expect on new {result.unit}s"
    )
    if result.aim not in (ACCURACY, BALANCED_ACCURACY) and not np.isnan(result.expected_score):
        yield Text(
            "Expected {}: {:.3f} (90% interval {:.3f} to {:.3f}).".format(
                result.aim, result.expected_score, *result.score_interval
            )
        )
    (low, high), error = result.interval, _error_name(result) + " per bag" * result.dataset.is_bagged
    yield Text(
        f"Expected {error}: {result.expected_error:.1%} (90% interval {low:.1%} to {high:.1%}). "
        f"Guessing the largest class: {result.baseline_error:.1%}."
    )
    if scores := result.scores:
        yield Text(
            f"AUC: {scores[ROC_AUC]:.3f}, where 0.5 is chance and 1 is perfect. "
            f"Log loss: {scores[LOG_LOSS]:.3f}, where 0 means sure and right."
        )
        if is_imbalanced(result.counts) or result.aim != ACCURACY:
            recalls = result.recalls.dropna().sort_values(kind="stable")
            shown = ", ".join(f"{recall:.0%} of {name!r}" for name, recall in recalls[:MOST_RECALLS].items())
            more = f", and more of each of the other {len(recalls) - MOST_RECALLS}" * (len(recalls) > MOST_RECALLS)
            yield Text(f"Recall: it finds {shown}{more}.")
    if result.time_column is not None:
        yield Text(f"The latest rows by {result.time_column!r} were tested by models of earlier ones.", quiet=True)
    elif result.drift and not result.drift["found"]:
        yield Text(
            "The latest rows by {column!r} do not clearly fare worse: {later_error:.1%}.".format(**result.drift),
            quiet=True,
        )
    yield from map(Text, result.warnings)


def _ranking(result: Recommendation) -> Iterator[Block]:
    ranking = result.ranking
    yield Heading("Each classifier alone")
    sentence = f"The best single classifier is {result.best}."
    if loses := result.single_loses:
        sentence += (
            f" In place of the blend, it would change the {_error_name(result)} by {100 * loses['error']:+.1f} points "
            f"and the log loss by {loses['log_loss']:+.3f}."
        )
    yield Text(sentence + f" It cannot be told apart from {listing(result.ties, 5)}." * bool(result.ties))
    table = ranking[["classifier", "status", *RANKING_HEADS]].dropna(axis=1, how="all").rename(columns=RANKING_HEADS)
    table["what it is"] = table["classifier"].map(result.summaries)
    yield Grid(
        table.rename(columns={"error": _error_name(result)}), {_error_name(result): ".1%", "forecast weight": ".0%"}
    )
    yield Text(
        "verified: tested on held-out rows. stopped early: tested on a smaller sample only. predicted: forecast from "
        "the measures. The forecast weight decides which classifiers are tested.",
        quiet=True,
    )
    caption = "The error of the blend and of each classifier, with 90% intervals."
    yield Picture("ranking", caption, partial(charts.ranking, result), (9, 1.6 + 0.24 * len(ranking)))


def _reasons(result: Recommendation) -> Iterator[Block]:
    yield Heading("Why these members")
    if len(transformations := result.transformations):
        yield Grid(transformations, {"weight": ".0%"})
        measure = transformations.columns[1]
        yield Text(
            f"{measure}: {result.measure_summaries.get(measure, 'the complexity')}, after each transformation. "
            "The less complex start with more weight, and held-out bags settle it.",
            quiet=True,
        )
        return
    reasons = result.reasons[["measure", "summary", "percentile", "favours", "effect"]]
    yield Grid(reasons.rename(columns={"summary": "what it says"}), {"percentile": ".0f", "effect": "+.1%"})
    yield Text(
        "percentile: where this table's value lies among the known tables. effect: what that value adds to the "
        "forecast weight of the member that it favours.",
        quiet=True,
    )
    yield Heading("Most similar known data sets")
    yield Grid(result.similar.rename(columns={"best": "best there"}), {"distance": ".2f", "error": ".1%"})
    yield Text("distance: the typical gap between the ranks of their measures and these, from 0 to 1.", quiet=True)
    if result.dataset.name in set(result.similar["source"]):
        yield Text(
            f"{result.dataset.name!r} itself is among them, so the forecast may have learnt from it.", quiet=True
        )
    if result.known_members:
        yield Heading("This table among the known ones", html_only=True)
        yield _map(result)
    yield Heading("All measures", html_only=True)
    measures = result.tables()["measures"]
    measures["what it says"] = measures["measure"].map(result.measure_summaries)
    yield Grid(measures, {"percentile": ".0f"}, html_only=True)


def _map(result: Recommendation) -> Picture:
    """It is only worked out when it is drawn, which the terminal never does."""
    caption = (
        "The knowledge base's problems in their instance space. The shading is where a classifier's error tends to be "
        "within a point of the best."
    )
    names = result.known_members
    size, phone_height = instance_space.sizes(len(names))

    def draw(figure: Any) -> None:
        space = result.instance_space
        instance_space.footprints(space, names, space.place(result.measures.to_frame().T).iloc[0], figure)

    return Picture("instance_space", caption, draw, size, phone_height)
