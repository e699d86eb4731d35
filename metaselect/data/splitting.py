"""Seeded folds and samples that keep together what must stay together."""

import numpy as np
from numpy.typing import NDArray

from metaselect.arrays import Ints
from metaselect.data.copies import connected, copy_codes
from metaselect.data.dataset import Dataset

FEWEST_UNITS = 30
RARE_CLASS_ROWS = 50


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
    offset = first.max() + 1
    return connected(first, second + offset, offset + second.max() + 1)[first]


def assign_folds(labels: Ints, unit: Ints, count: int, seed: int) -> Ints:
    """Each row's fold: units are dealt out class by class, large ones first. Fewer units give fewer folds."""
    sizes = np.bincount(unit)
    mean_label = np.bincount(unit, labels) / sizes
    # Sizes are compared coarsely so that the seed still decides most of the order.
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -np.log2(sizes).astype(int), mean_label))
    fold = np.empty(len(sizes), dtype=np.int64)
    fold[order] = np.arange(len(sizes)) % count
    return fold[unit]


def stratified_rows(labels: Ints, size: int, seed: int) -> Ints:
    """About `size` rows in the classes' proportions, but at least 50 of a rare class, or all that it has."""
    counts = np.bincount(labels)
    floor = min(RARE_CLASS_ROWS, max(2, size // (10 * len(counts))))
    wanted = np.minimum(counts, np.maximum(np.round(counts * size / len(labels)), floor))
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    place_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(shuffled[place_in_class < np.repeat(wanted, counts)])


def sample(dataset: Dataset, size: int, seed: int) -> Dataset:
    """A stratified sample of a data set in canonical order. Bags are drawn whole, `size` of them."""
    if not dataset.is_bagged or dataset.groups is None:
        return dataset if len(dataset) <= size else dataset.take(stratified_rows(dataset.labels, size, seed))
    chosen = stratified_rows(group_labels(dataset.labels, dataset.groups), size, seed)
    return dataset.take(np.isin(dataset.groups, chosen))


def group_labels(labels: Ints, groups: Ints) -> Ints:
    """A label for each group: that of its last row."""
    of_group = np.empty(groups.max() + 1, dtype=np.int64)
    of_group[groups] = labels
    return of_group


def shuffled_labels(labels: Ints, groups: Ints | None, count: int, seed: int) -> NDArray[np.int16]:
    """`count` rows of shuffled labels. Groups that each have one label swap labels as wholes.

    The codes are 16 bits wide, since there may be hundreds of rows of them.
    """
    if groups is None or (group_labels(labels, groups)[groups] != labels).any():
        groups = np.arange(len(labels))
    stacked = np.tile(group_labels(labels, groups).astype(np.int16), (count, 1))
    return np.random.default_rng(seed).permuted(stacked, axis=1, out=stacked).take(groups, axis=1)
