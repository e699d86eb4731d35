"""Rows that are copies of each other, exactly or but for a little noise. A split that parts them flatters any model."""

import numpy as np
lazy from scipy.sparse import coo_array, csgraph
lazy from scipy.spatial import KDTree

from metaselect.arrays import Floats, Ints
from metaselect.data.columns.fields import MOST_CATEGORIES
from metaselect.data.encoding import medians
from metaselect.data.table import Table, row_ranks

NEAR = 0.05
"""The most that near copies differ, as a root mean square over the columns in units of their spread."""
ISOLATION = 10
"""How many times farther than its copies a row's next neighbour must be. Close rows in a dense table are no copies."""
MOST_COPIES = 20
FEWEST_WITH_COPIES = 0.02
"""Under this share of the rows, beyond what chance gives, near copies cannot move a score and are not sought."""
PROJECTED_COLUMNS, PROBED_ROWS = 8, 400
CHUNK_CELLS = 250_000


def copy_codes(table: Table) -> Ints:
    """A code from 0 for each row, which its copies share. It does not depend on the order of the rows."""
    exact = row_ranks(table.values)
    first_of_each = np.empty(exact.max() + 1, dtype=np.int64)
    first_of_each[exact] = np.arange(len(exact))
    if len(first_of_each) < len(exact) and _repeats_by_chance(table, exact):
        return np.argsort(np.argsort(exact, kind="stable"))
    if len(first_of_each) <= MOST_COPIES + 1 or not len(table.numeric):
        return exact
    links = _near_copies(table, first_of_each)
    return connected(*links, len(first_of_each))[exact] if len(links[0]) else exact


def _repeats_by_chance(table: Table, exact: Ints) -> bool:
    """Whether identical rows are only the customers of one postal code, say, in a table that has little else.

    Holding such rows out together would hide all that a many-valued category can teach. They are taken for
    coincidences if independent columns would give half as many.
    """
    if all(len(names) <= MOST_CATEGORIES for names in table.categories.values()):
        return False

    def chance_of_a_match(counts: Ints) -> float:
        return float(counts @ (counts - 1.0)) / (len(table) * (len(table) - 1))

    of_columns = [chance_of_a_match(np.unique(column, return_counts=True)[1]) for column in table.values.T]
    return bool(np.prod(of_columns) >= chance_of_a_match(np.bincount(exact)) / 2)


def connected(first: Ints, second: Ints, count: int) -> Ints:
    """The connected component of each of `count` nodes, given the two ends of each link."""
    links = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1].astype(np.int64)


def _near_copies(table: Table, distinct: Ints) -> tuple[Ints, Ints]:
    """Pairs of near copies among the distinct rows. A sample is probed first, since most tables have none."""
    points, varying = _projected(table, distinct)
    tree, none = KDTree(points, balanced_tree=False), (np.empty(0, np.int64), np.empty(0, np.int64))

    def links(rows: Ints) -> tuple[Ints, Ints]:
        close = rows[np.isfinite(tree.query(points[rows], [2], distance_upper_bound=NEAR)[0][:, 0])]
        if not len(close):
            return none
        distances, neighbours = tree.query(points[close], MOST_COPIES + 2, distance_upper_bound=NEAR * ISOLATION)
        distances, neighbours = distances[:, 1:], neighbours[:, 1:]  # The nearest is the row itself.
        ends_copies = (distances[:, :-1] <= NEAR) & (distances[:, 1:] >= ISOLATION * distances[:, :-1])
        is_copy = np.cumsum(ends_copies[:, ::-1], axis=1)[:, ::-1] > 0
        row, place = np.nonzero(is_copy)
        return close[row], neighbours[row, place]

    # Among rows spread evenly in d dimensions, one in ISOLATION ** d has such a neighbour by chance.
    enough = FEWEST_WITH_COPIES + 3 * float(ISOLATION) ** -max(1, varying)
    for step in dict.fromkeys([-(-len(points) // PROBED_ROWS), 1]):
        rows = np.arange(0, len(points), step)
        found = links(rows)
        if len(np.unique(found[0])) < enough * len(rows):
            return none
    return found


def _projected(table: Table, rows: Ints) -> tuple[Floats, int]:
    """The rows in a few random directions, which roughly keep distances (Johnson and Lindenstrauss 1984).

    Also gives the number of numeric columns that vary. Rows that differ in a category or a text are set far apart.
    """
    numeric = table.numeric
    some = table.values[rows[:: -(-len(rows) // PROBED_ROWS)]][:, numeric] / 2  # halved, so that no range overflows
    fill = medians(some)
    some = np.sort(np.where(np.isnan(some), fill, some), axis=0)
    # The middle 80% ignores outliers. A normal column's spans 2.56 standard deviations.
    spread = (some[len(some) * 9 // 10] - some[len(some) // 10]) / 2.56
    for j in np.flatnonzero(spread == 0):
        column = table.values[:, numeric[j]] / 2
        spread[j] = np.nan_to_num(np.fmax.reduce(column) - np.fmin.reduce(column))
    varying = int(np.count_nonzero(spread))
    directions = np.random.default_rng(0).normal(size=(len(spread), PROJECTED_COLUMNS))
    points, step = np.empty((len(rows), PROJECTED_COLUMNS)), CHUNK_CELLS // len(table.columns) + 1
    for start in range(0, len(rows), step):
        numbers = table.values[rows[start : start + step]].take(numeric, axis=1) / 2
        centred = np.where(np.isnan(numbers), fill, numbers) - some[len(some) // 2]
        points[start : start + step] = np.clip(centred / np.where(spread > 0, spread, 1), -1e9, 1e9) @ directions
    points /= np.sqrt(PROJECTED_COLUMNS * max(1, varying))
    if coded := [*table.categories, *table.contents]:
        points = np.column_stack([points, row_ranks(table.values[rows[:, None], coded]) * NEAR * ISOLATION * 2])
    return points, varying
