"""The parts of a page."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

lazy from metaselect.report.svg import as_svg, laid_out


@dataclass(frozen=True)
class Heading:
    text: str
    is_title: bool = False
    html_only: bool = False


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False
    html_only: bool = False


@dataclass(frozen=True)
class Code:
    text: str
    html_only: bool = False


@dataclass(frozen=True)
class Grid:
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    """Format specifications by column, such as '.1%'."""
    terminal_rows: int = 40
    html_rows: int = 5000
    html_only: bool = False
    is_sortable: bool = True

    def cells(self, most: int) -> list[list[str]]:
        formats = [self.formats.get(name) for name in self.frame.columns]
        rows = self.frame.head(most).itertuples(index=False)
        return [[spelt(value, spec) for value, spec in zip(row, formats, strict=True)] for row in rows]

    @property
    def headers(self) -> list[tuple[str, bool]]:
        """Each column's name, and whether it holds numbers."""
        return [(spelt(name), dtype.kind in "fiu") for name, dtype in self.frame.dtypes.items()]


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    draw: Callable[[Any], None]
    """Draws on a matplotlib figure."""
    size: tuple[float, float] = (9, 5)
    phone_height: float | None = None
    """In inches, like the size, if it differs there."""
    html_only: bool = True

    @cached_property
    def figure(self) -> Any:
        return laid_out(self)

    @cached_property
    def svg(self) -> str:
        """At its full size. It is drawn once, for the page and for the file."""
        return as_svg(self.figure)


Block = Heading | Text | Code | Grid | Picture


def spelt(value: Any, spec: str | None = None) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if isinstance(value, int | np.integer):
        return format(value, spec or ",")
    if not isinstance(value, float):
        return "" if value is None else printable(str(value))
    if math.isnan(value):
        return ""
    if spec:
        return format(value, spec)
    return f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
