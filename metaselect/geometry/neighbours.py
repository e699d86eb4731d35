"""Each row's nearest friend, nearest enemy and nearest neighbours, from one pass over all pairs."""

from typing import NamedTuple

import numpy as np

from metaselect.arrays import Bools, Floats, Ints
from metaselect.geometry.kernels.bits import WORD
from metaselect.geometry.kernels.compiling import awaits_compiling, kernel, subroutine
from metaselect.geometry.kernels.distance import TIE, Space, exact_sum, tie_limit, to_distance, to_sum
from metaselect.geometry.kernels.scanning import (
    ceiling_of_nearest,
    fold_minima,
    keep_nearest,
    mark_within,
    shortlist,
    shortlist_nearest,
)
from metaselect.geometry.kernels.screening import BATCH, Screen, hide, new_screen, screen_points, screen_rows
from metaselect.geometry.threads import over_spans

KEPT = 10
CACHED_ROWS = 256


class Neighbours(NamedTuple):
    """One entry per row. A friend has the row's class and an enemy another; neither is in the row's group."""

    friend_distance: Floats
    """Infinite if there is no friend."""
    enemy_distance: Floats
    enemy: Ints
    """A nearest enemy, or -1."""
    enemy_is_tied: Bools
    enemy_share: Floats
    """The share of enemies among the tied nearest neighbours."""
    local_set: Ints
    """How many rows, itself included, are nearer than the nearest enemy."""
    nearest: Ints
    """The ten nearest rows, nearest first, padded with -1. Ties are broken by the seed."""
    distances: Floats
    """The distances to those ten."""


def pass_work(space: Space, queries: int) -> int:
    return queries * len(space.rows) * (space.rows.shape[1] + 8)


def is_first_run() -> bool:
    return awaits_compiling(_scan)


def find_neighbours(space: Space) -> Neighbours:
    count = len(space.rows)
    found = Neighbours(
        friend_distance=np.empty(count),
        enemy_distance=np.empty(count),
        enemy=np.empty(count, np.int64),
        enemy_is_tied=np.empty(count, np.bool_),
        enemy_share=np.empty(count),
        local_set=np.empty(count, np.int64),
        nearest=np.empty((count, KEPT), np.int64),
        distances=np.empty((count, KEPT)),
    )
    work = pass_work(space, count)
    over_spans(lambda start, stop: _scan(space, new_screen(space), np.arange(start, stop), found), count, work)
    return found


