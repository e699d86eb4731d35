from collections.abc import Iterator
from functools import partial

import pandas as pd

from metaselect import defaults
from metaselect.data.dataset import Dataset
from metaselect.errors import counted
from metaselect.report.blocks import Block, Grid, Heading, Picture, Text
from metaselect.report.charts import profile as charts
from metaselect.studies.profile.result import Profile

HARDEST = 100
HARDNESS = "hardness: 0 where the models are sure of a row's class, and 1 where they are sure of another."


def blocks(profile: Profile) -> Iterator[Block]:
    yield from title("Complexity of", profile.dataset)
    if profile.shows_diagnosis:
        yield Heading("Verdict")
        yield from map(Text, profile.verdict)
        yield Heading("What to do next")
        yield from (Text(f"{number}. {line}") for number, line in enumerate(profile.advice, start=1))
        yield from _features(profile)
        yield from _classes(profile)
        yield from _rows(profile)
    yield from _measures(profile)
    if not profile.shows_diagnosis and profile.per_class.size:
        is_wide = len(profile.per_class) > 6
        yield Heading("Measures per class", html_only=is_wide)
        yield Grid(profile.per_class.T.reset_index(names="measure", allow_duplicates=True), html_only=is_wide)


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
        size = (7, 1 + 0.2 * len(bounded))
        yield Picture("measures", "Each measure on its scale of 0 to 1.", partial(charts.measures, bounded), size)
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
        is_sortable=False,
    )
    yield Text(
        "Higher is harder, except where starred. shuffled: the value when labels are random. "
        "pct: the percentile among known tables of a like size."
        + " sd: the spread between samples." * profile.is_sampled
        + " The feature and linear measures are means over pairs of classes, so they understate the whole task."
        * (len(profile.dataset.classes) > 2),
        quiet=True,
    )


def _features(profile: Profile) -> Iterator[Block]:
    yield Heading("Features, most telling first")
    features = profile.features[["feature", "importance", "alone", "needed"]]
    yield Grid(features, dict.fromkeys(features.columns[1:], ".0%"), terminal_rows=5)
    yield Text(
        "alone: how much of the error of guessing the column removes by itself, gaps included. needed: how much the "
        "models lose when it is shuffled, which counts interactions. The importance combines both.",
        quiet=True,
    )


def _classes(profile: Profile) -> Iterator[Block]:
    diagnosis = profile.diagnosis
    yield Heading("Classes, hardest first")
    yield Grid(profile.classes[["class", "rows", "hardness", "recall", *defaults.CLASS_COLUMNS]], {"recall": ".0%"}, 6)
    terms = " ".join(f"{name}: {meaning}." for name, meaning in defaults.CLASS_COLUMNS.items())
    yield Text(f"{HARDNESS} recall: the share of the class that the models find. {terms}", quiet=True)
    many = len(diagnosis.class_names) > 2
    if len(profile.pairs):
        yield Heading("Classes that get confused", html_only=not many)
        side = min(7.5, 2.6 + 0.3 * len(diagnosis.class_names))
        caption = "The percentage of each class whose nearest row is of another class."
        yield Picture("class_pairs", caption, partial(charts.class_pairs, diagnosis), (side + 1.4, side), 3.7)
        pairs = profile.pairs.rename(columns={"confused_rows": "rows", "confusion": "share of both"})
        yield Grid(pairs, {"rows": ",.0f", "share of both": ".1%"}, terminal_rows=5, html_only=not many)


def _rows(profile: Profile) -> Iterator[Block]:
    suspects, names = profile.suspects, {"looks_like": "looks like"}
    yield Heading(f"Likely wrong labels: {len(suspects):,}")
    numbering = "row: its line in a file, where the header is line 1, or its position from 1 in a frame."
    if len(suspects):
        shown = suspects.drop(columns=["hardness", defaults.DISAGREEING_NEIGHBOURS]).rename(columns=names)
        yield Grid(shown, {"row": "d", "probability": ".1%"}, terminal_rows=8)
        yield Text(
            f"{numbering} probability: that of its own label, by models that never saw it. "
            "The HTML report has the whole list, and --save ranks every row.",
            quiet=True,
        )
    yield Heading("Map", html_only=True)
    caption = "Up to 5,000 rows on two principal components. Classes that mix here may part in other directions."
    yield Picture("map", caption, partial(charts.row_map, profile.diagnosis), (9.6, 5), 7)
    hardest = profile.diagnosis.hardest(HARDEST)
    yield Heading(f"The {len(hardest)} hardest rows", html_only=True)
    yield Grid(hardest.rename(columns=names), {"row": "d"}, html_only=True)
    yield Text(f"{numbering} {HARDNESS}", quiet=True, html_only=True)
