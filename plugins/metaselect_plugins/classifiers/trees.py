"""Regression trees on binned columns, from which the forests and the boosted trees are built.

They are written out because scikit-learn spends longer on preparing a small tree than on growing it, and because one
tree here serves all classes. A fitted tree is three plain arrays, which any later release can read.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaselect import kernel, subroutine

MOST_BINS, FEWEST_BINS, BINNED_ROWS = 255, 48, 20_000
SKETCH = 4
"""Splits are chosen on at most this many random mixtures of the classes (Iosipoi and Vakhrushev 2022)."""
LEAF = -1
COLUMN, LAST_BIN_LEFT, CHILD = range(3)
"""What a node holds. Its right child follows its left one. A leaf has the column LEAF, and its number as its child."""


class Bins:
    """Cuts each column at its quantiles, halfway between neighbouring values."""

    def __init__(self, X: NDArray) -> None:
        columns = np.sort(X[:: -(-len(X) // BINNED_ROWS)].T)
        count = int(np.clip(len(X) // 12, FEWEST_BINS, MOST_BINS))
        self.edges = np.full((len(columns), count - 1), np.inf)
        for column, edges in zip(columns, self.edges, strict=True):
            steps = np.flatnonzero(column[1:] > column[:-1])
            if len(steps) >= count:
                quantiles = np.arange(1, count) * len(column) // count
                steps = np.unique(steps[np.minimum(np.searchsorted(steps, quantiles), len(steps) - 1)])
            edges[: len(steps)] = column[steps] / 2 + column[steps + 1] / 2

    def __call__(self, X: NDArray) -> NDArray:
        by_column = [np.searchsorted(*pair) for pair in zip(self.edges, X.T, strict=True)]
        return np.array(by_column, dtype=np.uint8).T.copy()


class Growth(NamedTuple):
    depth: int
    columns: int
    """How many are drawn at each node."""
    leaf_weight: float
    """The least that a leaf may have."""
    ridge: float
    cuts_at_random: bool


def drawn_columns(share: float, columns: int) -> int:
    """A share of the columns, but on a wide table a multiple of their root."""
    return int(np.ceil(min(share * columns, 3 * columns**0.5)))


def grow(
    bins: NDArray, targets: NDArray, weights: NDArray, rows: NDArray, growth: Growth, rng: np.random.Generator
) -> NDArray:
    """The nodes of a tree on some of the rows. A split maximises the sum of targets² / (weights + ridge) of its sides.

    With gradients as targets and second derivatives as weights, that is the gain of Chen and Guestrin (2016).
    """
    targets, classes = targets.take(rows, axis=0), targets.shape[1]
    if classes > SKETCH:
        mixtures = rng.standard_normal((classes, SKETCH))
        targets = targets @ np.linalg.qr(mixtures - mixtures.mean(axis=0))[0]
    terms = np.zeros((len(rows), 2 if classes == 1 else 1 + SKETCH))
    terms[:, 0], terms[:, 1 : 1 + classes] = weights[rows] + 1e-12, targets
    nodes = np.empty((2 * min(len(rows), 2**growth.depth) + 1, 3), dtype=np.int32)
    # The length of a tuple is part of its type, so each width is compiled with its sums unrolled.
    width = (0,) * terms.shape[1]
    return nodes[: _grow(bins.take(rows, axis=0), terms, width, *growth, int(rng.integers(1, 2**31 - 1)), nodes)].copy()


@kernel
def _grow(
    bins: NDArray,
    terms: NDArray,
    width: tuple[int, ...],
    most_depth: int,
    batch: int,
    leaf_weight: float,
    ridge: float,
    cuts_at_random: bool,
    state: int,
    nodes: NDArray,
) -> int:
    """Fills `nodes`, level by level, and tells how many there are. `terms` has each row's weight, then its targets."""
    rows, moved, columns = np.arange(len(bins)), np.arange(len(bins)), np.arange(bins.shape[1])
    sums, total, left = np.zeros((batch, MOST_BINS, len(width))), np.zeros(len(width)), np.zeros(len(width))
    spans = np.zeros((len(nodes), 3), dtype=np.int64)  # Each node's start and stop in `rows`, and its depth.
    spans[0, 1], count, leaves, node = len(rows), 1, 0, 0
    while node < count:
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        own, best_column, best_bin, first = rows[start:stop], LEAF, 0, 0
        if depth < most_depth and _add_up_if_mixed(terms, own, width, total) and total[0] >= 2 * leaf_weight:
            best_gain = 1e-12
            for k in range(1, len(width)):
                best_gain += total[k] ** 2 / (total[0] + ridge)
            # Batches of columns are drawn until one has a split.
            while best_column == LEAF and first < len(columns):
                drawn = columns[first : first + batch]
                for place in range(first, first + len(drawn)):
                    state = state * 48271 % 2147483647  # Park and Miller's generator
                    other = place + state % (len(columns) - place)
                    columns[place], columns[other] = columns[other], columns[place]
                _add_to_bins(bins, terms, own, drawn, width, sums)
                for place in range(len(drawn)):
                    state = state * 48271 % 2147483647
                    lowest, highest = _occupied(bins, own, drawn[place], sums[place])
                    only = lowest + state % max(1, highest - lowest) if cuts_at_random else -1
                    gain, last = _best_cut(sums[place], lowest, highest, only, total, left, width, leaf_weight, ridge)
                    if gain > best_gain:
                        best_gain, best_column, best_bin = gain, drawn[place], last
                first += batch
        nodes[node, COLUMN], nodes[node, LAST_BIN_LEFT] = best_column, best_bin
        if best_column == LEAF:
            nodes[node, CHILD], leaves = leaves, leaves + 1
        else:
            middle = start + _partition(bins, own, best_column, best_bin, moved)
            spans[count, 0], spans[count, 1], spans[count, 2] = start, middle, depth + 1
            spans[count + 1, 0], spans[count + 1, 1], spans[count + 1, 2] = middle, stop, depth + 1
            nodes[node, CHILD], count = count, count + 2
        node += 1
    return count


