"""The commands that answer a question about one data set."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from metaselect import defaults
from metaselect.cli import output
from metaselect.errors import InputError
from metaselect.experiment import DEFAULT_OUTPUT

if TYPE_CHECKING:
    from metaselect.data.dataset import Dataset
    from metaselect.progress import Progress
    from metaselect.studies.result import Result

FILE = click.Path(dir_okay=False, path_type=Path)


def _split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [part for value in values for part in value.split(",") if part]


def _columns(name: str, text: str) -> Any:
    return click.option(name, metavar="COL,COL", multiple=True, callback=_split, help=text)


_READING = {
    "target": click.option("--target", metavar="COL", help="The class column: a name, or a position from 1."),
    "ignore": _columns("--ignore", "Leave these columns out."),
    "keep": _columns("--keep", "Keep these although they look like identifiers."),
    "categorical": _columns("--categorical", "Read these as categories."),
    "text": _columns("--text", "Read these as free text."),
    "missing": click.option("--missing", metavar="TEXT", multiple=True, help="One more text that means a gap."),
    "header": click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    "separator": click.option("--separator", help="One character, 'tab' or 'space'."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    "date_order": click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
    "encoding": click.option("--encoding", help="The text encoding, such as cp1250."),
    "sheet": click.option("--sheet", help="The sheet of a workbook."),
    "exact_labels": click.option("--exact-labels", is_flag=True, help="Take the labels exactly as they are spelt."),
    "group": click.option("--group", metavar="COL", help="A column whose rows belong together, such as a patient."),
    "bag": click.option("--bag", metavar="COL", help="The column that names each row's bag."),
    "positive": click.option("--positive", metavar="CLASS", help="The positive class. A bag has it if any row does."),
}
_SHARED = [
    click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Fixes every random draw."),
    click.option("--report", type=FILE, help="Also write a self-contained HTML page."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("--track", is_flag=True, help="Log the result to MLflow."),
    click.option("--output", "root", type=Path, default=DEFAULT_OUTPUT, help="Where --track writes."),
]
_METRIC = click.option("--metric", type=click.Choice(["euclidean", "gower"]), default="euclidean", help="The distance.")


def _study(function: "Callable[..., Result]") -> click.Command:
    """Make a command that reads DATA, hands it to `function`, and shows, saves and logs what comes back."""

    @functools.wraps(function)
    def command(data: str, report: Path | None, as_json: bool, track: bool, root: Path, **options: Any) -> None:
        from metaselect.data.load import load

        _check_targets(data, [report, options.get("save")])
        if track:
            from metaselect.experiment.tracking import Tracker

            tracker = Tracker(root)
        dataset = load(data, **{key: options.pop(key) for key in _READING})
        output.notes(dataset.all_notes())
        with output.progress() as progress:
            result = function(dataset, progress, **options)
        if report:
            result.report(report)
            output.note(f"Wrote {report}")
        output.present(result, as_json, told=dataset.all_notes())
        if track:
            from metaselect.experiment import record

            folder = record.write_single(result, root, function.__name__, dataset, options)
            output.note(f"Logged {folder} as MLflow run {tracker.log_later(folder)}")
        sys.exit(1 if result.failures else 0)

    decorated = command
    for decorator in reversed([click.argument("data"), *_READING.values(), *_SHARED]):
        decorated = decorator(decorated)
    return click.command(epilog="DATA is a file, a bundled sample such as sample:pima, or openml:ID.")(decorated)


def _check_targets(data: str, paths: list[Path | None]) -> None:
    """Find out before the work, not after it, that a file cannot be written."""
    taken = [Path(data)]
    for path in filter(None, paths):
        if any(path.resolve() == other.resolve() for other in taken):
            raise InputError(f"Writing {path} would overwrite the data or another output. Choose another name.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        taken.append(path)


@_study
@click.option("--measures", metavar="F1,N1", help="Only these measures or families, or 'all'; no verdict then.")
@_METRIC
@click.option("--max-rows", type=click.IntRange(100), default=100_000, help="Measure larger tables on samples.")
@click.option("--exact", is_flag=True, help="Use every row, however many.")
@click.option("--save", type=FILE, help="Write each row's hardness as CSV.")
def profile(
    dataset: "Dataset", progress: "Progress", max_rows: int, exact: bool, save: Path | None, **options: Any
) -> "Result":
    """Tell how hard a problem is, why, and where."""
    from metaselect.data.stored import write_table
    from metaselect.studies.profile.study import profile

    result = profile(dataset, max_rows=None if exact else max_rows, progress=progress, **options)
    if save:
        write_table(result.rows, save)
    return result


@_study
@click.option(
    "--budget", type=click.FloatRange(0), metavar="SECONDS", help="Bound the time; 0 uses the measures alone."
)
@click.option(
    "--aim", type=click.Choice(["accuracy", "balanced_accuracy"]), default="accuracy", help="What to be good at."
)
@click.option("--knowledge", type=Path, metavar="FOLDER", help="A knowledge base, or any classifier-selection result.")
@click.option("--meta-learner", metavar="NAME", help="The meta-learner that ranks the classifiers.")
def recommend(dataset: "Dataset", progress: "Progress", **options: Any) -> "Result":
    """Pick a classifier, and tell the error to expect."""
    from metaselect.studies.recommendation.study import recommend

    return recommend(dataset, progress=progress, **options)


@_study
@click.option("--transformations", metavar="NAME,NAME", help="The candidates; min_member=COL names a column.")
@click.option("--order-by", default=defaults.ORDER_BY, metavar="MEASURE", help="The measure that decides. Default: N1.")
@_METRIC
@click.option("--scoring", default="accuracy", metavar="SCORE", help="The score of the classifiers.")
@click.option("--errors/--no-errors", default=True, help="Whether to add the 1-NN and 3-NN errors.")
@click.option("--save", type=FILE, help="Write the table after the best transformation, as CSV.")
def transform(
    dataset: "Dataset",
    progress: "Progress",
    transformations: str | None,
    errors: bool,
    save: Path | None,
    **options: Any,
) -> "Result":
    """Rank ways to turn bags into rows, or a table into an easier one."""
    from metaselect.studies.transformation.result import check_saveable
    from metaselect.studies.transformation.study import rank_transformations

    if save:
        check_saveable(save)
    candidates = None if transformations is None else [_candidate(text) for text in transformations.split(",")]
    result = rank_transformations(
        dataset, transformations=candidates, classifiers=None if errors else [], progress=progress, **options
    )
    if save:
        result.save(save)
        output.note(f"Wrote {save}, after {result.best}")
    return result


def _candidate(text: str) -> dict[str, Any]:
    """In NAME=VALUE, the value is that of the transformation's required parameter."""
    from metaselect.registry.components import Transformation
    from metaselect.registry.lookup import installed

    name, _, value = text.strip().partition("=")
    if not value:
        return {"name": name}
    required = installed().choose(Transformation, name).missing_params()
    if not required:
        raise InputError(f"The transformation {name!r} has no parameter that needs a value.")
    return {"name": name, "params": {required[0]: value}, "label": f"{name} {value}"}


COMMANDS = [profile, recommend, transform]
