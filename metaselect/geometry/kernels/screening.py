"""Rough sums from a batch of points to many rows, with a bound on how wrong they are.

They come from |a - b|² = |a|² + |b|² - 2 a·b in single precision. That is several times quicker than exact differences,
but its rounding can make equal distances unequal. So a rough sum rules a row in or out only where the bound on its
error leaves no doubt.
"""

from typing import Any, NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints, Singles
from metaselect.geometry.kernels.bits import WORD
from metaselect.geometry.kernels.compiling import subroutine
from metaselect.geometry.kernels.distance import TILE, Space, clipped

BATCH = 16
ONE: Any = np.float32(1)
LARGEST = np.finfo(np.float32).max

Quad = tuple[float, float, float, float]


class Screen(NamedTuple):
    """One thread's room to work in."""

    points: Floats
    rough: Singles
    """The rough sum from each point to each row, or infinity where the row is hidden from it."""
    rounding: float
    slack: Floats
    """A rough sum is off by at most `rounding` times the exact sum, plus its point's slack."""
    queries: Singles
    """The points in the form that meets the tiles, each with its squared length last."""
    totals: Singles
    lanes: Singles
    found: Ints
    sums: Floats
    """`found` and `sums` hold a shortlist: some rows, and the exact sum to each."""


def new_screen(space: Space) -> Screen:
    count, width = space.rows.shape
    return Screen(
        points=np.empty((BATCH, width)),
        rough=np.empty((BATCH, len(space.tiles) * TILE + WORD), np.float32),
        # A product of a and b errs by under (width + 8) / 2**24 * (|a| + |b|)**2, and |b| <= |a| + their distance.
        rounding=2 * (width + 8) / 2**24,
        slack=np.empty(BATCH),
        queries=np.zeros((BATCH, width + 1), np.float32),
        totals=np.empty(4 * TILE, np.float32),
        lanes=np.empty((4, WORD), np.float32),
        found=np.empty(count, np.int64),
        sums=np.empty(count),
    )


@subroutine
def exact_ceiling(screen: Screen, k: int, rough: np.float32) -> float:
    """The most that the exact sum behind this rough one can be."""
    return (max(float(rough), 0.0) + screen.slack[k]) / (1 - screen.rounding)


@subroutine
def rough_range(screen: Screen, k: int, exact: float) -> tuple[np.float32, np.float32]:
    """The least and the most that the rough sum can be for this exact one. Hidden rows lie beyond both."""
    low, high = exact * (1 - screen.rounding) - screen.slack[k], exact * (1 + screen.rounding) + screen.slack[k]
    return np.float32(min(low, LARGEST)), np.float32(min(high, LARGEST))


@subroutine
def _quad(values: Singles, row: int, column: int) -> Quad:
    return values[row, column], values[row, column + 1], values[row, column + 2], values[row, column + 3]


@subroutine
def _add_product(total: float, x: Quad, q: Quad) -> float:
    return total + x[0] * q[0] + x[1] * q[1] + x[2] * q[2] + x[3] * q[3]


@subroutine
def _add_clipped(total: float, x: Quad, q: Quad) -> float:
    pair = clipped(x[0] - q[0], ONE) + clipped(x[1] - q[1], ONE)
    return total + pair + clipped(x[2] - q[2], ONE) + clipped(x[3] - q[3], ONE)


@subroutine
def _centre_points(space: Space, screen: Screen, size: int) -> None:
    queries, width = screen.queries, len(space.centre)
    for k in range(size):
        squares, others = 0.0, 0.0
        for column in range(width):
            value = screen.points[k, column] - space.centre[column]
            if column < space.squared:
                queries[k, column], squares = -2 * value, squares + value * value
            else:
                queries[k, column], others = value, others + clipped(value, 1.0)
        queries[k, width], screen.slack[k] = squares, 4 * screen.rounding * (squares + others) + 1e-30


@subroutine
def screen_points(space: Space, screen: Screen, size: int, start: int, stop: int) -> None:
    """Fill rough[:size, start:stop] from the first `size` points.

    Four points meet four columns at a time, at constant offsets, which is what lets the inner loops vectorise.
    """
    _centre_points(space, screen, size)
    queries, totals, width = screen.queries, screen.totals, len(space.centre)
    for tile in range(start // TILE, (stop + TILE - 1) // TILE):
        lengths = space.tiles[tile, width * TILE :]
        for k in range(0, size, 4):
            for offset in range(4):
                length = queries[k + offset, width]
                for j in range(TILE):
                    totals[offset * TILE + j] = lengths[j] + length
            for column in range(0, width, 4):
                block = space.tiles[tile, column * TILE :]
                q0, q1 = _quad(queries, k, column), _quad(queries, k + 1, column)
                q2, q3 = _quad(queries, k + 2, column), _quad(queries, k + 3, column)
                if column < space.squared:
                    for j in range(TILE):
                        x = block[j], block[TILE + j], block[2 * TILE + j], block[3 * TILE + j]
                        totals[j] = _add_product(totals[j], x, q0)
                        totals[TILE + j] = _add_product(totals[TILE + j], x, q1)
                        totals[2 * TILE + j] = _add_product(totals[2 * TILE + j], x, q2)
                        totals[3 * TILE + j] = _add_product(totals[3 * TILE + j], x, q3)
                else:
                    for j in range(TILE):
                        x = block[j], block[TILE + j], block[2 * TILE + j], block[3 * TILE + j]
                        totals[j] = _add_clipped(totals[j], x, q0)
                        totals[TILE + j] = _add_clipped(totals[TILE + j], x, q1)
                        totals[2 * TILE + j] = _add_clipped(totals[2 * TILE + j], x, q2)
                        totals[3 * TILE + j] = _add_clipped(totals[3 * TILE + j], x, q3)
            for offset in range(4):
                target = screen.rough[k + offset, tile * TILE :]
                for j in range(TILE):
                    target[j] = totals[offset * TILE + j]


@subroutine
def screen_rows(space: Space, screen: Screen, rows: Ints, start: int, stop: int) -> None:
    """Like `screen_points`, from rows of the space itself. A row is no neighbour of itself, nor of its own group."""
    for k in range(len(rows)):
        for column in range(len(space.centre)):
            screen.points[k, column] = space.rows[rows[k], column]
    screen_points(space, screen, len(rows), start, stop)
    for k in range(len(rows)):
        screen.rough[k, rows[k]] = np.inf
        if len(space.groups):
            hide(screen.rough[k], space.groups, space.groups[rows[k]])


@subroutine
def hide(rough: Singles, codes: Ints, code: int) -> None:
    """Put the rows that have this code infinitely far away."""
    for j in range(len(codes)):
        rough[j] = np.float32(np.inf) if codes[j] == code else rough[j]
