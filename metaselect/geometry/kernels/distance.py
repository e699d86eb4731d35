"""Distances from a few query rows to many rows.

Kernels compare *sums* of gaps (squared for Euclidean distance) and convert to a distance only at the end.
Gaps are taken directly, because the matrix-product shortcut rounds ties apart.
"""

from typing import Any, NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel

TIE = 1e-12
TILE = 128
BATCH = 16
FIRST: Any = np.int64(0)
"""The first row. A plain 0 would have numba compile each kernel once more, for that literal."""

Quad = tuple[float, float, float, float]


class Space(NamedTuple):
    """Rows sorted by class, laid out for the kernels."""

    rows: Floats
    """Numeric columns, then category codes, each part padded with zeros to a multiple of four columns."""
    tiles: Floats
    """The same values by column, for TILE rows at a time."""
    numeric: int
    euclidean: bool
    columns: int
    labels: Ints
    bounds: Ints
    """Class c has the rows bounds[c]:bounds[c + 1]."""
    groups: Ints
    """Empty if there are no groups."""
    tags: Ints
    """A seeded random number per row, for breaking ties."""


def lay_out(numbers: Floats, codes: Floats, euclidean: bool, labels: Ints, groups: Ints, tags: Ints) -> Space:
    count, numeric = len(labels), _round_up(numbers.shape[1], 4)
    width = numeric + _round_up(codes.shape[1], 4)
    rows = np.zeros((_round_up(count, TILE), width))
    rows[:count, : numbers.shape[1]] = numbers
    rows[:count, numeric : numeric + codes.shape[1]] = codes
    tile_count = len(rows) // TILE
    tiles = rows.reshape(tile_count, TILE, width).transpose(0, 2, 1).copy().reshape(tile_count, width * TILE)
    bounds = np.concatenate([[0], np.cumsum(np.bincount(labels))])
    columns = max(1, numbers.shape[1] + codes.shape[1])
    return Space(rows[:count], tiles, numeric, euclidean, columns, labels, bounds, groups, tags)


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


@kernel
def to_distance(space: Space, total: float) -> float:
    return np.sqrt(total) if space.euclidean else total / space.columns


@kernel
def to_sum(space: Space, distance: float) -> float:
    if distance < 0:
        return -1.0
    return distance * distance if space.euclidean else distance * space.columns


@kernel
def tie_limit(space: Space, total: float) -> float:
    """The largest sum that ties with this one."""
    return to_sum(space, to_distance(space, total) + TIE)


@kernel
def new_sums(space: Space) -> Floats:
    return np.empty((BATCH, len(space.tiles) * TILE))


@kernel
def _quad(values: Floats, row: int, column: int) -> Quad:
    return values[row, column], values[row, column + 1], values[row, column + 2], values[row, column + 3]


@kernel
def _add_squared(total: float, x: Quad, q: Quad) -> float:
    a, b, c, d = x[0] - q[0], x[1] - q[1], x[2] - q[2], x[3] - q[3]
    return total + a * a + b * b + c * c + d * d


@kernel
def _clipped(gap: float) -> float:
    """Scaled numbers differ by at most 1, and different category codes by at least 1, so this serves both."""
    size = abs(gap)
    return size if size < 1.0 else 1.0


@kernel
def _add_clipped(total: float, x: Quad, q: Quad) -> float:
    return total + _clipped(x[0] - q[0]) + _clipped(x[1] - q[1]) + _clipped(x[2] - q[2]) + _clipped(x[3] - q[3])


@kernel
def sum_gaps(space: Space, queries: Floats, chosen: Ints, start: int, stop: int, sums: Floats) -> None:
    """Fill sums[k, start:stop] for the query rows queries[chosen[k]], at most BATCH of them.

    Four queries meet four columns at a time, at constant offsets, which is what lets the inner loops vectorise.
    """
    squared = space.numeric if space.euclidean else 0
    totals = np.empty(4 * TILE)
    last = len(chosen) - 1
    for tile in range(start // TILE, (stop + TILE - 1) // TILE):
        for k in range(0, len(chosen), 4):
            i0, i1, i2, i3 = chosen[k], chosen[min(k + 1, last)], chosen[min(k + 2, last)], chosen[min(k + 3, last)]
            for j in range(4 * TILE):
                totals[j] = 0.0
            for column in range(0, queries.shape[1], 4):
                block = space.tiles[tile, column * TILE :]
                q0, q1 = _quad(queries, i0, column), _quad(queries, i1, column)
                q2, q3 = _quad(queries, i2, column), _quad(queries, i3, column)
                if column < squared:
                    for j in range(TILE):
                        x = block[j], block[TILE + j], block[2 * TILE + j], block[3 * TILE + j]
                        totals[j] = _add_squared(totals[j], x, q0)
                        totals[TILE + j] = _add_squared(totals[TILE + j], x, q1)
                        totals[2 * TILE + j] = _add_squared(totals[2 * TILE + j], x, q2)
                        totals[3 * TILE + j] = _add_squared(totals[3 * TILE + j], x, q3)
                else:
                    for j in range(TILE):
                        x = block[j], block[TILE + j], block[2 * TILE + j], block[3 * TILE + j]
                        totals[j] = _add_clipped(totals[j], x, q0)
                        totals[TILE + j] = _add_clipped(totals[TILE + j], x, q1)
                        totals[2 * TILE + j] = _add_clipped(totals[2 * TILE + j], x, q2)
                        totals[3 * TILE + j] = _add_clipped(totals[3 * TILE + j], x, q3)
            for offset in range(4):
                source, target = totals[offset * TILE :], sums[k + offset, tile * TILE :]
                for j in range(TILE):
                    target[j] = source[j]


@kernel
def hide(sums: Floats, codes: Ints, code: int) -> None:
    """Put the rows that have this code infinitely far away."""
    for j in range(len(codes)):
        sums[j] = np.inf if codes[j] == code else sums[j]


@kernel
def hide_own(space: Space, sums: Floats, row: int) -> None:
    """A row is no neighbour of itself, nor of its own group."""
    sums[row] = np.inf
    if len(space.groups):
        hide(sums, space.groups, space.groups[row])


@kernel
def sums_from_rows(space: Space, rows: Ints, start: int, stop: int, sums: Floats) -> None:
    """Like `sum_gaps`, from rows of the space itself to those that may be their neighbours."""
    sum_gaps(space, space.rows, rows, start, stop, sums)
    for k in range(len(rows)):
        hide_own(space, sums[k], rows[k])
