"""The commands that run specs and look after their results."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from metaselect.cli import output
from metaselect.cli.options import with_options
from metaselect.errors import InputError, counted
from metaselect.experiment import DEFAULT_OUTPUT
lazy from metaselect.data.stored import read_manifest
lazy from metaselect.experiment import runner
lazy from metaselect.experiment.schema import Spec
lazy from metaselect.experiment.tracking import Tracker
lazy from metaselect.experiment.ui import serve
lazy from metaselect.studies.meta_dataset import MetaDataset
lazy from metaselect.studies.selection.aslib import write_scenario

_OUTPUT = click.option(
    "--output", "root", type=Path, default=DEFAULT_OUTPUT, help="The folder of results, cache and MLflow's database."
)


_running = with_options(
    click.option("--jobs", type=int, help="Worker processes. Default: one per core."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    _OUTPUT,
    click.option("--track/--no-track", default=True, help="Whether to log to MLflow."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


@click.command()
@click.argument("spec", type=Path)
@_running
def run(spec: Path, **running: Any) -> None:
    """Run the experiment that a YAML spec describes. Exits with 1 if any item failed."""
    _run(spec, **running)


@click.command(epilog="Each DATA is a file, a folder, a bundled sample such as sample:pima, or openml:ID.")
@click.argument("data", nargs=-1, required=True)
@click.option("--measures", metavar="NAME,NAME", help="Measures, families of measures, or 'all'.")
@click.option("--classifiers", metavar="NAME,NAME", help="The classifiers to choose among.")
@click.option("--meta-learners", metavar="NAME,NAME", help="The selectors to test.")
@click.option("--scoring", metavar="SCORE", help="What makes a classifier the best. Default: accuracy.")
@click.option("--decompose", type=click.Choice(["pairs", "one_vs_rest", "none"]), help="How to split many classes.")
@click.option("--seed", type=int, help="Fixes every random draw.")
@_running
def select(data: tuple[str, ...], **options: Any) -> None:
    """Test how well the measures tell which classifier is best, without writing a spec."""
    running = {key: options.pop(key) for key in ("jobs", "scheduler", "root", "track", "as_json")}
    given = {key: value for key, value in options.items() if value is not None}
    _run({"study": "classifier_selection", "datasets": list(data), **given}, **running)


def _run(spec: Any, jobs: int | None, scheduler: str | None, root: Path, track: bool, as_json: bool) -> None:
    told: set[str] = set()

    def announce(notes: list[str]) -> None:
        output.notes(notes)
        told.update(notes)

    with output.progress() as progress:
        settings: dict[str, Any] = {"output": root, "jobs": jobs, "scheduler": scheduler, "track": track}
        result = runner.run(spec, **settings, progress=progress, announce=announce)
    output.present(result, as_json, told)
    for verb, counts in (("Computed", result.run.computed), ("Reused", result.run.reused)):
        if counts:
            output.note(f"{verb}: {', '.join(counted(count, f'{kind} result') for kind, count in counts.items())}.")
    output.note(f"Tables and report.html are in {result.run.folder}")
    if result.run.run_id:
        option = "" if root == Path(DEFAULT_OUTPUT) else f" --output {root}"
        output.note(f"Logged to MLflow. See it with: metaselect ui{option}")
    sys.exit(1 if result.failures else 0)


@click.command()
@_OUTPUT
@click.option("--port", type=click.IntRange(1, 65535), help="Default: the first free port from 5000.")
def ui(root: Path, port: int | None) -> None:
    """Show the logged runs in MLflow's web interface."""
    serve(root, port, click.echo)


@click.command()
@click.argument("result", type=Path)
@click.option(
    "--output", "root", type=Path, help="The folder of MLflow's database. Default: the one that holds RESULT."
)
def log(result: Path, root: Path | None) -> None:
    """Log a stored result to MLflow without computing anything."""
    read_manifest(result)
    folder = result.resolve()
    holder = folder.parent.parent if folder.parent.name == "results" else Path(DEFAULT_OUTPUT)
    click.echo(f"MLflow run {Tracker(root or holder).log_later(folder)}")


@click.command()
@click.argument("result", type=Path)
@click.argument("folder", type=Path)
@click.option("--as", "form", type=click.Choice(["knowledge", "aslib"]), default="knowledge", help="The format.")
def export(result: Path, folder: Path, form: str) -> None:
    """Write a classifier-selection result as a knowledge base or an ASlib scenario."""
    meta = MetaDataset.load(result)
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder.")
    (write_scenario if form == "aslib" else MetaDataset.save)(meta, folder)
    output.note(f"Wrote {counted(len(meta.problems), 'problem')} to {folder}")


@click.command()
def schema() -> None:
    """Print the JSON Schema of a spec, for editors."""
    click.echo(json.dumps(Spec.model_json_schema(), indent=1))


COMMANDS = [run, select, ui, log, export, schema]
