"""Dates, times of day and durations as seconds, from the spellings that people save."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaselect.arrays import Bools, Floats
from metaselect.data.columns.cells import as_floats, matches

HOUR, DAY = 3600, 86_400
LONGEST_SPELLING = 64
LAST_SHORT_YEAR_OF_2000S = 49

# How the months' names begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan|ene|gen|jän", "feb|fév|fev", "mar|mär|mrz|maa|mrt", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|déc|dic",
)  # fmt: skip
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_PART = r"(?:\d{1,4}|[a-zäéûç]{3,10})"
_BETWEEN = r"(?:st|nd|rd|th)?(?: de | of |[-/.,年月] ?|\., | )"
_CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r" ?(?:z|utc|gmt|[a-z]{1,3}[sde]t)? ?(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
_DATE = (
    rf"^{_WEEKDAY}(?:(?P<compact>\d{{8}})|(?P<a>{_PART})(?P<mark>{_BETWEEN})(?P<b>{_PART})"
    rf"(?:{_BETWEEN}(?P<c>{_PART}))?[日月.]?)(?:(?:t|,? | at ){_CLOCK}{_ZONE})?$"
)
_COULD_BE_DATE = r"\d{4}|^\w+[-/. ]+[\pL\d]+[-/., ]+\d\d\b"
_COULD_BE_DURATION = r"(?i)\d(?::\d\d| ?[dhms])"

_NAMES_A_DATE = re.compile(r"(?i:(?<![a-z])(?:date|datum|fecha|dob|datetime|timestamp)(?![a-z])|_at$)|[a-z]Date$")

_AMOUNT = r"\d+(?:\.\d+)?"
_DURATION = (
    rf"^(?P<minus>-)?p?(?:(?P<days>{_AMOUNT}) ?(?:days?|d),? ?)?(?:"
    r"\+?(?P<hour>\d+):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
    rf"|t?(?:(?P<hours>{_AMOUNT}) ?(?:hours?|hrs?|h) ?)?(?:(?P<minutes>{_AMOUNT}) ?(?:minutes?|mins?|m) ?)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?(?:seconds?|secs?|s))?)$"
)


class Dates(NamedTuple):
    """Texts read as dates in both possible ways. NaN marks a text that is no date when read that way."""

    day_first: Floats
    month_first: Floats
    offset: Floats
    """Seconds east of UTC, or NaN where the text gives none."""

    @property
    def is_date(self) -> Bools:
        return ~(np.isnan(self.day_first) & np.isnan(self.month_first))


class _Parts:
    """The named groups that a regular expression finds in each text."""

    def __init__(self, texts: pa.Array, pattern: str) -> None:
        self._groups = pc.extract_regex(pc.utf8_lower(texts), pattern)

    def text(self, name: str) -> pa.Array:
        return pc.struct_field(self._groups, name).fill_null("")

    def number(self, name: str) -> Floats:
        text = pc.replace_substring(self.text(name), ",", ".")
        return as_floats(pc.if_else(pc.match_substring_regex(text, r"^\d"), text, None))

    def amount(self, name: str) -> Floats:
        return np.nan_to_num(self.number(name))

    def length(self, name: str) -> Floats:
        return as_floats(pc.utf8_length(self.text(name)))

    def starts(self, name: str, prefix: str) -> Bools:
        return pc.starts_with(self.text(name), prefix).to_numpy(zero_copy_only=False)

    def month(self, name: str) -> Floats:
        """The number of the month that a group names in words, or NaN."""
        words = self.text(name).dictionary_encode()
        numbers = [_month_number(word) if word.isalpha() else np.nan for word in words.dictionary.to_pylist()]
        return np.array(numbers)[words.indices.to_numpy()]

    def clock(self) -> Floats:
        """Seconds since midnight, or 0 where no time is given."""
        hour = self.amount("hour")
        hour = np.where(self.length("half") > 0, hour % 12 + 12 * self.starts("half", "p"), hour)
        return HOUR * hour + 60 * self.amount("minute") + self.amount("second")


def _month_number(word: str) -> float:
    return next((number for number, starts in enumerate(_MONTHS, start=1) if re.match(starts, word)), np.nan)


def may_hold_dates(texts: pa.Array) -> Bools:
    """A quick test that spares most columns the parsing."""
    return _short_and_matching(texts, _COULD_BE_DATE)


def may_hold_durations(texts: pa.Array) -> Bools:
    return _short_and_matching(texts, _COULD_BE_DURATION)


def _short_and_matching(texts: pa.Array, pattern: str) -> Bools:
    found = as_floats(pc.binary_length(texts)) <= LONGEST_SPELLING
    found[found] = matches(texts if found.all() else texts.filter(found), pattern)
    return found


def read_dates(texts: pa.Array) -> Dates:
    """Seconds since 1970 on the clock as it is written. A date without a day is the first of its month."""
    parts = _Parts(texts, _DATE)
    a, b, c = (parts.number(name) for name in "abc")
    a_month, b_month = parts.month("a"), parts.month("b")
    a_length, b_length, c_length = (parts.length(name) for name in "abc")
    has_points = parts.starts("mark", ".")
    # With points and a short year, only 01.02.24 is a date: 1.2.24 is as likely a version.
    is_short_year = (c_length == 2) & ~(has_points & (a_length + b_length < 4))
    year = np.where(c_length == 4, c, np.where(is_short_year, c + 1900 + 100 * (c <= LAST_SHORT_YEAR_OF_2000S), np.nan))
    has_no_day = (c_length == 0) & ~has_points

    def date(a_is_day: bool) -> Floats:
        spellings = [
            compact_dates(parts.number("compact")),
            _seconds(a, np.fmin(b, b_month), np.where(has_no_day & (b_length > 1), 1, c)),  # 2024-01-31, 2024-01
            _seconds(year, b_month, a),  # 31 Jan 2024
            _seconds(year, a_month, b),  # Jan 31, 2024
            _seconds(np.where(has_no_day, b, np.nan), np.fmin(a, a_month), np.ones(len(a))),  # Jan 2024, 01/2024
            # Nobody writes the month first with points.
            _seconds(year, np.where(a_is_day | has_points, b, a), np.where(a_is_day | has_points, a, b)),
        ]
        return np.fmin.reduce(spellings) + parts.clock()

    offset = HOUR * parts.number("zone_hours") + 60 * parts.amount("zone_minutes")
    offset[parts.starts("sign", "-")] *= -1
    offset[np.isnan(offset) & matches(texts, r"(?i)\d ?(?:z|utc|gmt)$")] = 0
    return Dates(date(a_is_day=True), date(a_is_day=False), offset)


def compact_dates(numbers: Floats) -> Floats:
    """Numbers such as 20240131 as seconds since 1970, and NaN for any other number."""
    year = np.where((numbers >= 1900_00_00) & (numbers < 2100_00_00) & (numbers % 1 == 0), numbers // 10_000, np.nan)
    return _seconds(year, numbers // 100 % 100, numbers % 100)


def counted_dates(numbers: Floats) -> Floats:
    """A spreadsheet's day numbers, or Unix time in seconds or milliseconds, as seconds; NaN outside 1927 to 2099."""
    is_day_number = (numbers >= 10_000) & (numbers < 73_050)
    seconds = np.where(numbers > 1e11, numbers / 1000, numbers)
    is_unix_time = (seconds > 1e8) & (seconds < 4.1e9)
    return np.where(is_day_number, np.round((numbers - 25_569) * DAY), np.where(is_unix_time, seconds, np.nan))


