"""How much each member of a bag contributes: the change in a bag's score when that member is left out."""

from collections.abc import Callable, Iterator

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.data.bags import Bags

MOST_TRIED = 40
"""In a larger bag, only this many members are left out in turn: those that score highest and lowest alone."""
CELLS_AT_ONCE = 2_000_000

Scorer = Callable[[Bags], Floats]
"""Gives a row for each bag, with a score for each class."""


def contributions(bags: Bags, score: Scorer, classes: Ints, without_any: Floats) -> Floats:
    """For each member, towards its bag's class in `classes`. `without_any` has the scores of a bag without members."""
    whole, found = score(bags)[np.arange(len(bags)), classes], np.zeros(len(bags.members))
    sizes = bags.sizes[bags.owner]
    found[sizes == 1] = (whole - without_any[classes])[bags.owner[sizes == 1]]
    cells = sizes * len(bags.members.columns)
    for left_out in _batches(np.flatnonzero(_is_tried(bags, score, classes) & (sizes > 1)), cells):
        owners = bags.owner[left_out]
        copies = bags.take(owners)
        is_kept = np.ones(len(copies.members), dtype=bool)
        is_kept[copies.starts + left_out - bags.starts[owners]] = False
        without = score(Bags(copies.members.take(is_kept), copies.sizes - 1))
        found[left_out] = whole[owners] - without[np.arange(len(owners)), classes[owners]]
    return found


def _is_tried(bags: Bags, score: Scorer, classes: Ints) -> np.ndarray:
    is_tried = bags.sizes[bags.owner] <= MOST_TRIED
    for bag in np.flatnonzero(bags.sizes > MOST_TRIED):
        rows = bags.starts[bag] + np.arange(bags.sizes[bag])
        alone = score(Bags(bags.members.take(rows), np.ones(len(rows), dtype=np.int64)))[:, classes[bag]]
        order = rows[np.argsort(-alone, kind="stable")]
        is_tried[order[: MOST_TRIED * 3 // 4]] = is_tried[order[-MOST_TRIED // 4 :]] = True
    return is_tried


def _batches(members: Ints, cells_of_bag: Ints) -> Iterator[Ints]:
    batch = np.cumsum(cells_of_bag[members]) // CELLS_AT_ONCE
    return (members[batch == number] for number in np.unique(batch))
