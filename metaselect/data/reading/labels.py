"""Reading the target column, and refusing one that is probably not what the user meant."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metaselect.arrays import Ints
from metaselect.data.columns.cells import BLANKS, GAPS, Distinct
from metaselect.data.columns.numbers import read_numbers, without
from metaselect.data.dataset import continuous_target, group_names
from metaselect.data.options import Options
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError


def read_groups(sheet: Sheet, position: int) -> NDArray[np.object_]:
    """Each row's group, or None."""
    texts, codes = Distinct.of(sheet.cells(position), BLANKS)
    return _spread(group_names(texts.to_pylist()), codes)


def read_labels(sheet: Sheet, position: int, name: str, options: Options) -> NDArray[np.object_]:
    """Each row's class, or None. 'None' and 'NA' are classes, except that 'NA' among numbers is a gap."""
    texts, codes = Distinct.of(sheet.cells(position), (*BLANKS, *options.missing)).sorted()
    names = texts.to_pylist()
    if options.exact_labels:
        return _spread(names, codes)
    numbers = read_numbers(texts, "," if (options.decimal or sheet.decimal) == "," else ".")
    words = [text for text, number in zip(names, numbers, strict=True) if np.isnan(number)]
    if len(names) - len(words) >= 2 and {word.lower() for word in words} <= set(GAPS):
        numbers = without(numbers, options.missing)
        if np.isinf(numbers).any():
            raise InputError(f"The target {name!r} holds an infinite value. Correct it or leave the cell empty.")
        if len(names) > max(20, len(codes) / 2):
            raise continuous_target(name, len(names), len(codes))
        _check_distinct(names, numbers, name)
        return _spread([None if np.isnan(x) else int(x) if x.is_integer() else x for x in numbers.tolist()], codes)
    labels = _spread(names, codes)
    _check_spelling(labels, sheet, name)
    return labels


def _check_distinct(labels: Sequence[str], numbers: NDArray[np.float64], name: str) -> None:
    """1 and 1.0 are one class, but 1.1 and 1.10 may be two."""
    seen: dict[float, str] = {}
    for label, number in zip(labels, numbers.tolist(), strict=True):
        if number % 1 > 0 and seen.setdefault(number, label) != label:
            raise InputError(
                f"In {name!r}, the labels {seen[number]!r} and {label!r} are the same number. "
                "Spell them alike, or set 'exact_labels' if they are two classes."
            )


def _spread(names: Sequence[object], codes: Ints) -> NDArray[np.object_]:
    return np.array([*names, None], dtype=object)[codes]


def _check_spelling(labels: NDArray[np.object_], sheet: Sheet, name: str) -> None:
    counts = Counter(label for label in labels if label is not None)
    advice = "If that is meant, set 'exact_labels'."
    seen: dict[str, str] = {}
    for label, _ in counts.most_common():
        other = seen.setdefault(label.casefold().removesuffix("."), label)
        row = sheet.lines[np.argmax(labels == label)] if other != label or label == name else 0
        if other != label:
            how = "in case" if other.casefold() == label.casefold() else "by a full stop"
            raise InputError(f"In {name!r}, the labels {other!r} and {label!r} (row {row}) differ only {how}. {advice}")
        if label == name and counts[label] < len(labels) / 10:
            raise InputError(f"Row {row} repeats the header {name!r}. Remove that row. {advice}")
        if len(seen) > max(20, len(labels) / 2):
            raise InputError(f"The target {name!r} differs in most rows. Name the class column as the target. {advice}")
    last = labels[-1]
    if sheet.may_be_cut and counts[last] == 1 and any(other != last and other.startswith(last) for other in counts):
        raise InputError(f"The file seems cut off: it ends in row {sheet.lines[-1]} with the label {last!r}. {advice}")
