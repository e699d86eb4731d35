from collections.abc import Iterator
from functools import partial

from metaselect.errors import listing
from metaselect.report.blocks import Block, Grid, Heading, Picture, Text
from metaselect.report.charts import ranking as charts
from metaselect.report.pages.profile import title
from metaselect.studies.transformation.result import Ranking


def blocks(ranking: Ranking) -> Iterator[Block]:
    table, order_by = ranking.table, ranking.order_by
    yield from title("Transformations of", ranking.dataset)
    yield Heading(f"Least complex by {order_by}: {ranking.best}")
    if ranking.ties:
        yield Text(f"On these data it cannot be told apart from {listing(ranking.ties, 12)}.")
    elif len(table) > 1 and not ranking.lower_errors:
        yield Text("It is clearly ahead of every other candidate.")
    if table.index[0] != ranking.best:
        yield Text(f"{table.index[0]!r} comes first, but keeps a row for each member, which a pipeline cannot follow.")
    if ranking.lower_errors:
        yield Text(f"It is not among those with the lowest errors: {listing(ranking.lower_errors, 5)} did better.")
    names = [("= " if tied else "  ") + name for name, tied in table["tied_with_best"].items()]
    errors = ranking.errors + ranking.balanced_errors
    # Headers break at spaces, which keeps the table within 80 columns.
    shown = table[ranking.measures + errors].rename(columns={name: name.replace("_", " ") for name in ranking.measures})
    shown.insert(0, "transformation", names, allow_duplicates=True)
    yield Grid(shown, dict.fromkeys(errors, ranking.settings.score.loss_format))
    yield Text("= marks the best and its ties. Errors are cross-validated and counted per case.", quiet=True)
    summaries = {each.label: each.component.summary for each in ranking.settings.measures}
    yield Text(" ".join(f"{name}: {summaries[name]}." for name in ranking.measures if summaries.get(name)), quiet=True)
    if ranking.balanced_errors:
        yield Text("The classes are imbalanced, so the mean error over the classes is shown too.", quiet=True)

    unusual = table[table["score"] != table[order_by]]
    if len(unusual):
        yield Heading("Placed by their own level under shuffled labels")
        yield Text("These are measured on other rows than the rest, which moves the measure by itself.", quiet=True)
        yield Grid(
            unusual[["rows", order_by, "shuffled", "score"]].rename(columns={"score": "counts as"}).reset_index()
        )
    if ranking.errors and len(table) > 2:
        yield Heading("Rank correlation of complexity with error")
        yield Grid(
            ranking.correlations.T.rename_axis(index="error", columns=None).reset_index(),
            dict.fromkeys(ranking.measures, ".2f"),
        )
    if panels := len(charts.planes(ranking)):
        caption = "The candidates by rank. Orange: the best and its ties. On a logarithmic axis, 0 is drawn lowest."
        phone_height = 2.7 * panels + 0.1 * min(len(table), charts.MOST_IN_LEGEND)
        size = (10, max(3.2, 2.7 * -(-panels // 3)))
        yield Picture(
            f"{ranking.dataset.name}-projections", caption, partial(charts.projections, ranking), size, phone_height
        )