def has_date_name(name: str) -> bool:
    return bool(_NAMES_A_DATE.search(name))


def _seconds(year: Floats, month: Floats, day: Floats) -> Floats:
    """Seconds since 1970, or NaN where the calendar has no such day."""
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, 12 * (year - 1970) + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    start, end = (each.astype("datetime64[D]").astype(np.int64) for each in (months, months + np.timedelta64(1, "M")))
    return np.where(valid & (day <= end - start), DAY * (start + day - 1), np.nan)


def on_one_clock(seconds: Floats, offset: Floats, usual_offset: float) -> Floats:
    """Convert times from other zones to the usual one.

    A difference of an hour is taken for summer time and left alone, or midnight would fall on the day before.
    """
    shift = np.nan_to_num(usual_offset - offset)
    return seconds + np.where(np.abs(shift) > HOUR, shift, 0)


def typed_dates(cells: pa.Array) -> Dates:
    """Arrow's dates and time stamps in the form that `read_dates` gives."""
    if getattr(cells.type, "tz", None) is None:
        seconds = typed_seconds(cells)
        return Dates(seconds, seconds, np.full(len(cells), np.nan))
    local = typed_seconds(pc.local_timestamp(cells))
    return Dates(local, local, np.round(local - typed_seconds(cells)))


def typed_seconds(cells: pa.Array) -> Floats:
    """Arrow's dates, time stamps, times and durations as seconds."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return as_floats(ticks) / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]


def counts_minutes(texts: pa.Array) -> bool:
    """Whether 45:10 means minutes and seconds, as it must where it stands beside 1:02:30."""
    return bool(matches(texts, r"^[3-5]\d:\d\d$").any() and matches(texts, r"^\d+:\d\d:\d\d$").any())


def read_durations(texts: pa.Array, minutes_first: bool) -> Floats:
    """Seconds, from 14:30, 2:30 pm, 26:03:04, 1 days 02:03:04, 1h 30min or PT1H30M; NaN for anything else."""
    parts = _Parts(texts, _DURATION)
    clock = parts.clock() / np.where(minutes_first & (parts.length("second") == 0), 60, 1)
    within_day = clock + HOUR * parts.amount("hours") + 60 * parts.amount("minutes") + parts.amount("seconds")
    sign, days = np.where(parts.starts("minus", "-"), -1, 1), DAY * parts.amount("days")
    # Python and pandas write minus one hour as "-1 day, 23:00:00".
    seconds = np.where((days > 0) & (clock > 0), sign * days + clock, sign * (days + within_day))
    # A lone "5m" may be metres, "3d" a format and "20s" an age group.
    is_duration = matches(texts, _COULD_BE_DURATION) & matches(pc.utf8_lower(texts), _DURATION)
    is_doubtful = matches(texts, r"(?i)^\d+(?:\.\d+)? ?[dms]$")
    return np.where(is_duration & (is_duration & ~is_doubtful).any(), seconds, np.nan)


def calendar_parts(seconds: Floats) -> dict[str, Floats]:
    """What a date says besides its place in time. The week starts on Monday, so one cut parts off the weekend."""
    days = np.floor(np.nan_to_num(seconds) / DAY).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    parts = {
        "month": months.astype(np.int64) % 12 + 1,
        "day": days - months.astype("datetime64[D]").astype(np.int64) + 1,
        "weekday": (days + 3) % 7,  # 1 January 1970 was a Thursday.
        "hour": seconds % DAY / HOUR,
    }
    return {name: np.where(np.isnan(seconds), np.nan, values) for name, values in parts.items()}
