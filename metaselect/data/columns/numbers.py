"""Numbers as people write them: with decimal commas, thousands separators, currency signs and percentages."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaselect.arrays import Floats
from metaselect.data.columns.cells import as_floats, as_text, matches

EITHER = "either"
"""In place of a decimal mark, where not even a point can be presumed."""
FLAGS = {"false": "0", "true": "1"}

_GROUPED = r"[1-9]\d{{0,2}}(?:[{marks} '\x{{2019}}]\d{{3}})+"
_NUMBER = {
    decimal: rf"(?i)^[+-]?(?:(?:(?:{_GROUPED.format(marks=other)}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    r"(?:e[+-]?\d+)?|inf|infinity)$"
    for decimal, other in (".,", ",.")
}
_WITHOUT_LETTERS = r"^[^A-Za-z]*\d[^A-Za-z]*(?:[eE][-+]?\d+)?$"


def plain_numbers(cells: pa.Array) -> Floats | None:
    """The cells as numbers if each is written as a program writes it, which is far quicker to parse."""
    try:
        as_floats(cells[:10])  # Arrow words an error for every cell that is text, so a few are tried first.
        return as_floats(cells)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def may_hold_numbers(texts: pa.Array) -> bool:
    """A quick test that spares most columns of words the parsing."""
    return bool(matches(texts, _WITHOUT_LETTERS).any())


def read_numbers(texts: pa.Array, decimal: str) -> Floats:
    """The texts as numbers, with NaN wherever one is not a number under this decimal mark."""
    bare = pc.replace_substring_regex(pc.replace_substring(texts, "\N{MINUS SIGN}", "-"), r"\s*[$€£¥%]\s*", "")
    bare = pc.replace_substring_regex(bare, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")  # accountants' negatives
    valid = pc.if_else(pc.match_substring_regex(bare, _NUMBER[decimal]), bare, None)
    digits = pc.replace_substring_regex(valid, rf"[^\w{decimal}+-]", "")
    numbers = as_floats(pc.replace_substring(digits, decimal, "."))
    return np.where(as_floats(pc.ends_with(texts, "%")) == 1, numbers / 100, numbers)


def decimal_evidence(cells: pa.Array) -> tuple[int, int]:
    """How many cells are numbers only with a decimal point, and how many only with a decimal comma."""
    text = as_text(cells)
    point, comma = (~np.isnan(read_numbers(text, mark)) for mark in ".,")
    comma &= as_floats(pc.match_substring_regex(text, r"^[$£¥][1-9]\d{0,2},\d{3}$")) != 1
    return int((point & ~comma).sum()), int((comma & ~point).sum())


def meaning(text: str) -> float | str:
    """The same for TRUE, 1 and 1.0, between which a column changes with the way it was read."""
    try:
        return float(FLAGS.get(text.lower(), text))
    except ValueError:
        return text


def without(numbers: Floats, missing: Sequence[str]) -> Floats:
    """NaN in place of the numbers that stand for a gap, however the file spells them."""
    codes = [code for code in map(meaning, missing) if isinstance(code, float)]
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers
