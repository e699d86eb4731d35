"""What a user may say about a table, where a guess would be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from metaselect.errors import InputError


@dataclass(frozen=True)
class Options:
    """docs/reading.md explains each. Columns are given by name, or by position counted from 1."""

    target: str | int | None = None
    group: str | int | None = None
    bag: str | int | None = None
    time: str | int | None = None
    positive: Any = None
    ignore: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    text: Sequence[str | int] = ()
    missing: Sequence[str] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    exact_labels: bool = False

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"date_order must be 'dmy' or 'mdy', not {self.date_order!r}.")
        if self.sheet is not None:
            object.__setattr__(self, "sheet", str(self.sheet))
        for key in ("ignore", "keep", "categorical", "text", "missing"):
            if isinstance(getattr(self, key), str | int):
                object.__setattr__(self, key, [getattr(self, key)])
        object.__setattr__(self, "missing", tuple(map(str, self.missing)))
