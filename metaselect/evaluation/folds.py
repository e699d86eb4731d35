"""The one place that decides which rows may be parted, and deals them into folds."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.copies import connected, copy_codes
from metaselect.data.dataset import Dataset
from metaselect.data.sampling import group_labels
from metaselect.errors import InputError

FEWEST_UNITS = 30
LATEST_SHARES = (0.1, 0.2)
"""Forward validation tests the latest tenth of the rows, and the tenth before it."""
FEWEST_LATEST = 100
"""In a small table those parts grow to this many rows, or to a quarter of all."""


def units(dataset: Dataset) -> Ints:
    """Codes for the sets of rows that no split may part: groups, and exact or near copies of a row.

    Where identical rows would leave under 30 sets, or one set with half the table, they are not copies but
    all that a few coarse columns can express. Holding them out would test on values never seen, so only groups count.
    """
    groups = np.arange(len(dataset)) if dataset.groups is None else dataset.groups
    if dataset.is_bagged:
        return groups
    copies = copy_codes(dataset.table)
    joined = copies if dataset.groups is None else _join(groups, copies)
    sizes = np.bincount(joined)
    return joined if len(sizes) >= FEWEST_UNITS and sizes.max() < len(dataset) / 2 else groups


def _join(first: Ints, second: Ints) -> Ints:
    """The coarsest sets in which rows share either code."""
    offset = first.max() + 1
    return connected(first, second + offset, int(offset + second.max()) + 1)[first]


def assign_folds(labels: Ints, unit: Ints, count: int, seed: int) -> Ints:
    """Each row's stratified fold. Units are dealt out class by class, large ones first; fewer give fewer folds."""
    sizes = np.bincount(unit)
    mean_label = np.bincount(unit, labels) / sizes
    # Sizes are compared by their powers of two, so that the seed still decides most of the order.
    size_class = -np.log2(sizes).astype(int)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), size_class, mean_label))
    fold = np.empty(len(sizes), dtype=np.int64)
    fold[order] = np.arange(len(sizes)) % count
    return fold[unit]


def forward_splits(times: Floats, unit: Ints, seed: int) -> list[tuple[Bools, Bools]]:
    """Training and test rows, such that all test rows are later (Tashman 2000). Rows without a time only train.

    A unit with rows on both sides of a cut keeps only its later or its earlier ones, so that the tested units are new.
    """
    dated = np.sort(times[~np.isnan(times)])
    stretch = np.clip(FEWEST_LATEST / len(dated) / LATEST_SHARES[0], 1, 0.25 / LATEST_SHARES[0])
    second_earliest = dated[np.searchsorted(dated, dated[0], "right")]
    cuts = {max(dated[int(len(dated) * (1 - stretch * share))], second_earliest) for share in LATEST_SHARES}
    keeps_later, splits = deal(unit, 3, seed) == 0, []
    for start, stop in pairwise([*sorted(cuts), np.inf]):
        train, test = ~(times >= start), (times >= start) & (times < stop)
        is_cut = np.isin(unit, np.intersect1d(unit[train], unit[test]))
        splits.append((train & ~(is_cut & keeps_later), test & ~(is_cut & ~keeps_later)))
    if usable := [(train, test) for train, test in splits if train.any() and test.any()]:
        return usable
    raise InputError("There are too few groups to test on new ones at a later time. Leave out the time or the groups.")


def deal(unit: Ints, count: int, seed: int) -> Ints:
    """Folds for things without a class, such as problems."""
    return assign_folds(np.zeros(len(unit), dtype=np.int64), unit, count, seed)


def held_out(fold: Ints) -> Iterator[Bools]:
    """The test rows of each fold in turn."""
    return (fold == number for number in range(int(fold.max()) + 1))


def shuffled_labels(labels: Ints, groups: Ints | None, count: int, seed: int) -> NDArray[np.int16]:
    """`count` rows of shuffled labels. Groups that each have one label swap labels as wholes.

    The codes are 16 bits wide, since there may be hundreds of rows of them.
    """
    if groups is None or (group_labels(labels, groups)[groups] != labels).any():
        groups = np.arange(len(labels))
    stacked = np.tile(group_labels(labels, groups).astype(np.int16), (count, 1))
    return np.random.default_rng(seed).permuted(stacked, axis=1, out=stacked).take(groups, axis=1)
