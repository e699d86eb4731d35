from collections.abc import Iterator
from functools import partial

import pandas as pd

from metaselect.data.names import unique_names
from metaselect.errors import counted
from metaselect.report.blocks import Block, Grid, Heading, Picture, Text
from metaselect.report.charts import instance_space
from metaselect.report.charts import selection as charts
from metaselect.studies.selection.holdout import protocol_name
from metaselect.studies.selection.result import Selection
from metaselect.studies.selection.scores import MOST_FREQUENT, SINGLE_BEST


def blocks(result: Selection) -> Iterator[Block]:
    yield Heading(f"Classifier selection on {counted(len(result.problems), 'problem')}", is_title=True)
    yield from map(Text, _findings(result))
    if result.sources["classes"].notna().any():
        yield Heading("Problems per data set")
        yield Grid(result.sources, terminal_rows=12)
    loss = result.score.loss_name
    yield Heading(f"Problems per best classifier, by {loss}")
    yield _winners(result.winners, loss)
    yield Text(f"A tie goes to the classifier with the lowest mean {loss}.", quiet=True)
    if result.balanced_winners is not None:
        yield Heading("The same by balanced error")
        yield _winners(result.balanced_winners, "balanced error")
        yield Text(
            f"{counted(result.imbalanced_problems, 'problem is', 'problems are')} imbalanced, and there plain error "
            "rewards missing the rare class. To judge the whole study this way, set 'scoring: balanced_accuracy'.",
            quiet=True,
        )
    for protocol, scores in result.scores.groupby("protocol", sort=False):
        yield Heading(f"Selection accuracy, {protocol_name(str(protocol))}")
        yield _scores(scores)
    if len(result.scores):
        yield Text(
            "A selector picks a classifier from a problem's measures. "
            f"Regret is the chosen classifier's {loss} less the lowest. The gap is the regret of the single best "
            "classifier over all these problems. 'Measures shuffled' is the gap that a selector closes when each "
            "problem gets another problem's measures.",
            quiet=True,
        )
        if result.luck >= 0:
            yield Text(f"About {result.luck:.0%} of the gap is the luck of the folds, which no selector can close.")
        size = (9, 1.4 + 0.4 * result.scores["selector"].nunique())
        yield Picture(
            "scores", "With 95% bootstrap intervals.", partial(charts.scores, result.scores), size, 1.7 * size[1]
        )
    if result.compares_measures and len(differences := result.differences):
        protocol = differences["protocol"].iloc[-1]
        yield Heading(f"Differences in regret, {protocol_name(protocol)}")
        pairs = differences[differences["protocol"] == protocol].drop(columns="protocol")
        pairs = pairs[pairs["first"].ne(MOST_FREQUENT) & pairs["second"].ne(MOST_FREQUENT)]
        yield Grid(pairs.rename(columns={"p_holm": "p"}), dict.fromkeys(["difference", "low", "high"], "z.4f"))
        yield Text(
            "The first's regret less the second's, with its paired 95% interval. p: Wilcoxon's test, with Holm's "
            "correction.",
            quiet=True,
        )
    yield from _tests(result)
    yield from _explanations(result)


def _findings(result: Selection) -> Iterator[str]:
    winner = result.winners.iloc[0]
    yield f"{winner['classifier']} is the best classifier most often, on {winner['wins']:,.0f} of the problems."
    scores = result.scores[~result.scores["selector"].isin([SINGLE_BEST, MOST_FREQUENT])]
    for protocol, rows in scores.groupby("protocol", sort=False):
        best = rows.sort_values("regret").iloc[0]
        if best["gap_closed_low"] > 0:
            outcome = f"choosing by {best['selector']} closes {best['gap_closed']:.0%} of the gap to a perfect choice"
        else:
            outcome = "no way of choosing by the measures clearly beats always using one classifier"
        yield f"With {protocol_name(str(protocol))}, {outcome}."


def _winners(winners: pd.DataFrame, loss: str) -> Grid:
    table = winners.rename(columns=lambda name: name.replace("_", " ").replace("error", loss))
    return Grid(table, dict.fromkeys(table.columns[1:], ".4g") | {f"mean {loss}": ".4f"})


