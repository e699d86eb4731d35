"""From a path, a bundled sample or an OpenML id to a data set."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from metaselect.data.dataset import Dataset
from metaselect.data.reading import read_file, read_openml
from metaselect.data.reading.roles import to_dataset
from metaselect.data.reading.sheet import Options, Sheet
from metaselect.data.synthetic import microcalcifications
from metaselect.errors import InputError, suggestion

SAMPLES = Path(__file__).parent / "samples"
SYNTHETIC = "synthetic_microcalcifications"


def load(source: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read a file, `sample:NAME` or `openml:ID`.

    The options are those of a data set in a spec: target, group, bag, positive, ignore, keep, categorical,
    missing, header, separator, decimal, sheet and exact_labels. `notes` tells every reading that was not given.
    """
    chosen = Options(**options)
    try:
        return replace(to_dataset(_read(os.fspath(source), chosen), chosen), name=source_name(source))
    except InputError as error:
        raise InputError(f"{os.fspath(source)}: {error}") from error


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


def _read(source: str, options: Options) -> Sheet:
    kind, _, rest = source.partition(":")
    if kind == "openml":
        return read_openml(rest)
    if kind != "sample":
        return read_file(Path(source).expanduser(), options)
    check_sample(rest)
    sheet = Sheet.of(microcalcifications()) if rest == SYNTHETIC else read_file(SAMPLES / f"{rest}.csv.gz", options)
    return replace(sheet, target="class", bag="bag" if "bag" in sheet.names else None)
