"""The stored form of results and knowledge bases: a folder of CSV files with a versioned manifest."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from metaselect.errors import InputError, describe, writing

FORMAT = 2
MANIFEST = "manifest.json"
# A spreadsheet runs a cell that starts like a formula. An apostrophe in front keeps it text.
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])(?![+-]?[\d.]+$)")
GUARD = r"^'('*[=+\-@\t\r])"


def write_table(
    table: pd.DataFrame,
    path: Path | TextIO,
    float_format: str | None = None,
    separator: str = ",",
    append: bool = False,
) -> None:
    def guarded(cell: Any) -> Any:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    safe = table.rename(columns=guarded)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, table.iloc[:, position].map(guarded))
    with writing(path):
        mode: Any = {"mode": "a", "header": False} if append else {}
        safe.to_csv(path, **mode, sep=separator, index=False, float_format=float_format, lineterminator="\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to. It takes the place of the file only if the block ends well."""
    if path.exists() and not path.is_file():  # such as a pipe
        yield path
        return
    with writing(path), tempfile.TemporaryDirectory(dir=path.resolve().parent) as scratch:
        yield (draft := Path(scratch) / path.name)
        draft.replace(path.resolve())


def read_table(path: Path, text_columns: int) -> pd.DataFrame:
    """Read what `write_table` wrote: some columns of text, then numbers."""
    try:
        cells = pd.read_csv(path, header=None, dtype=object, keep_default_na=False).to_numpy()
        names = [re.sub(GUARD, r"\1", name) for name in cells[0]]
        text = pd.DataFrame(cells[1:, :text_columns], dtype=object).replace(GUARD, r"\1", regex=True)
        numbers = cells[1:, text_columns:]
        table = pd.concat([text, pd.DataFrame(np.where(numbers == "", np.nan, numbers).astype(float))], axis=1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is missing or damaged ({describe(error)}).") from error
    return table.set_axis(names, axis=1)


def write_folder(
    folder: Path, manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame], float_format: str | None = None
) -> None:
    """The manifest comes last, so a folder that has one is whole."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            write_table(table, folder / f"{name}.csv", float_format)
        text = json.dumps({"format": FORMAT, **manifest}, indent=1, ensure_ascii=False, default=str)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not a result folder: it has no readable {MANIFEST}.") from error
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{folder} has format {version}, and this release reads up to {FORMAT}. Upgrade metaselect.")
    return manifest
