"""The commands that answer a question about one data set, or about two."""

import functools
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import metaselect
from metaselect import defaults
from metaselect.cli import output
from metaselect.cli.first_run import compile_on_two_cores
from metaselect.cli.options import FILE, READING, check_targets, with_options
from metaselect.errors import InputError
from metaselect.experiment import DEFAULT_OUTPUT
lazy from metaselect.data.dataset import Dataset
lazy from metaselect.data.load import load
lazy from metaselect.data.stored import write_table
lazy from metaselect.estimators.meta_select import MetaSelectClassifier
lazy from metaselect.experiment import record
lazy from metaselect.experiment.tracking import Tracker
lazy from metaselect.progress import Progress
lazy from metaselect.registry.components import Transformation
lazy from metaselect.registry.lookup import installed
lazy from metaselect.studies.comparison.study import read_both
lazy from metaselect.studies.result import Result, reading_notes
lazy from metaselect.studies.transformation.result import check_saveable

_SHARED = [
    click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Fixes every random draw."),
    click.option("--report", type=FILE, help="Also write a self-contained HTML page."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("--track", is_flag=True, help="Log the result to MLflow."),
    click.option("--output", "root", type=Path, default=DEFAULT_OUTPUT, help="Where --track writes."),
]
_METRIC = click.option("--metric", type=click.Choice(["euclidean", "gower"]), default="euclidean", help="The distance.")


def _read(sources: tuple[str, ...], options: dict[str, Any]) -> list[Dataset]:
    if len(sources) == 2:
        return read_both(*sources, **options)
    # Every study sorts the rows. Sorted here, the table is not held twice.
    return [load(*sources, **options).in_canonical_order()]


def _study(function: Callable[..., Result], tables: int = 1) -> click.Command:
    """Make a command that reads DATA, hands it to `function`, and shows, saves and logs what comes back."""

    @functools.wraps(function)
    def command(data: Any, report: Path | None, as_json: bool, track: bool, root: Path, **options: Any) -> None:
        sources = (data,) if tables == 1 else data
        check_targets(list(sources), [report, options.get("save")])
        logs_model = options.pop("log_model", False)
        if logs_model and not (track and options["save"]):
            raise InputError("--log-model needs --save and --track.")
        if track:
            tracker = Tracker(root)
        datasets = _read(sources, {key: options.pop(key) for key in READING})
        notes = datasets[0].all_notes() if tables == 1 else reading_notes(datasets)
        output.notes(notes)
        if not options.get("measures"):  # A few measures need few kernels.
            compile_on_two_cores()
        with output.progress() as progress:
            result = function(*datasets, progress, **options)
        if report:
            result.report(report)
            output.note(f"Wrote {report}")
        output.present(result, as_json, told=notes)
        if track:
            folder = record.write_single(result, root, function.__name__, datasets, options)
            run_id = tracker.log_later(folder)
            output.note(f"Logged {folder} as MLflow run {run_id}")
            if logs_model:
                output.note(f"Logged the model as {tracker.log_model(options['save'], run_id)}")
        sys.exit(1 if result.failures else 0)

    decorated = with_options(
        click.argument("data", nargs=tables, metavar=" ".join(["DATA"] * tables)), *READING.values(), *_SHARED
    )(command)
    return click.command(epilog="DATA is a file, a bundled sample such as sample:pima, or openml:ID.")(decorated)


@_study
@click.option("--measures", metavar="F1,N1", help="Only these measures or families, or 'all'; no verdict then.")
@_METRIC
@click.option("--max-rows", type=click.IntRange(100), default=100_000, help="Measure larger tables on samples.")
@click.option("--exact", is_flag=True, help="Use every row, however many.")
@click.option("--save", type=FILE, help="Write each row's hardness as CSV.")
def profile(
    dataset: Dataset, progress: Progress, max_rows: int, exact: bool, save: Path | None, **options: Any
) -> Result:
    """Tell how hard a problem is, why, and where."""
    result = metaselect.profile(dataset, max_rows=None if exact else max_rows, progress=progress, **options)
    if save:
        write_table(result.rows, save)
    return result


@functools.partial(_study, tables=2)
@click.option("--measures", metavar="F1,N1", help="Only these measures or families, or 'all'.")
@_METRIC
def compare(first: Dataset, second: Dataset, progress: Progress, **options: Any) -> Result:
    """Tell how two tables differ. The second may lack labels."""
    return metaselect.compare(first, second, progress=progress, **options)


@_study
@click.option(
    "--budget", type=click.FloatRange(0), metavar="SECONDS", help="Bound the time; 0 uses the measures alone."
)
@click.option("--aim", default="accuracy", metavar="SCORE", help="What to be good at, such as f1 or roc_auc.")
@click.option("--also", metavar="NAME,NAME", help="More registered classifiers to test for the blend.")
@click.option("--members", type=click.IntRange(1), metavar="N", help="The most classifiers that the blend may have.")
@click.option("--knowledge", type=Path, metavar="FOLDER", help="A knowledge base, or any classifier-selection result.")
@click.option("--meta-learner", metavar="NAME", help="The meta-learner that ranks the classifiers.")
@click.option("--save", type=FILE, metavar="MODEL", help="Train the blend on all rows, and write it for `predict`.")
@click.option("--log-model", is_flag=True, help="With --save and --track, log the model to MLflow too.")
def recommend(dataset: Dataset, progress: Progress, save: Path | None, seed: int, **options: Any) -> Result:
    """Pick a blend of classifiers, and tell the score to expect."""
    if save is None:
        return metaselect.recommend(dataset, seed=seed, progress=progress, **options)
    model = MetaSelectClassifier(random_state=seed, **options).fit(dataset, progress=progress)
    model.save(save)
    output.note(f"Wrote {save}. Apply it with: metaselect predict {shlex.quote(str(save))} DATA")
    return model.recommendation_


@_study
@click.option("--transformations", metavar="NAME,NAME", help="The candidates; min_member=COL names a column.")
@click.option("--order-by", default=defaults.ORDER_BY, metavar="MEASURE", help="The measure that decides. Default: N1.")
@_METRIC
@click.option("--scoring", default="accuracy", metavar="SCORE", help="The score of the classifiers.")
@click.option("--errors/--no-errors", default=True, help="Whether to add the 1-NN and 3-NN errors.")
@click.option(
    "--save", type=FILE, help="Write the table after the best that reads no label, or after the only candidate."
)
def transform(
    dataset: Dataset,
    progress: Progress,
    transformations: str | None,
    errors: bool,
    save: Path | None,
    **options: Any,
) -> Result:
    """Rank ways to turn bags into rows, or a table into an easier one."""
    if save:
        check_saveable(save)
    candidates = None if transformations is None else [_candidate(text) for text in transformations.split(",")]
    result = metaselect.rank_transformations(
        dataset, transformations=candidates, classifiers=None if errors else [], progress=progress, **options
    )
    if save:
        result.save(save)
        output.note(f"Wrote {save}, after {result.best_to_save}")
    return result


def _candidate(text: str) -> dict[str, Any]:
    """In NAME=VALUE, the value is that of the transformation's required parameter."""
    name, _, value = text.strip().partition("=")
    if not value:
        return {"name": name}
    required = installed().choose(Transformation, name).missing_params()
    if not required:
        raise InputError(f"The transformation {name!r} has no parameter that needs a value.")
    return {"name": name, "params": {required[0]: value}, "label": f"{name} {value}"}


COMMANDS = [profile, compare, recommend, transform]
