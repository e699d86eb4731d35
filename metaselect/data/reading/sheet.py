"""What every format is read into, and what a user may say about a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from metaselect.arrays import Ints
from metaselect.data.cells import from_series, tidy
from metaselect.data.table import check_size


@dataclass(frozen=True)
class Options:
    """Columns are given by name, or by position counted from 1."""

    target: str | int | None = None
    group: str | int | None = None
    bag: str | int | None = None
    positive: Any = None
    ignore: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    missing: Sequence[str] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    exact_labels: bool = False

    def __post_init__(self) -> None:
        if self.sheet is not None:
            object.__setattr__(self, "sheet", str(self.sheet))
        for key in ("ignore", "keep", "categorical", "missing"):
            if isinstance(getattr(self, key), str | int):
                object.__setattr__(self, key, [getattr(self, key)])


@dataclass(frozen=True)
class Sheet:
    """Named columns of cells whose roles are not yet known. A column declared nominal is a dictionary array."""

    names: list[str]
    columns: list[pa.Array]
    lines: Ints
    """Each row's number in the file."""
    target: str | None = None
    bag: str | None = None
    decimal: str | None = None
    may_be_cut: bool = False
    """The file does not end with a line break."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame, lines: Ints | None = None, **declared: Any) -> "Sheet":
        check_size(*frame.shape)
        columns = [from_series(series) for _, series in frame.items()]
        lines = np.arange(1, len(frame) + 1) if lines is None else lines
        return cls([tidy(str(name)) for name in frame.columns], columns, lines, **declared)
