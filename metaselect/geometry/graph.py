"""The graph that joins close rows of one class, kept as one bit per pair."""

from functools import reduce

import numpy as np

from metaselect.arrays import Bits, Floats, Ints
from metaselect.geometry.kernels.bits import ONE_BIT, WORD, lowest_bit, popcount
from metaselect.geometry.kernels.compiling import kernel, subroutine
from metaselect.geometry.kernels.distance import TIE, Space, to_sum
from metaselect.geometry.kernels.lanczos import top_projection
from metaselect.geometry.kernels.scanning import mark_within
from metaselect.geometry.kernels.screening import BATCH, Screen, new_screen, screen_rows
from metaselect.geometry.neighbours import pass_work
from metaselect.geometry.sharing import read_only, shared_property
from metaselect.geometry.threads import over_spans, thread_map

EPSILON = 0.15
EXACT_ROWS = 20_000


class Graph:
    """Rows of one class are joined when their distance, on a scale of 0 to 1, is below 0.15."""

    def __init__(self, space: Space, is_sample: bool) -> None:
        self.is_sample = is_sample
        self._classes = [_join_class(space, label, keep=True) for label in range(len(space.bounds) - 1)]
        self.degrees: Ints = read_only(np.concatenate([degrees for _, degrees in self._classes]))

    @shared_property
    def triangles(self) -> Ints:
        """The number of edges among each row's neighbours."""
        return np.concatenate([_class_triangles(bits, degrees) for bits, degrees in self._classes])

    @shared_property
    def hub_scores(self) -> Floats:
        """The all-ones vector projected on the top eigenspace of the squared adjacency matrix, at most 1."""
        if not np.count_nonzero(self.degrees):
            return np.zeros(len(self.degrees))
        # A class's top eigenvalue lies between its mean and its largest degree.
        floor = max(degrees.sum() / len(degrees) for _, degrees in self._classes)
        tops = thread_map(
            lambda part: top_projection(part[0]) if part[1].max() >= floor else (0.0, np.zeros(len(part[1]))),
            self._classes,
            sum(bits.size for bits, _ in self._classes) * 640,
        )
        top = max(value for value, _ in tops)
        scores = np.concatenate([vector * (value >= top * (1 - 1e-9)) for value, vector in tops])
        return np.maximum(scores / scores.max(), 0)


def count_degrees(space: Space) -> Ints:
    """The exact degrees, without keeping the edges."""
    return np.concatenate([_join_class(space, label, keep=False)[1] for label in range(len(space.bounds) - 1)])


def _join_class(space: Space, label: int, keep: bool) -> tuple[Bits, Ints]:
    first, size = int(space.bounds[label]), int(space.bounds[label + 1] - space.bounds[label])
    words, degrees = -(-size // WORD), np.empty(size, np.int64)
    bits = np.zeros((size * keep, words), np.uint64)
    limit = to_sum(space, EPSILON * (space.columns**0.5 if space.euclidean else 1.0) - TIE)

    def join(start: int, stop: int) -> None:
        target = bits[start:stop] if keep else np.empty((1, words), np.uint64)
        _join(space, new_screen(space), np.arange(first + start, first + stop), limit, target, degrees[start:stop])

    over_spans(join, size, pass_work(space, size) * size / len(space.rows))
    return bits, degrees


@kernel
def _join(space: Space, screen: Screen, rows: Ints, limit: float, bits: Bits, degrees: Ints) -> None:
    """Each row gets its own row of `bits`, or else overwrites the only one."""
    start, stop = space.bounds[space.labels[rows[0]]], space.bounds[space.labels[rows[0]] + 1]
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        screen_rows(space, screen, batch, start, stop)
        for k in range(len(batch)):
            degrees[first + k] = mark_within(space, screen, k, start, stop, limit, bits[(first + k) % len(bits)])


def _class_triangles(bits: Bits, degrees: Ints) -> Ints:
    def count(start: int, stop: int) -> Ints:
        counts = np.zeros(len(bits), np.int64)
        _add_triangles(bits, start, stop, counts)
        return counts

    words = bits.shape[1]
    return reduce(np.add, over_spans(count, words, int(degrees.sum()) * words * 4))


@kernel
def _add_triangles(bits: Bits, start: int, stop: int, counts: Ints) -> None:
    """For each edge whose earlier end lies in these words, credit each end with the shared neighbours before the other.

    The 64 earlier ends of one word stay in the cache while the later ends pass by.
    """
    for word in range(start, stop):
        for i in range(WORD * word, len(bits)):
            last, before_i = i // WORD, (ONE_BIT << np.uint64(i % WORD)) - ONE_BIT
            rest = bits[i, word] & before_i if last == word else bits[i, word]
            while rest:
                j, before_j = WORD * word + lowest_bit(rest), ~rest & (rest - ONE_BIT)
                rest &= rest - ONE_BIT
                early, late = _shared(bits, i, j, 0, word), _shared(bits, i, j, word, last)
                counts[i] += early + popcount(bits[i, word] & bits[j, word] & before_j)
                counts[j] += early + late + popcount(bits[i, last] & bits[j, last] & before_i)


@subroutine
def _shared(bits: Bits, i: int, j: int, start: int, stop: int) -> int:
    count = 0
    for word in range(np.uint64(start), np.uint64(stop)):
        count += popcount(bits[i, word] & bits[j, word])
    return count
