"""Seeded samples that keep every class."""

from dataclasses import replace

import numpy as np

from metaselect.arrays import Ints
from metaselect.data.dataset import Dataset

RARE_CLASS_ROWS = 50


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


def weighted_sample(dataset: Dataset, size: int, seed: int) -> Dataset:
    """A sample whose weights give each class its share of the whole, where a rare one was drawn more often."""
    drawn = sample(dataset, size, seed)
    ratio = dataset.shares / drawn.shares
    if ratio.max() < 1.05 * ratio.min():
        return drawn
    return replace(drawn, weights=ratio[drawn.labels] * (1 if drawn.weights is None else drawn.weights))


def group_labels(labels: Ints, groups: Ints) -> Ints:
    """A label for each group: that of its last row."""
    of_group = np.empty(groups.max() + 1, dtype=np.int64)
    of_group[groups] = labels
    return of_group