def _scores(scores: pd.DataFrame) -> Grid:
    names = {"accuracy": "winner named", "tied_accuracy": "any tied winner", "gap_closed": "gap closed"}
    table = scores.sort_values("regret")[["selector", "accuracy", "tied_accuracy", "regret", "gap_closed"]]
    bounds = scores[["gap_closed_low", "gap_closed_high"]].dropna()
    table["95% interval of the gap closed"] = pd.Series(
        [f"{low:z.0%} to {high:z.0%}" for low, high in bounds.to_numpy()], bounds.index, dtype=object
    )
    table["measures shuffled"] = scores["shuffled_gap_closed"]
    formats = dict.fromkeys(names.values(), "z.1%") | {"regret": ".4f", "measures shuffled": "z.0%"}
    return Grid(table.rename(columns=names), formats)


def _tests(result: Selection) -> Iterator[Block]:
    for name, comparison in result.comparisons.items():
        among, _, protocol = name.partition("_")
        yield Heading(f"Rank tests: {among}" + f", {protocol_name(protocol)}" * bool(protocol), html_only=True)
        friedman = f"Friedman's p = {comparison.friedman_p:.2g}. " if comparison.friedman_p >= 0 else ""
        caveat = (
            " Problems that share rows are not independent, so p is too small." if comparison.unit == "problems" else ""
        )
        caption = (
            f"{friedman}A bar joins methods that Wilcoxon's test with Holm's correction cannot tell apart "
            f"at 5%, over {comparison.units:,} {comparison.unit}.{caveat}"
        )
        size = (7, 0.8 + 0.24 * len(comparison.mean_ranks))
        yield Picture(f"critical_difference-{name}", caption, partial(charts.critical_difference, comparison), size)


def _explanations(result: Selection) -> Iterator[Block]:
    if len(result.importance):
        yield Heading("Measures that matter", html_only=True)
        caption = "How much worse each selector does on held-out problems when one measure is replaced by noise."
        size = (9, 1.5 + 0.22 * min(15, result.complexity.shape[1]))
        yield Picture("importance", caption, partial(charts.importance, result.importance), size, 1.9 * size[1])
    if len(result.plane) == 2 and len(result.problems) > 1:
        yield Heading("Domains of competence", html_only=True)
        draw = partial(charts.domains, result.complexity[result.plane], result.losses)
        size = (9, 0.4 + 2.6 * charts.panel_grid(result.errors.shape[1])[0])
        phone_height = 0.4 + 2.6 * charts.panel_grid(result.errors.shape[1], for_phone=True)[0]
        yield Picture(
            "domains", "Where each classifier is best. The axes are spaced by rank.", draw, size, phone_height
        )
    if (space := result.instance_space) is not None:
        yield Heading("Footprints in the instance space", html_only=True)
        caption = (
            "The plane in which the measures and the classifiers' regrets vary most linearly. A classifier is good "
            f"where it is within {space.tolerance:g} of the best, and its footprint is shaded. Each axis names its "
            "main measures."
        )
        names = list(space.footprints.index[: instance_space.MOST_PANELS])
        yield Picture(
            "instance_space",
            caption,
            partial(instance_space.footprints, space, names, None),
            *instance_space.sizes(len(names)),
        )
        yield Grid(space.footprints.reset_index(), dict.fromkeys(["good", "area", "purity"], ".0%"), html_only=True)
        yield Text(
            "good: its share of the problems. area: its share of the map. density: its problems per area, where the "
            "whole map has 1. purity: the share of its problems on which it is good.",
            quiet=True,
            html_only=True,
        )
    yield Heading("Every problem", html_only=True)
    yield Text(f"Its measures, and then each classifier's {result.score.loss_name}.", quiet=True, html_only=True)
    table = pd.concat([result.complexity, result.losses], axis=1)
    yield Grid(table.set_axis(unique_names(table.columns), axis=1).reset_index(allow_duplicates=True), html_only=True)
