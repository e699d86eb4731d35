"""Exact answers about one screened point `k`. Exact sums are taken only where the rough ones leave doubt."""

import numpy as np

from metaselect.arrays import Bits, Floats, Ints, Singles
from metaselect.geometry.kernels.bits import ONE_BIT, WORD, bits_at_most, lowest_bit, popcount
from metaselect.geometry.kernels.compiling import subroutine
from metaselect.geometry.kernels.distance import Space, edge_tag, exact_sum, precedes, tie_limit, to_distance
from metaselect.geometry.kernels.screening import Screen, exact_ceiling, rough_range


@subroutine
def _bits_before(rough: Singles, first: int, stop: int, limit: np.float32) -> np.uint64:
    bits = bits_at_most(rough, first, limit)
    return bits if first + WORD <= stop else bits & ((ONE_BIT << np.uint64(stop - first)) - ONE_BIT)


@subroutine
def mark_within(space: Space, screen: Screen, k: int, start: int, stop: int, limit: float, words: Bits) -> int:
    """Set a bit for each of the rows start:stop whose sum is at most the limit, and count them."""
    rough, (low, high), count = screen.rough[k], rough_range(screen, k, limit), 0
    for first in range(start, stop, WORD):
        sure = _bits_before(rough, first, stop, low)
        doubtful = _bits_before(rough, first, stop, high) & ~sure
        while doubtful:
            bit = lowest_bit(doubtful)
            if exact_sum(screen.points, k, space.rows, first + bit, space.squared) <= limit:
                sure |= ONE_BIT << np.uint64(bit)
            doubtful &= doubtful - ONE_BIT
        words[(first - start) // WORD], count = sure, count + popcount(sure)
    return count


@subroutine
def shortlist(space: Space, screen: Screen, k: int, start: int, stop: int, limit: float, listed: int) -> int:
    """Add those of the rows start:stop whose sum may tie with the limit or lie below it. Returns the list's length."""
    rough, high = screen.rough[k], rough_range(screen, k, tie_limit(space, limit))[1]
    for first in range(start, stop, WORD):
        hits = _bits_before(rough, first, stop, high)
        while hits:
            row = screen.found[listed] = first + lowest_bit(hits)
            screen.sums[listed] = exact_sum(screen.points, k, space.rows, row, space.squared)
            hits, listed = hits & (hits - ONE_BIT), listed + 1
    return listed


@subroutine
def fold_minima(rough: Singles, lanes: Singles) -> None:
    """Set each of 64 lanes to the least of every 64th value, so that the lanes stand for different rows."""
    whole = len(rough) - len(rough) % WORD
    for j in range(WORD):
        lanes[j] = np.inf
    for start in range(0, whole, WORD):
        for j in range(WORD):
            value = rough[np.uint64(start + j)]
            lanes[j] = value if value < lanes[j] else lanes[j]
    for j in range(len(rough) - whole):
        value = rough[np.uint64(whole + j)]
        lanes[j] = value if value < lanes[j] else lanes[j]


@subroutine
def ceiling_of_nearest(screen: Screen, k: int, lanes: Singles, wanted: int) -> float:
    """An exact sum that `wanted` rows do not exceed, or infinity if the lanes hold fewer."""
    bound, candidates = np.float32(np.inf), ~np.uint64(0)
    while candidates:
        value = lanes[lowest_bit(candidates)]
        at_most, candidates = bits_at_most(lanes, 0, value), candidates & (candidates - ONE_BIT)
        if popcount(at_most) >= wanted:
            bound, candidates = value, candidates & bits_at_most(lanes, 0, np.nextafter(value, np.float32(-np.inf)))
        else:
            candidates &= ~at_most
    return exact_ceiling(screen, k, bound)


@subroutine
def shortlist_nearest(space: Space, screen: Screen, k: int, wanted: int) -> int:
    """Start a shortlist that holds the point's nearest rows, with all that tie."""
    count, lanes = len(space.rows), screen.lanes[0]
    fold_minima(screen.rough[k, :count], lanes)
    return shortlist(space, screen, k, 0, count, ceiling_of_nearest(screen, k, lanes, wanted), 0)


@subroutine
def keep_nearest(space: Space, screen: Screen, listed: int, row: int, nearest: Ints, distances: Floats) -> None:
    """Fill `nearest` and `distances` with the row's first edges on the shortlist, padded with -1 and infinity."""
    tags, last = space.tags, len(nearest) - 1
    for slot in range(len(nearest)):
        nearest[slot], distances[slot] = -1, np.inf
    for place in range(listed):
        other = screen.found[place]
        distance, tag = to_distance(space, screen.sums[place]), edge_tag(tags, row, other)
        slot = last
        while slot >= 0 and precedes(distance, tag, distances[slot], edge_tag(tags, row, nearest[slot])):
            if slot < last:
                nearest[slot + 1], distances[slot + 1] = nearest[slot], distances[slot]
            nearest[slot], distances[slot] = other, distance
            slot -= 1