@kernel
def _scan(space: Space, screen: Screen, rows: Ints, out: Neighbours) -> None:
    count, words = len(space.rows), np.empty(len(space.rows) // WORD + 1, np.uint64)
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        screen_rows(space, screen, batch, 0, count)
        for k, row in enumerate(batch):
            label = space.labels[row]
            start, stop = space.bounds[label], space.bounds[label + 1]
            listed = _shortlist_by_side(space, screen, k, start, stop)
            keep_nearest(space, screen, listed, row, out.nearest[row], out.distances[row])
            friend, enemy, out.enemy_share[row] = _friend_and_enemy(space, screen, listed, label)
            out.friend_distance[row], reach = to_distance(space, friend), to_distance(space, enemy)
            tied = keep_enemies(space, screen, listed, label, reach)
            out.enemy_distance[row], out.enemy_is_tied[row] = reach, tied > 1
            out.enemy[row] = screen.found[0] if tied else -1
            out.local_set[row], inside = reach > TIE, to_sum(space, reach - TIE)
            if friend <= inside:
                out.local_set[row] += mark_within(space, screen, k, start, stop, inside, words)


@subroutine
def _shortlist_by_side(space: Space, screen: Screen, k: int, start: int, stop: int) -> int:
    """List the ten nearest rows, the nearest of the friends start:stop, and the nearest enemies."""
    count, rough, lanes = len(space.rows), screen.rough[k], screen.lanes
    friends, enemies, later, everyone = lanes[0], lanes[1], lanes[2], lanes[3]
    fold_minima(rough[start:stop], friends)
    fold_minima(rough[:start], enemies)
    fold_minima(rough[stop:count], later)
    for j in range(WORD):
        enemies[j] = min(enemies[j], later[j])
        everyone[j] = min(enemies[j], friends[j])
    kept = ceiling_of_nearest(screen, k, everyone, KEPT)
    friend = max(kept, ceiling_of_nearest(screen, k, friends, 1))
    enemy = max(kept, ceiling_of_nearest(screen, k, enemies, 1))
    listed = shortlist(space, screen, k, 0, start, enemy, 0)
    listed = shortlist(space, screen, k, start, stop, friend, listed)
    return shortlist(space, screen, k, stop, count, enemy, listed)


@subroutine
def _friend_and_enemy(space: Space, screen: Screen, listed: int, label: int) -> tuple[float, float, float]:
    """On the shortlist: the smallest sum to a friend and to an enemy, and the share of enemies among the nearest."""
    friend, enemy, tied, friends = np.inf, np.inf, 0, 0
    for place in range(listed):
        if space.labels[screen.found[place]] == label:
            friend = min(friend, screen.sums[place])
        else:
            enemy = min(enemy, screen.sums[place])
    limit = tie_limit(space, min(friend, enemy))
    for place in range(listed):
        if screen.sums[place] <= limit:
            tied, friends = tied + 1, friends + (space.labels[screen.found[place]] == label)
    return friend, enemy, 1 - friends / tied


@subroutine
def keep_enemies(space: Space, screen: Screen, listed: int, label: int, distance: float) -> int:
    """Cut `found` down to the enemies that tie at this distance, and count them."""
    limit, kept = to_sum(space, distance + TIE), 0
    for place in range(listed):
        other = screen.found[kept] = screen.found[place]
        kept += screen.sums[place] <= limit and space.labels[other] != label
    return kept


class Interpolation(NamedTuple):
    """One point per row, between two rows of its class: weight * first + (1 - weight) * second."""

    first: Ints
    second: Ints
    weight: Floats


def interpolation_errors(space: Space, interpolation: Interpolation, enemy_distance: Floats) -> Floats:
    """For each interpolated point, the share of other classes among its tied nearest rows."""
    count = len(space.rows)
    shares, work = np.zeros(count), pass_work(space, count)
    over_spans(
        lambda *span: _classify_points(space, new_screen(space), interpolation, enemy_distance, shares, *span),
        count,
        work,
    )
    return shares


@kernel
def _classify_points(
    space: Space, screen: Screen, points: Interpolation, enemy_distance: Floats, shares: Floats, start: int, stop: int
) -> None:
    batch = np.empty(BATCH, np.int64)
    while start < stop:
        size = 0
        while start < stop and size < BATCH:
            batch[size] = start
            size, start = size + _may_meet_enemy(space, points, enemy_distance, start), start + 1
        _screen_interpolated(space, screen, points, batch[:size])
        for k in range(size):
            listed, label = shortlist_nearest(space, screen, k, 1), space.labels[points.first[batch[k]]]
            shares[batch[k]] = _friend_and_enemy(space, screen, listed, label)[2]


@subroutine
def _may_meet_enemy(space: Space, points: Interpolation, enemy_distance: Floats, point: int) -> bool:
    """Stewart's theorem bounds how near an enemy of both ends can come. In many dimensions, an end is always nearer."""
    if space.squared < space.rows.shape[1]:
        return True
    a, b, u = points.first[point], points.second[point], points.weight[point]
    apart, near = exact_sum(space.rows, a, space.rows, b, space.squared), u if u < 0.5 else 1 - u
    to_enemy = u * enemy_distance[a] * enemy_distance[a] + (1 - u) * enemy_distance[b] * enemy_distance[b]
    return not to_enemy - u * (1 - u) * apart > near * near * apart + 1e-8


@subroutine
def _screen_interpolated(space: Space, screen: Screen, points: Interpolation, batch: Ints) -> None:
    (count, width), size = space.rows.shape, len(batch)
    for k in range(size):
        a, b, u = space.rows[points.first[batch[k]]], space.rows[points.second[batch[k]]], points.weight[batch[k]]
        for j in range(width):
            # Categories cannot be mixed: a point takes those of its nearer end.
            screen.points[k, j] = u * a[j] + (1 - u) * b[j] if j < space.numeric else (a[j] if u >= 0.5 else b[j])
    screen_points(space, screen, size, 0, count)
    if len(space.groups):
        for k in range(size):
            rough, i, j = screen.rough[k], points.first[batch[k]], points.second[batch[k]]
            to_ends = rough[i], rough[j]
            hide(rough, space.groups, space.groups[i])
            hide(rough, space.groups, space.groups[j])
            rough[i], rough[j] = to_ends


def distances_from(space: Space, rows: Ints) -> Floats:
    """A few rows of the distance matrix, infinite towards a row itself and its own group."""
    sums = np.empty((len(rows), len(space.rows)))
    _fill_sums(space.rows, space.squared, rows, sums)
    sums[np.arange(len(rows)), rows] = np.inf
    if len(space.groups):
        sums[space.groups[rows, None] == space.groups] = np.inf
    return np.sqrt(sums, out=sums) if space.euclidean else np.divide(sums, space.columns, out=sums)


@kernel
def _fill_sums(values: Floats, squared: int, rows: Ints, sums: Floats) -> None:
    for start in range(0, len(values), CACHED_ROWS):  # They stay in the cache while each row is compared with them.
        for k in range(len(rows)):
            for j in range(start, min(start + CACHED_ROWS, len(values))):
                sums[k, j] = exact_sum(values, rows[k], values, j, squared)
