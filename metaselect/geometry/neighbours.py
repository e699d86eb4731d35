"""Each row's nearest friend, nearest enemy and nearest neighbours, from one pass over all pairs."""

from typing import NamedTuple

import numpy as np

from metaselect.arrays import Bools, Floats, Ints
from metaselect.geometry.kernels.compiling import kernel
from metaselect.geometry.kernels.distance import (
    BATCH,
    FIRST,
    TIE,
    Space,
    hide,
    new_sums,
    sum_gaps,
    sums_from_rows,
    tie_limit,
    to_distance,
    to_sum,
)
from metaselect.geometry.kernels.scanning import LANES, collect_within, count_within, keep_nearest, smallest
from metaselect.geometry.threads import over_spans

KEPT = 10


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
    over_spans(lambda start, stop: _scan(space, np.arange(start, stop), found), count, pass_work(space, count))
    return found


@kernel
def _friend_and_enemy(space: Space, sums: Floats, label: int) -> tuple[float, float, float]:
    """The smallest sum to a friend and to an enemy, and the share of enemies among the nearest."""
    start, stop = space.bounds[label], space.bounds[label + 1]
    friend, enemy = smallest(sums[start:stop]), min(smallest(sums[:start]), smallest(sums[stop:]))
    limit = tie_limit(space, min(friend, enemy))
    if max(friend, enemy) > limit:
        return friend, enemy, 1.0 if enemy < friend else 0.0
    return friend, enemy, 1 - count_within(sums[start:stop], limit) / count_within(sums, limit)


@kernel
def nearest_enemies(space: Space, row: int, sums: Floats, distance: float, found: Ints) -> int:
    """Collect the row's enemies that tie at this distance. Friends are blanked out of `sums`."""
    label = space.labels[row]
    friends = sums[space.bounds[label] : space.bounds[label + 1]]
    for j in range(len(friends)):
        friends[j] = np.inf
    return collect_within(sums, to_sum(space, distance + TIE), found)


@kernel
def _scan(space: Space, rows: Ints, out: Neighbours) -> None:
    count = len(space.rows)
    batch_sums, found, lanes = new_sums(space), np.empty(count + 1, np.int64), np.empty(LANES)
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        sums_from_rows(space, batch, FIRST, count, batch_sums)
        for k, row in enumerate(batch):
            sums, label = batch_sums[k, :count], space.labels[row]
            friend, enemy, out.enemy_share[row] = _friend_and_enemy(space, sums, label)
            out.friend_distance[row] = to_distance(space, friend)
            reach = out.enemy_distance[row] = to_distance(space, enemy)
            inside = min(to_sum(space, reach - TIE), np.finfo(np.float64).max)
            out.local_set[row] = (reach > TIE) + count_within(
                sums[space.bounds[label] : space.bounds[label + 1]], inside
            )
            keep_nearest(space, row, sums, found, lanes, out.nearest[row], out.distances[row])
            tied = nearest_enemies(space, row, sums, reach, found)
            out.enemy_is_tied[row], out.enemy[row] = tied > 1, found[0] if tied else -1


class Blend(NamedTuple):
    """One point per row, between two rows of its class: weight * first + (1 - weight) * second."""

    first: Ints
    second: Ints
    weight: Floats


def blend_errors(space: Space, blend: Blend) -> Floats:
    """For each blended point, the share of other classes among its tied nearest rows."""
    count = len(space.rows)
    parts = over_spans(lambda start, stop: _classify_blend(space, blend, start, stop), count, pass_work(space, count))
    return np.concatenate(parts)


@kernel
def _classify_blend(space: Space, blend: Blend, start: int, stop: int) -> Floats:
    count, width = space.rows.shape
    batch_sums, points, slots = new_sums(space), np.empty((BATCH, width)), np.arange(BATCH)
    shares = np.empty(stop - start)
    for first in range(start, stop, BATCH):
        size = min(BATCH, stop - first)
        for k in range(size):
            a, b, u = space.rows[blend.first[first + k]], space.rows[blend.second[first + k]], blend.weight[first + k]
            for j in range(width):
                # Categories cannot be mixed: a point takes those of its nearer end.
                points[k, j] = u * a[j] + (1 - u) * b[j] if j < space.numeric else (a[j] if u >= 0.5 else b[j])
        sum_gaps(space, points, slots[:size], FIRST, count, batch_sums)
        for k in range(size):
            sums, i, j = batch_sums[k, :count], blend.first[first + k], blend.second[first + k]
            if len(space.groups):
                to_ends = sums[i], sums[j]
                hide(sums, space.groups, space.groups[i])
                hide(sums, space.groups, space.groups[j])
                sums[i], sums[j] = to_ends
            shares[first + k - start] = _friend_and_enemy(space, sums, space.labels[i])[2]
    return shares


def distances_from(space: Space, rows: Ints) -> Floats:
    """A few rows of the distance matrix, infinite towards a row itself and its own group."""
    count = len(space.rows)
    sums, result = new_sums(space), np.empty((len(rows), count))
    for first in range(0, len(rows), BATCH):
        batch = np.array(rows[first : first + BATCH], dtype=np.int64)
        sums_from_rows(space, batch, 0, count, sums)
        result[first : first + BATCH] = sums[: len(batch), :count]
    return np.sqrt(result, out=result) if space.euclidean else result / space.columns
