"""The command line: parse, call, print. Its imports are lazy, so that `--help` starts at once."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Any

import click

from metaselect import __version__
from metaselect.cli import analyse, experiments, models, plugins
from metaselect.cli.output import note, printable
from metaselect.errors import InputError


class _Commands(click.Group):
    """Bad input exits with 2 and one message. A bug keeps its traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _fail(f"Error: {error}", 2)
        except MemoryError:
            _fail("Error: There is not enough memory for this table. Take a sample, or lower --max-rows.", 2)
        except KeyboardInterrupt:
            _fail("Interrupted.", 130)


def _fail(message: str, status: int) -> None:
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)
    sys.exit(status)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="metaselect")
def cli() -> None:
    """Measure how hard a classification problem is, and pick its classifier and its representation."""
    logger = logging.getLogger("metaselect")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)


for _command in (*analyse.COMMANDS, models.predict, *experiments.COMMANDS, plugins.plugins):
    cli.add_command(_command)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Being told to stop is like Ctrl-C.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # Idle BLAS threads would spin against the kernels.
    # Imports make many objects and no garbage, and searching them costs a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    cli()
