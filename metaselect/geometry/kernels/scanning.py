"""Vectorised questions about one row of sums."""

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel, popcount
from metaselect.geometry.kernels.distance import TIE, Space, tie_limit, to_distance

LANES = 64
INFINITY_BITS = 0x7FF0000000000000


@kernel
def smallest(sums: Floats) -> float:
    # Floats that are not negative order like their bits, and a minimum of integers vectorises.
    bits = sums.view(np.int64)
    least = INFINITY_BITS
    for j in range(len(bits)):
        least = min(least, bits[j])
    return np.int64(least).view(np.float64)


@kernel
def count_within(sums: Floats, limit: float) -> int:
    count = 0
    for j in range(len(sums)):
        count += sums[j] <= limit
    return count


@kernel
def collect_within(sums: Floats, limit: float, found: Ints) -> int:
    """Write the positions of the finite sums up to `limit` into `found`, and return their number."""
    limit = min(limit, np.finfo(np.float64).max)
    count, whole = 0, len(sums) - len(sums) % LANES
    for start in range(0, whole, LANES):
        hits = np.uint64(0)
        for j in range(LANES):
            hits |= np.uint64(sums[np.uint64(start + j)] <= limit) << np.uint64(j)
        while hits:
            found[count] = start + lowest_bit(hits)
            hits &= hits - np.uint64(1)
            count += 1
    for j in range(whole, len(sums)):
        found[count] = j
        count += sums[j] <= limit
    return count


@kernel
def lowest_bit(word: np.uint64) -> int:
    return popcount(~word & (word - np.uint64(1)))


@kernel
def _bound_on_kth(sums: Floats, k: int, lanes: Floats) -> float:
    """At least k sums are this small: the k-th smallest among the minima of every 64th sum."""
    for j in range(LANES):
        lanes[j] = sums[j] if j < len(sums) else np.inf
    for start in range(LANES, len(sums) - LANES + 1, LANES):
        for j in range(LANES):
            value = sums[np.uint64(start + j)]
            lanes[j] = value if value < lanes[j] else lanes[j]
    bound = np.inf
    for j in range(LANES):
        if lanes[j] < bound and count_within(lanes, lanes[j]) >= k:
            bound = lanes[j]
    return bound


@kernel
def precedes(distance: float, tag: int, other_distance: float, other_tag: int) -> bool:
    """The strict order of edges: by length, and among ties by their tags."""
    if abs(distance - other_distance) <= TIE:
        return tag < other_tag
    return distance < other_distance


@kernel
def edge_tag(tags: Ints, i: int, j: int) -> int:
    """A seeded number for an edge, the same from both ends."""
    return tags[i] * tags[j]


@kernel
def keep_nearest(
    space: Space, row: int, sums: Floats, found: Ints, lanes: Floats, nearest: Ints, distances: Floats
) -> None:
    """Fill `nearest` and `distances` with the row's first edges, padded with -1 and infinity."""
    tags, last = space.tags, len(nearest) - 1
    for slot in range(len(nearest)):
        nearest[slot], distances[slot] = -1, np.inf
    for k in range(collect_within(sums, tie_limit(space, _bound_on_kth(sums, len(nearest), lanes)), found)):
        other = found[k]
        distance, tag = to_distance(space, sums[other]), edge_tag(tags, row, other)
        slot = last
        while slot >= 0 and precedes(distance, tag, distances[slot], edge_tag(tags, row, nearest[slot])):
            if slot < last:
                nearest[slot + 1], distances[slot + 1] = nearest[slot], distances[slot]
            nearest[slot], distances[slot] = other, distance
            slot -= 1
