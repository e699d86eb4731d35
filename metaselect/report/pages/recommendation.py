from collections.abc import Iterator
from functools import partial

from metaselect.errors import listing
from metaselect.report.blocks import Block, Code, Grid, Heading, Picture, Text
from metaselect.report.charts import recommendation as charts
from metaselect.report.pages.profile import title
from metaselect.studies.recommendation.result import Recommendation


def blocks(result: Recommendation) -> Iterator[Block]:
    error, (low, high) = "error" if result.aim == "accuracy" else "balanced error", result.interval
    yield from title("Classifier for", result.dataset)
    yield Heading(f"Use {result.best}")
    yield Text(
        f"Expected {error}: {result.expected_error:.1%} (90% interval {low:.1%} to {high:.1%}). "
        f"Guessing the largest class: {result.baseline_error:.1%}."
    )
    if result.ties:
        yield Text(f"It cannot be told apart from {listing(result.ties, 5)}.")
    yield from map(Text, result.warnings)
    yield Text("")
    yield Code(result.code)
    yield from _ranking(result)
    yield from _reasons(result)


def _ranking(result: Recommendation) -> Iterator[Block]:
    ranking = result.ranking
    errors = {"expected_error": "expected", "cv_error": "CV error", "cv_balanced_error": "CV balanced"}
    table = ranking[["classifier", "expected_error", "status", "folds", *list(errors)[1:]]].rename(columns=errors)
    table["classifier"] = ranking["tied_with_best"].map({True: "= ", False: "  "}) + ranking["classifier"]
    yield Heading("Ranking")
    yield Grid(table if ranking["folds"].any() else table.iloc[:, :3], dict.fromkeys(errors.values(), ".1%"))
    yield Text("= marks the best and its ties. 'Expected' combines the forecast with the folds seen.", quiet=True)
    caption = "Each classifier's expected error with its 90% interval."
    yield Picture("ranking", caption, partial(charts.ranking, result), (9, 1.3 + 0.24 * len(ranking)))


def _reasons(result: Recommendation) -> Iterator[Block]:
    yield Heading("Measures that mattered")
    reasons = result.reasons[["measure", "summary", "value", "percentile", "effect"]]
    yield Grid(
        reasons.rename(columns={"summary": "what it says", "percentile": "pct"}), {"pct": ".0f", "effect": "+.1%"}
    )
    yield Text(
        f"pct: the percentile among known tables. effect: what the value adds to the lead of {result.best}.", quiet=True
    )
    yield Heading("Most similar known data sets")
    yield Grid(result.similar.rename(columns={"best": "best there"}), {"distance": ".2f", "error": ".1%"})
    yield Heading("All measures", html_only=True)
    yield Grid(result.tables()["measures"], {"percentile": ".0f"}, html_only=True)
