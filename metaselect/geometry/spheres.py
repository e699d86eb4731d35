"""Spheres that grow until they touch another class's, and those of them that suffice to cover the rows."""

import numpy as np

from metaselect.arrays import Bools, Floats, Ints
from metaselect.geometry.kernels.compiling import kernel
from metaselect.geometry.kernels.distance import BATCH, FIRST, TIE, Space, new_sums, sums_from_rows, to_sum
from metaselect.geometry.neighbours import Neighbours, nearest_enemies, pass_work
from metaselect.geometry.threads import thread_map

SPAN = 2048


def sphere_radii(space: Space, neighbours: Neighbours) -> Floats:
    radii = neighbours.enemy_distance / 2
    order = np.argsort(neighbours.enemy_distance, kind="stable")
    for start in range(0, len(order), SPAN):
        _grow(space, neighbours, order[start : start + SPAN], radii)
    return radii


@kernel
def _grow(space: Space, neighbours: Neighbours, order: Ints, radii: Floats) -> None:
    count, reach = len(space.rows), neighbours.enemy_distance
    batch_sums, found, tied = new_sums(space), np.empty(count + 1, np.int64), np.empty(BATCH, np.int64)
    first = 0
    while first < len(order):
        # Only rows with several nearest enemies need their distances again.
        stop, size = first, 0
        while stop < len(order) and size < BATCH:
            tied[size] = order[stop]
            size += neighbours.enemy_is_tied[order[stop]] and reach[order[stop]] > TIE
            stop += 1
        sums_from_rows(space, tied[:size], FIRST, count, batch_sums)
        slot = 0
        for row in order[first:stop]:
            found[0], enemies = neighbours.enemy[row], int(neighbours.enemy[row] >= 0)
            if slot < size and tied[slot] == row:
                enemies = nearest_enemies(space, row, batch_sums[slot, :count], reach[row], found)
                slot += 1
            radius = np.inf
            for other in found[:enemies]:
                mutual = reach[row] - reach[other] <= TIE
                radius = min(radius, reach[row] / 2 if mutual else reach[row] - radii[other])
            radii[row] = radius
        first = stop


def sphere_centres(space: Space, neighbours: Neighbours, radii: Floats) -> Bools:
    """Visit rows from the largest sphere down; one that no earlier centre covers becomes a centre."""
    order = np.argsort(-radii, kind="stable")
    descending = np.minimum(radii[order], np.finfo(float).max)
    tie_run = np.concatenate([[0], np.cumsum(descending[:-1] - descending[1:] > TIE)])
    order = order[np.lexsort((order, tie_run, space.labels[order]))]
    reach = np.maximum(radii - TIE, TIE)
    covers_others = neighbours.friend_distance <= reach
    centres, covered = np.zeros(len(radii), np.bool_), np.zeros(len(radii), np.bool_)
    thread_map(
        lambda rows: _cover(space, rows, reach, covers_others, covered, centres),
        np.split(order, space.bounds[1:-1]),
        pass_work(space, int(covers_others.sum())) / len(space.bounds),
    )
    return centres


@kernel
def _cover(space: Space, order: Ints, reach: Floats, covers_others: Bools, covered: Bools, centres: Bools) -> None:
    start, stop = space.bounds[space.labels[order[0]]], space.bounds[space.labels[order[0]] + 1]
    batch_sums, batch = new_sums(space), np.empty(BATCH, np.int64)
    first = 0
    while first < len(order):
        last, size = first, 0
        while last < len(order) and size < BATCH:
            batch[size] = order[last]
            size += covers_others[order[last]] and not covered[order[last]]
            last += 1
        sums_from_rows(space, batch[:size], start, stop, batch_sums)
        slot = 0
        for row in order[first:last]:
            centres[row] = not covered[row]
            if slot < size and batch[slot] == row:
                if centres[row]:
                    limit = min(to_sum(space, reach[row]), np.finfo(np.float64).max)
                    sums, flags = batch_sums[slot, start:stop], covered[start:stop]
                    for j in range(len(sums)):
                        flags[j] |= sums[j] <= limit
                slot += 1
        first = last
