"""From a path, a frame, a bundled sample or an OpenML id to a data set."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from metaselect.data.dataset import Dataset
from metaselect.data.options import Options
from metaselect.data.reading.files import read_file, read_sheets
from metaselect.data.reading.openml import read_openml
from metaselect.data.reading.roles import to_dataset, to_later_dataset
from metaselect.data.schema import Schema
from metaselect.data.sheet import Sheet
from metaselect.data.synthetic import microcalcifications
from metaselect.errors import InputError, suggestion

SAMPLES = Path(__file__).parent / "samples"
SYNTHETIC = "synthetic_microcalcifications"


def load(source: Any, *, like: Any = None, labels: bool = True, **options: Any) -> Dataset:
    """Read a table, and decide what each of its columns is.

    Parameters
    ----------
    source : str, path or frame
        A file, `sample:NAME`, `openml:ID`, or a pandas, polars or Arrow table that includes its class column.
    like : Dataset or fitted estimator, optional
        Read later rows as its rows were read. Columns are matched by name, every row is kept, and the class column
        may be absent.
    labels : bool
        False for a table that has no class column.
    **options
        Those of a data set in a spec: target, group, bag, time, positive, ignore, keep, categorical, text, missing,
        header, separator, decimal, date_order, encoding, sheet and exact_labels.

    Returns
    -------
    Dataset
        With `X`, `y`, `groups`, and `notes` that tell every reading that was not given.
    """
    chosen, schema = Options(**options), None if like is None else _schema_of(like)

    def to_table(sheet: Sheet) -> Dataset:
        return to_dataset(sheet, chosen, labels) if schema is None else to_later_dataset(sheet, schema, chosen, labels)

    if not isinstance(source, str | os.PathLike):
        return to_table(Sheet.of(source))
    with _naming(source):
        [dataset] = map(to_table, _read(os.fspath(source), chosen))
    pa.default_memory_pool().release_unused()  # Arrow would keep the room of the file's cells.
    given = [f"{key}={value!r}" for key, value in options.items() if getattr(chosen, key) not in _unset(key)]
    call = f"metaselect.load({', '.join([repr(os.fspath(source)), *given])})"
    return replace(dataset, name=source_name(source), loaded_by=call if like is None else None)


def load_in_pieces(source: str, like: Any, **options: Any) -> Iterator[Dataset]:
    """Like `load` for later rows without labels, but only a piece of the file is in memory at a time."""
    chosen, schema = Options(**options), _schema_of(like)
    with _naming(source):
        for sheet in _read(source, chosen, in_pieces=True):
            yield to_later_dataset(sheet, schema, chosen, has_labels=False)


@contextmanager
def _naming(source: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(source)}: {error}") from error


def _unset(option: str) -> list[Any]:
    return [[], getattr(Options(), option)]


def _schema_of(earlier: Any) -> Schema:
    schema = earlier.table.schema if isinstance(earlier, Dataset) else getattr(earlier, "schema_", None)
    if not isinstance(schema, Schema):
        raise InputError("'like' takes a loaded data set, or a fitted estimator of metaselect.")
    return schema


def source_name(source: str | os.PathLike[str]) -> str:
    """What results call the data set."""
    kind, _, rest = os.fspath(source).partition(":")
    if kind in ("sample", "openml"):
        return rest if kind == "sample" else f"openml-{rest}"
    return Path(Path(source).name.removesuffix(".gz")).stem


def check_sample(name: str) -> None:
    names = [*sorted(source_name(path) for path in SAMPLES.glob("*.csv.gz")), SYNTHETIC]
    if name not in names:
        raise InputError(f"There is no sample {name!r}. {suggestion(name, names)}")


def _read(source: str, options: Options, in_pieces: bool = False) -> Iterable[Sheet]:
    kind, _, rest = source.partition(":")
    if kind == "openml":
        return [read_openml(rest)]
    if kind != "sample":
        return read_sheets(Path(source).expanduser(), options, in_pieces)
    check_sample(rest)
    sheet = Sheet.of(microcalcifications()) if rest == SYNTHETIC else read_file(SAMPLES / f"{rest}.csv.gz", options)
    return [replace(sheet, is_file=True, target="class", bag="bag" if "bag" in sheet.names else None)]
