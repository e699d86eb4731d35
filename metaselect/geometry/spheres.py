"""Spheres that grow until they touch another class's, and those of them that suffice to cover the rows."""

import sys
from itertools import pairwise

import numpy as np

from metaselect.arrays import Bits, Bools, Floats, Ints
from metaselect.geometry.kernels.bits import ONE_BIT, WORD
from metaselect.geometry.kernels.compiling import kernel, subroutine
from metaselect.geometry.kernels.distance import TIE, Space, to_sum
from metaselect.geometry.kernels.scanning import mark_within, shortlist
from metaselect.geometry.kernels.screening import BATCH, Screen, new_screen, screen_rows
from metaselect.geometry.neighbours import Neighbours, keep_enemies, pass_work
from metaselect.geometry.threads import thread_map

SPAN = 2048


def sphere_radii(space: Space, neighbours: Neighbours) -> Floats:
    radii = neighbours.enemy_distance / 2
    order, screen = neighbours.enemy_distance.argsort(kind="stable"), new_screen(space)
    for start in range(0, len(order), SPAN):
        _grow(space, screen, neighbours, order[start : start + SPAN], radii)
    return radii


@kernel
def _grow(space: Space, screen: Screen, neighbours: Neighbours, order: Ints, radii: Floats) -> None:
    count, reach = len(space.rows), neighbours.enemy_distance
    found, tied = screen.found, np.empty(BATCH, np.int64)
    first = 0
    while first < len(order):
        # Only rows with several nearest enemies need their distances again.
        stop, size = first, 0
        while stop < len(order) and size < BATCH:
            tied[size] = order[stop]
            size += neighbours.enemy_is_tied[order[stop]] and reach[order[stop]] > TIE
            stop += 1
        screen_rows(space, screen, tied[:size], 0, count)
        slot = 0
        for row in order[first:stop]:
            found[0], enemies = neighbours.enemy[row], int(neighbours.enemy[row] >= 0)
            if slot < size and tied[slot] == row:
                label, limit = space.labels[row], to_sum(space, reach[row])
                listed = shortlist(space, screen, slot, 0, space.bounds[label], limit, 0)
                listed = shortlist(space, screen, slot, space.bounds[label + 1], count, limit, listed)
                enemies = keep_enemies(space, screen, listed, label, reach[row])
                slot += 1
            radius = np.inf
            for other in found[:enemies]:
                mutual = reach[row] - reach[other] <= TIE
                radius = min(radius, reach[row] / 2 if mutual else reach[row] - radii[other])
            radii[row] = radius
        first = stop


def sphere_centres(space: Space, neighbours: Neighbours, radii: Floats) -> Bools:
    """Visit rows from the largest sphere down; one that no earlier centre covers becomes a centre."""
    order = (-radii).argsort(kind="stable")
    descending = np.minimum(radii[order], sys.float_info.max)
    tie_run = np.zeros(len(order), np.int64)
    tie_run[1:] = (descending[:-1] - descending[1:] > TIE).cumsum()
    order = order[np.lexsort((order, tie_run, space.labels[order]))]
    reach = np.maximum(radii - TIE, TIE)
    covers_others = neighbours.friend_distance <= reach
    centres = np.zeros(len(radii), np.bool_)
    thread_map(
        lambda rows: _cover(space, new_screen(space), rows, reach, covers_others, centres),
        [order[start:stop] for start, stop in pairwise(space.bounds.tolist())],
        pass_work(space, int(np.count_nonzero(covers_others))) / len(space.bounds),
    )
    return centres


@subroutine
def _is_set(words: Bits, position: int) -> bool:
    return bool((words[position // WORD] >> np.uint64(position % WORD)) & ONE_BIT)


@kernel
def _cover(space: Space, screen: Screen, order: Ints, reach: Floats, covers_others: Bools, centres: Bools) -> None:
    start, stop = space.bounds[space.labels[order[0]]], space.bounds[space.labels[order[0]] + 1]
    covered, inside = np.empty(len(order) // WORD + 1, np.uint64), np.empty(len(order) // WORD + 1, np.uint64)
    for word in range(len(covered)):
        covered[word] = inside[word] = 0
    first, batch = 0, np.empty(BATCH, np.int64)
    while first < len(order):
        last, size = first, 0
        while last < len(order) and size < BATCH:
            batch[size] = order[last]
            size += covers_others[order[last]] and not _is_set(covered, order[last] - start)
            last += 1
        screen_rows(space, screen, batch[:size], start, stop)
        slot = 0
        for row in order[first:last]:
            centres[row] = not _is_set(covered, row - start)
            if slot < size and batch[slot] == row:
                if centres[row]:
                    mark_within(space, screen, slot, start, stop, to_sum(space, reach[row]), inside)
                    for word in range(len(covered)):
                        covered[word] |= inside[word]
                slot += 1
        first = last
