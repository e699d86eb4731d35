"""Exact distances, and the rows as the kernels need them.

Kernels compare *sums* of gaps (squared for Euclidean distance) and convert to a distance only at the end.
"""

from typing import NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints, Singles
from metaselect.geometry.kernels.compiling import kernel, subroutine, summing_subroutine
from metaselect.geometry.kernels.lanes import LANES

TIE = 1e-12


class Space(NamedTuple):
    """Rows sorted by class, laid out for the kernels."""

    rows: Floats
    """Numeric columns, then category codes, each part padded with zeros to a multiple of four columns."""
    numeric: int
    squared: int
    """The gaps of this many columns are squared, and the rest clipped."""
    euclidean: bool
    columns: int
    labels: Ints
    bounds: Ints
    """Class c has the rows bounds[c]:bounds[c + 1]."""
    groups: Ints
    """Empty if there are no groups."""
    tags: Ints
    """A seeded random number per row, for breaking ties."""
    centre: Floats
    tiles: Singles
    """For screening: LANES rows at a time, by column and less the centre, then the squared length of each."""


def lay_out(numbers: Floats, codes: Floats, euclidean: bool, labels: Ints, groups: Ints, tags: Ints) -> Space:
    count, numeric = len(labels), _round_up(numbers.shape[1], 4)
    width, squared = numeric + _round_up(codes.shape[1], 4), numeric if euclidean else 0
    rows = np.zeros((count, width))
    rows[:, : numbers.shape[1]] = numbers
    rows[:, numeric : numeric + codes.shape[1]] = codes
    # Rounding grows with the distance from the centre, and a median stays among the rows whatever the outliers.
    few = rows[:: count // 15 + 1].copy()
    few.sort(axis=0)
    centre = few[len(few) // 2]
    tiles = np.zeros((-(-count // LANES), width + 1, LANES), np.float32)
    _fill_tiles(rows, centre, squared, tiles)
    bounds = labels.searchsorted(np.arange(labels[-1] + 2))
    columns = max(1, numbers.shape[1] + codes.shape[1])
    return Space(rows, numeric, squared, euclidean, columns, labels, bounds, groups, tags, centre, tiles)


@kernel
def _fill_tiles(rows: Floats, centre: Floats, squared: int, tiles: Singles) -> None:
    for i in range(len(rows)):
        tile, lane, length = i // LANES, i % LANES, 0.0
        for column in range(len(centre)):
            value = tiles[tile, column, lane] = rows[i, column] - centre[column]
            length += value * value * (column < squared)
        tiles[tile, len(centre), lane] = length


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step


@summing_subroutine
def exact_sum(points: Floats, k: int, rows: Floats, j: int, squared: int) -> float:
    """The sum from points[k] to rows[j]."""
    total = 0.0
    for column in range(squared):
        total += (points[k, column] - rows[j, column]) ** 2
    for column in range(np.uint64(squared), np.uint64(rows.shape[1])):
        total += clipped(points[k, column] - rows[j, column])
    return total


@subroutine
def clipped(gap: float) -> float:
    """Scaled numbers differ by at most 1, and different category codes by at least 1, so this serves both."""
    size = abs(gap)
    return size if size < 1 else 1.0


@subroutine
def to_distance(space: Space, total: float) -> float:
    return np.sqrt(total) if space.euclidean else total / space.columns


@subroutine
def to_sum(space: Space, distance: float) -> float:
    if distance < 0:
        return -1.0
    return distance * distance if space.euclidean else distance * space.columns


@subroutine
def tie_limit(space: Space, total: float) -> float:
    """The largest sum that ties with this one."""
    return to_sum(space, to_distance(space, total) + TIE)


@subroutine
def precedes(distance: float, tag: int, other_distance: float, other_tag: int) -> bool:
    """The strict order of edges: by length, and among ties by their tags."""
    if abs(distance - other_distance) <= TIE:
        return tag < other_tag
    return distance < other_distance


@subroutine
def edge_tag(tags: Ints, i: int, j: int) -> int:
    """A seeded number for an edge, the same from both ends."""
    return tags[i] * tags[j]
