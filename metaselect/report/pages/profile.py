from collections.abc import Iterator
from functools import partial

import pandas as pd

from metaselect import defaults
from metaselect.data.dataset import Dataset
from metaselect.errors import counted
from metaselect.report.blocks import Block, Grid, Heading, Picture, Text
from metaselect.report.charts import profile as charts
from metaselect.studies.profile.result import Profile


def blocks(profile: Profile) -> Iterator[Block]:
    yield from title("Complexity of", profile.dataset)
    if profile.shows_diagnosis:
        yield Heading("Verdict")
        yield from map(Text, profile.verdict)
    yield from _measures(profile)
    if profile.shows_diagnosis:
        yield from _classes(profile)
        yield from _rows(profile)


def title(words: str, dataset: Dataset) -> Iterator[Block]:
    unit = "bag" if dataset.is_bagged else "group"
    groups = "" if dataset.groups is None else f" in {counted(len(dataset.group_names), unit)}"
    yield Heading(f"{words} {dataset.name}", is_title=True)
    yield Text(
        f"{counted(len(dataset), 'row')}{groups}, {counted(len(dataset.table.columns), 'feature')}, "
        f"{len(dataset.classes):,} classes in {dataset.target!r}",
        quiet=True,
    )


def _measures(profile: Profile) -> Iterator[Block]:
    table = profile.measures
    yield Heading("Measures")
    bounded = table[table["higher_is_harder"] & table["is_normalised"]]
    if len(bounded) > 1:
        yield Picture("measures", "Each measure on its scale of 0 to 1.", partial(charts.measures, bounded), (9, 3.4))
    rows = []
    for family, members in table.groupby("family", sort=False):
        rows.append({"measure": "", "what it says": family.upper()})
        for name, row in members.iterrows():
            shown = {"measure": name + ("" if row["higher_is_harder"] else "*"), "what it says": row["summary"]}
            rows.append(
                shown
                | {"value": row["value"], "sd": row["spread"], "shuffled": row["shuffled"], "pct": row["percentile"]}
            )
    frame = pd.DataFrame(rows)
    yield Grid(
        frame[[name for name in frame if name == "value" or frame[name].notna().any()]],
        {"pct": ".0f"},
        terminal_rows=200,
    )
    yield Text(
        "Higher is harder, except where starred. shuffled: the value when labels are random. "
        "pct: the percentile among known tables.",
        quiet=True,
    )


def _classes(profile: Profile) -> Iterator[Block]:
    diagnosis = profile.diagnosis
    yield Heading("Classes, hardest first")
    yield Grid(profile.classes[["class", "rows", *defaults.CLASS_COLUMNS, "hardness"]], terminal_rows=6)
    many = len(diagnosis.class_names) > 2
    if len(profile.pairs):
        yield Heading("Classes that get confused", html_only=not many)
        side = min(7.5, 2.6 + 0.3 * len(diagnosis.class_names))
        caption = "The share of each class whose nearest row is of another class."
        yield Picture("class_pairs", caption, partial(charts.class_pairs, diagnosis), (side + 1.4, side))
        pairs = profile.pairs.rename(columns={"confused_rows": "rows", "confusion": "share of both"})
        yield Grid(pairs, {"rows": ",.0f", "share of both": ".1%"}, terminal_rows=5, html_rows=10, html_only=not many)
    yield Heading("Features that separate best")
    features = profile.features[["feature", "separation"]].rename(columns={"separation": "variance between classes"})
    yield Grid(features, {"variance between classes": ".1%"}, terminal_rows=5, html_rows=15)


def _rows(profile: Profile) -> Iterator[Block]:
    yield Heading("Map", html_only=True)
    caption = "Up to 5,000 rows on two principal components. Classes that mix here may part in other directions."
    yield Picture("map", caption, partial(charts.row_map, profile.diagnosis), (9.6, 5))
    suspects = profile.suspects.rename(columns={"looks_like": "looks like"})
    yield Heading(f"Likely wrong labels: {len(suspects):,}")
    if len(suspects):
        yield Grid(suspects, {"row": "d"}, terminal_rows=8, html_rows=25)
        yield Text("Where classes overlap, many of these are merely on the wrong side of the boundary.", quiet=True)
    yield Heading("Hardest rows", html_only=True)
    hardest = profile.rows.nlargest(15, "hardness").rename(columns={"looks_like": "looks like"})
    yield Grid(hardest, {"row": "d", **dict.fromkeys(hardest.columns[4:], ".2g")}, html_only=True)
