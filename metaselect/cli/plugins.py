"""The commands for plugins: list, check and start one."""

import keyword
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from string import Template

import click
lazy from rich.console import Console

from metaselect.errors import InputError, writing
lazy from metaselect.report import components
lazy from metaselect.report.terminal import show
lazy from metaselect.testing import faults, find

TEMPLATE = Path(__file__).parent / "template"


@click.group(invoke_without_command=True)
@click.option("--markdown", is_flag=True, help="Print the list as Markdown.")
@click.pass_context
def plugins(context: click.Context, markdown: bool) -> None:
    """List the installed components, check one, or start a plugin."""
    if context.invoked_subcommand is None:
        if markdown:
            click.echo(components.as_markdown())
        else:
            show(components.blocks(), Console())


@plugins.command()
@click.argument("name")
def check(name: str) -> None:
    """Hold a component, or all those of a package, to its contract. Exits with 1 on a fault."""
    results = [(choice, faults(choice)) for choice in find(name)]
    for choice, found in results:
        click.echo(f"{'FAIL' if found else 'ok  '} {choice.component.kind} {choice.label}")
        for fault in found:
            click.echo(f"     {fault}")
    sys.exit(1 if any(found for _, found in results) else 0)


@plugins.command()
@click.argument("name")
def new(name: str) -> None:
    """Write an installable plugin with one measure, a test and a spec into the folder NAME."""
    folder = Path(name)
    module = folder.name.replace("-", "_").lower()
    if not re.fullmatch(r"[a-z](?:[a-z0-9_]*[a-z0-9])?", module) or keyword.iskeyword(module):
        raise InputError("Name the plugin with letters, digits and hyphens, starting with a letter.")
    if folder.exists():
        raise InputError(f"{folder} exists already. Choose another name.")
    if find_spec(module):
        raise InputError(f"Python has a module {module!r} already. Choose another name.")
    values = {"package": module.replace("_", "-"), "module": module}
    with writing(folder):
        for source in sorted(TEMPLATE.rglob("*.template")):
            target = folder / Template(str(source.relative_to(TEMPLATE).with_suffix(""))).substitute(values)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(Template(source.read_text(encoding="utf-8")).substitute(values), encoding="utf-8")
    click.echo(f"Wrote {folder}. Next:\n  pip install -e {folder}/\n  metaselect run {folder / 'experiment.yaml'}")
