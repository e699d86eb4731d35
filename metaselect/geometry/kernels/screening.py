"""Rough sums from a batch of points to many rows, with a bound on how wrong they are.

They come from |a - b|² = |a|² + |b|² - 2 a·b in single precision. That is several times quicker than exact differences,
but its rounding can make equal distances unequal. So a rough sum rules a row in or out only where the bound on its
error leaves no doubt.
"""

from typing import NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints, Singles
from metaselect.geometry.kernels.bits import WORD
from metaselect.geometry.kernels.compiling import subroutine
from metaselect.geometry.kernels.distance import Space, clipped
from metaselect.geometry.kernels.lanes import LANES, add, add_clipped_gap, add_product, load, store

BATCH = 16
LARGEST = np.finfo(np.float32).max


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
    lanes: Singles
    found: Ints
    sums: Floats
    """`found` and `sums` hold a shortlist: some rows, and the exact sum to each."""


def new_screen(space: Space) -> Screen:
    count, width = space.rows.shape
    return Screen(
        points=np.empty((BATCH, width)),
        rough=np.empty((BATCH, len(space.tiles) * LANES + WORD), np.float32),
        # A product of a and b errs by under (width + 8) / 2**24 * (|a| + |b|)**2, and |b| <= |a| + their distance.
        rounding=2 * (width + 8) / 2**24,
        slack=np.empty(BATCH),
        queries=np.zeros((BATCH, width + 1), np.float32),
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
def _centre_points(space: Space, screen: Screen, size: int) -> None:
    queries, width = screen.queries, len(space.centre)
    for k in range(size):
        squares, others = 0.0, 0.0
        for column in range(width):
            value = screen.points[k, column] - space.centre[column]
            if column < space.squared:
                queries[k, column], squares = -2 * value, squares + value * value
            else:
                queries[k, column], others = value, others + clipped(value)
        queries[k, width], screen.slack[k] = squares, 4 * screen.rounding * (squares + others) + 1e-30


@subroutine
def screen_points(space: Space, screen: Screen, size: int, start: int, stop: int) -> None:
    """Fill rough[:size, start:stop] from the first `size` points.

    Four points meet a tile at a time, so that each of its columns is read once for all four.
    """
    _centre_points(space, screen, size)
    queries, tiles, width, stride = screen.queries, space.tiles, len(space.centre), screen.rough.shape[1]
    for tile in range(start // LANES, (stop + LANES - 1) // LANES):
        first = tile * (width + 1) * LANES
        for k in range(0, size, 4):
            lengths = load(tiles, first + width * LANES)
            a, b = add(lengths, queries[k, width]), add(lengths, queries[k + 1, width])
            c, d = add(lengths, queries[k + 2, width]), add(lengths, queries[k + 3, width])
            for column in range(space.squared):
                x = load(tiles, first + column * LANES)
                a, b = add_product(a, x, queries[k, column]), add_product(b, x, queries[k + 1, column])
                c, d = add_product(c, x, queries[k + 2, column]), add_product(d, x, queries[k + 3, column])
            for column in range(space.squared, width):
                x = load(tiles, first + column * LANES)
                a, b = add_clipped_gap(a, x, queries[k, column]), add_clipped_gap(b, x, queries[k + 1, column])
                c, d = add_clipped_gap(c, x, queries[k + 2, column]), add_clipped_gap(d, x, queries[k + 3, column])
            place = k * stride + tile * LANES
            store(screen.rough, place, a)
            store(screen.rough, place + stride, b)
            store(screen.rough, place + 2 * stride, c)
            store(screen.rough, place + 3 * stride, d)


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
