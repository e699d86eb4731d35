"""The minimum spanning tree, by Boruvka's method on the lists of nearest neighbours.

Most components find their shortest way out in those lists. A row looks at all rows again only when its list has no
outsider left and could be hiding a shorter edge than its component's best.
"""

from typing import NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel, subroutine
from metaselect.geometry.kernels.distance import Space, edge_tag, precedes
from metaselect.geometry.kernels.scanning import keep_nearest, shortlist_nearest
from metaselect.geometry.kernels.screening import BATCH, Screen, hide, new_screen, screen_rows
from metaselect.geometry.neighbours import Neighbours, pass_work
from metaselect.geometry.threads import over_spans


class _Forest(NamedTuple):
    component: Ints
    """Each row's component, named by one of its rows."""
    nearest: Ints
    distances: Floats
    exits: Ints
    """The two ends of each component's shortest known edge out, or -1."""


def spanning_tree(space: Space, neighbours: Neighbours) -> Ints:
    """The n - 1 edges, as pairs of rows."""
    count = len(space.rows)
    forest = _Forest(
        np.arange(count), neighbours.nearest.copy(), neighbours.distances.copy(), np.empty((count, 2), np.int64)
    )
    edges, joined = np.empty((count - 1, 2), np.int64), 0
    while joined < count - 1:
        # One component may sit a round out, and the largest would cost most.
        resting = int(np.bincount(forest.component).argmax())
        unsure = _propose(space.tags, forest, resting)
        if len(unsure):
            _look_again(space, forest, unsure)
            _propose(space.tags, forest, resting)
        joined = _merge(forest, edges, joined)
    return edges


def _look_again(space: Space, forest: _Forest, rows: Ints) -> None:
    work = pass_work(space, len(rows))
    over_spans(lambda start, stop: _refill(space, new_screen(space), forest, rows[start:stop]), len(rows), work)


@kernel
def _propose(tags: Ints, forest: _Forest, resting: int) -> Ints:
    """Set each component's exit from the lists, and return the rows that might know a better one."""
    component, nearest, distances, exits = forest
    count, kept = nearest.shape
    length, tag = np.empty(count), np.empty(count, np.int64)
    unsure, spent = np.empty(count, np.int64), 0
    for row in range(count):
        exits[row, 0], length[row], tag[row] = -1, np.inf, 0
    for row in range(count):
        own, slot = component[row], 0
        if own == resting:
            continue
        while slot < kept and nearest[row, slot] >= 0 and component[nearest[row, slot]] == own:
            slot += 1
        if slot == kept:
            unsure[spent] = row
            spent += 1
        elif nearest[row, slot] >= 0:
            other = nearest[row, slot]
            if precedes(distances[row, slot], edge_tag(tags, row, other), length[own], tag[own]):
                length[own], tag[own] = distances[row, slot], edge_tag(tags, row, other)
                exits[own, 0], exits[own, 1] = row, other
    doubtful = 0
    for row in unsure[:spent]:
        own = component[row]
        if precedes(distances[row, -1], edge_tag(tags, row, nearest[row, -1]), length[own], tag[own]):
            unsure[doubtful] = row
            doubtful += 1
    return unsure[:doubtful]


@kernel
def _refill(space: Space, screen: Screen, forest: _Forest, rows: Ints) -> None:
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        screen_rows(space, screen, batch, 0, len(space.rows))
        for k, row in enumerate(batch):
            hide(screen.rough[k], forest.component, forest.component[row])
            listed = shortlist_nearest(space, screen, k, forest.nearest.shape[1])
            keep_nearest(space, screen, listed, row, forest.nearest[row], forest.distances[row])


@subroutine
def _root(parent: Ints, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@kernel
def _merge(forest: _Forest, edges: Ints, joined: int) -> int:
    parent = forest.component
    for own in range(len(parent)):
        i, j = forest.exits[own, 0], forest.exits[own, 1]
        if i >= 0 and _root(parent, i) != _root(parent, j):
            parent[_root(parent, i)] = _root(parent, j)
            edges[joined, 0], edges[joined, 1] = i, j
            joined += 1
    for row in range(len(parent)):
        parent[row] = _root(parent, row)
    return joined
