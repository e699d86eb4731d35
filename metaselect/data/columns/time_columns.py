"""Columns of dates, times and durations. Whether the day or the month comes first is settled from the whole column."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from metaselect.arrays import Bools
from metaselect.data.columns import times
from metaselect.data.columns.cells import Distinct
from metaselect.data.columns.fields import Cells, Column, Field, Kind, check_later_strays
from metaselect.data.columns.numbers import read_numbers
from metaselect.errors import CellError

MOSTLY = 0.8
"""The share of filled cells that makes a column one of dates or durations. The other cells become gaps."""


class AmbiguousDates(CellError):
    """Nothing in a column says whether its day or its month comes first."""


def infer_times(cells: Cells) -> Column | None:
    def most_cells(distinct: Distinct, chosen: Bools) -> bool:
        return bool(chosen.any() and distinct.counts[chosen].sum() >= MOSTLY * distinct.counts.sum())

    if times.may_hold_dates(cells.distinct.texts).any():
        distinct = cells.measurements
        if most_cells(distinct, times.may_hold_dates(distinct.texts)):
            dates = times.read_dates(distinct.texts)
            if most_cells(distinct, dates.is_date):
                return as_dates(cells, Field(Kind.DATE, has_strays=not dates.is_date.all()), dates)
    if times.may_hold_durations(cells.distinct.texts).any():
        distinct = cells.measurements
        spelling = "minutes" if times.counts_minutes(distinct.texts) else None
        is_duration = ~np.isnan(times.read_durations(distinct.texts, spelling == "minutes"))
        if most_cells(distinct, is_duration):
            return as_durations(cells, Field(Kind.DURATION, spelling=spelling, has_strays=not is_duration.all()))
    return None


def as_durations(cells: Cells, field: Field) -> Column:
    if pa.types.is_duration(cells.array.type) or pa.types.is_time(cells.array.type):
        return Column(field, times.typed_seconds(cells.array))
    seconds = times.read_durations(cells.measurements.texts, field.spelling == "minutes")
    check_later_strays(cells, np.isnan(seconds), field)
    return Column(field, cells.measurements.per_row(seconds))


def as_dates(cells: Cells, field: Field, dates: times.Dates | None = None) -> Column:
    if pa.types.is_timestamp(cells.array.type) or pa.types.is_date(cells.array.type):
        seconds, _, offset = times.typed_dates(cells.array)
    else:
        distinct = cells.measurements
        dates = dates or _later_dates(distinct.texts)
        check_later_strays(cells, ~dates.is_date, field)
        field = replace(field, spelling=_date_order(cells, dates, cells.date_order or field.spelling))
        seconds = distinct.per_row(dates.month_first if field.spelling == "mdy" else dates.day_first)
        offset = distinct.per_row(dates.offset)
    if field.utc_offset is None and not np.isnan(offset).all():
        field = replace(field, utc_offset=float(np.nanquantile(offset, 0.5, method="lower")))
    return Column(field, times.on_one_clock(seconds, offset, field.utc_offset or 0))


def _later_dates(texts: pa.Array) -> times.Dates:
    """In a column that is known to hold dates, a number can only count days or seconds."""
    day_first, month_first, offset = times.read_dates(texts)
    counted = times.counted_dates(read_numbers(texts, "."))
    return times.Dates(np.fmin(day_first, counted), np.fmin(month_first, counted), offset)


def _date_order(cells: Cells, dates: times.Dates, presumed: str | None) -> str | None:
    """'dmy' or 'mdy' as the column shows, or else as presumed. None if no date depends on it."""
    only_day_first = dates.is_date & np.isnan(dates.month_first)
    only_month_first = dates.is_date & np.isnan(dates.day_first)
    opening = f"In column {cells.name!r},"
    if only_day_first.any() and only_month_first.any():
        other = cells.lines[cells.measurements.first_row(only_day_first)]
        fault = f", with the month first, but row {other} has the day first"
        raise cells.fault(only_month_first, opening, fault, "Write the dates alike.")
    if only_day_first.any() or only_month_first.any():
        return "dmy" if only_day_first.any() else "mdy"
    differ = dates.is_date & (dates.day_first != dates.month_first)
    if presumed is None and differ.any():
        remedy = "Set 'date_order' to 'dmy' or 'mdy'" + ("." if cells.is_from_file else " in metaselect.load.")
        raise cells.fault(differ, opening, ", which could have its day or its month first", remedy, AmbiguousDates)
    return presumed