@subroutine
def _add_up_if_mixed(terms: NDArray, rows: NDArray, width: tuple[int, ...], total: NDArray) -> bool:
    """Fills `total`, and tells whether the rows differ in their targets."""
    for k in range(len(width)):
        total[k] = 0
    for row in rows:
        for k in range(len(width)):
            total[k] += terms[row, k]
    for row in rows:
        for k in range(1, len(width)):
            if abs(terms[row, k] * total[0] - total[k] * terms[row, 0]) > 1e-10:
                return True
    return False


@subroutine
def _add_to_bins(
    bins: NDArray, terms: NDArray, rows: NDArray, columns: NDArray, width: tuple[int, ...], sums: NDArray
) -> None:
    """Row by row, since column by column each addition would wait for the last. Unsigned indices skip a check."""
    for row in rows:
        for place in range(len(columns)):
            at = bins[np.uint64(row), np.uint64(columns[place])]
            for k in range(len(width)):
                sums[place, at, k] += terms[np.uint64(row), k]


@subroutine
def _occupied(bins: NDArray, rows: NDArray, column: int, sums: NDArray) -> tuple[int, int]:
    """The lowest and highest bin that has a row, from whichever is shorter to read."""
    lowest: Any = MOST_BINS
    highest: Any = 0
    if len(rows) < MOST_BINS:
        for row in rows:
            lowest, highest = min(lowest, np.int64(bins[row, column])), max(highest, np.int64(bins[row, column]))
    else:
        for at in range(MOST_BINS):
            if sums[at, 0]:
                lowest, highest = min(lowest, at), at
    return lowest, highest


@subroutine
def _best_cut(
    sums: NDArray,
    lowest: int,
    highest: int,
    only: int,
    total: NDArray,
    left: NDArray,
    width: tuple[int, ...],
    leaf_weight: float,
    ridge: float,
) -> tuple[float, int]:
    """One column's best gain and last bin to the left, or those after the bin `only`. It clears the sums."""
    best_gain, best_bin, previous = 0.0, 0, lowest
    for k in range(len(width)):
        left[k] = 0
    for at in range(lowest, highest + 1):
        if sums[at, 0]:
            if at > lowest and min(left[0], total[0] - left[0]) >= leaf_weight and (only < 0 or previous <= only < at):
                on_left, on_right = 0.0, 0.0
                for k in range(1, len(width)):
                    on_left += left[k] ** 2
                    on_right += (total[k] - left[k]) ** 2
                gain = on_left / (left[0] + ridge) + on_right / (total[0] - left[0] + ridge)
                if gain > best_gain:
                    best_gain, best_bin = gain, (previous + at - 1) // 2 if only < 0 else only
            for k in range(len(width)):
                left[k] += sums[at, k]
                sums[at, k] = 0
            previous = at
    return best_gain, best_bin


@subroutine
def _partition(bins: NDArray, rows: NDArray, column: int, last_bin: int, moved: NDArray) -> int:
    """Puts the rows that go left first, and tells how many they are."""
    on_left, on_right = 0, 0
    for row in rows:
        goes_left = bins[row, column] <= last_bin
        rows[on_left], moved[on_right] = row, row
        on_left, on_right = on_left + goes_left, on_right + 1 - goes_left
    for i in range(on_right):
        rows[on_left + i] = moved[i]
    return on_left


def leaves_of(nodes: NDArray, bins: NDArray) -> NDArray:
    """The number of each row's leaf."""
    leaves = np.zeros(len(bins), dtype=np.int64)
    if not _descend(nodes, bins, leaves):
        raise ValueError("The tree is damaged.")
    return leaves


@kernel
def _descend(nodes: NDArray, bins: NDArray, leaves: NDArray) -> bool:
    """The nodes may come from a file, so they are checked first."""
    for node in range(len(nodes) if nodes.shape[1] == 3 else 0):
        column, child = nodes[node, COLUMN], nodes[node, CHILD]
        if column != LEAF and not (0 <= column < bins.shape[1] and node < child < len(nodes) - 1):
            return False
    if nodes.shape[1] != 3 or not len(nodes):
        return False
    for row in range(len(leaves)):
        at = np.uint64(0)
        while nodes[at, COLUMN] != LEAF:
            at = np.uint64(nodes[at, CHILD] + (bins[row, np.uint64(nodes[at, COLUMN])] > nodes[at, LAST_BIN_LEFT]))
        leaves[row] = nodes[at, CHILD]
    return True


def leaf_sums(nodes: NDArray, leaves: NDArray, values: NDArray, rows: NDArray) -> NDArray:
    """For each leaf, the sum of the values of those of `rows` that it holds."""
    sums = np.zeros(((len(nodes) + 1) // 2, values.shape[1]))
    _add_rows(leaves, values, rows, sums)
    return sums


@kernel
def _add_rows(leaves: NDArray, values: NDArray, rows: NDArray, sums: NDArray) -> None:
    for row in rows:
        for k in range(values.shape[1]):
            sums[leaves[row], k] += values[row, k]
