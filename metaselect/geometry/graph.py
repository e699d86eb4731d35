"""The graph that joins close rows of one class, kept as one bit per pair."""

from functools import cached_property

import numpy as np

from metaselect.arrays import Bits, Floats, Ints
from metaselect.geometry.kernels.compiling import kernel, popcount
from metaselect.geometry.kernels.distance import BATCH, TIE, Space, new_sums, sums_from_rows, to_sum
from metaselect.geometry.kernels.scanning import count_within, lowest_bit
from metaselect.geometry.neighbours import pass_work
from metaselect.geometry.threads import over_spans, thread_map

EPSILON = 0.15
EXACT_ROWS = 20_000
LANCZOS_STEPS = 300


class Graph:
    """Rows of one class are joined when their distance, on a scale of 0 to 1, is below 0.15."""

    def __init__(self, space: Space, is_sample: bool) -> None:
        self.is_sample = is_sample
        self._classes = [_join_class(space, label, keep=True) for label in range(len(space.bounds) - 1)]
        self.degrees: Ints = np.concatenate([degrees for _, degrees in self._classes])

    @cached_property
    def triangles(self) -> Ints:
        """The number of edges among each row's neighbours."""
        return np.concatenate([_class_triangles(bits, degrees) for bits, degrees in self._classes])

    @cached_property
    def hub_scores(self) -> Floats:
        """The all-ones vector projected on the top eigenspace of the squared adjacency matrix, at most 1."""
        if not self.degrees.any():
            return np.zeros(len(self.degrees))
        # A class's top eigenvalue lies between its mean and its largest degree.
        floor = max(degrees.mean() for _, degrees in self._classes)
        tops = thread_map(
            lambda part: _top_projection(part[0]) if part[1].max() >= floor else (0.0, np.zeros(len(part[1]))),
            self._classes,
            sum(bits.size for bits, _ in self._classes) * 640,
        )
        top = max(value for value, _ in tops)
        scores = np.concatenate([vector * (value >= top * (1 - 1e-9)) for value, vector in tops])
        return np.clip(scores / scores.max(), 0, 1)


def count_degrees(space: Space) -> Ints:
    """The exact degrees, without keeping the edges."""
    return np.concatenate([_join_class(space, label, keep=False)[1] for label in range(len(space.bounds) - 1)])


def _join_class(space: Space, label: int, keep: bool) -> tuple[Bits, Ints]:
    first, size = int(space.bounds[label]), int(space.bounds[label + 1] - space.bounds[label])
    # Rows of bits are padded to whole vectors of eight words.
    bits, degrees = np.zeros((size, -(-size // 512) * 8 * keep), np.uint64), np.empty(size, np.int64)
    limit = to_sum(space, EPSILON * (np.sqrt(space.columns) if space.euclidean else 1.0) - TIE)
    work = pass_work(space, size) * size / len(space.rows)
    over_spans(lambda start, stop: _join(space, np.arange(start, stop) + first, limit, bits, degrees), size, work)
    return bits, degrees


@kernel
def _join(space: Space, rows: Ints, limit: float, bits: Bits, degrees: Ints) -> None:
    start, size = space.bounds[space.labels[rows[0]]], len(degrees)
    batch_sums = new_sums(space)
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        sums_from_rows(space, batch, start, start + size, batch_sums)
        for k, row in enumerate(batch):
            sums = batch_sums[k, start : start + size]
            degrees[row - start] = count_within(sums, limit)
            for word in range(min(bits.shape[1], (size + 63) // 64)):
                part, packed = sums[64 * word : 64 * word + 64], np.uint64(0)
                for j in range(len(part)):
                    packed |= np.uint64(part[j] <= limit) << np.uint64(j)
                bits[row - start, word] = packed


def _class_triangles(bits: Bits, degrees: Ints) -> Ints:
    parts = over_spans(lambda start, stop: _shared(bits, start, stop), len(bits), degrees.sum() * bits.shape[1] * 4)
    return np.sum(parts, axis=0) // 2


@kernel
def _shared(bits: Bits, start: int, stop: int) -> Ints:
    """For each edge from these rows to an earlier one, credit both ends with the neighbours they share."""
    counts = np.zeros(len(bits), np.int64)
    for i in range(start, stop):
        for word in range(i // 64 + 1):
            rest = bits[i, word]
            while rest:
                j = 64 * word + lowest_bit(rest)
                if j >= i:
                    break
                rest &= rest - np.uint64(1)
                shared = 0
                for w in range(bits.shape[1]):
                    shared += popcount(bits[i, w] & bits[j, w])
                counts[i] += shared
                counts[j] += shared
    return counts


@kernel
def _multiply(bits: Bits, vector: Floats) -> Floats:
    product, lanes = np.empty(64 * bits.shape[1]), np.empty(64)
    for word in range((len(bits) + 63) // 64):
        for j in range(64):
            lanes[j] = 0.0
        for i in range(len(bits)):
            packed, value = bits[i, word], vector[i]
            if packed:
                for j in range(64):
                    lanes[j] += value if packed & (np.uint64(1) << np.uint64(j)) else 0.0
        for j in range(64):
            product[64 * word + j] = lanes[j]
    return product[: len(bits)]


def _top_projection(bits: Bits) -> tuple[float, Floats]:
    """The top eigenvalue, and the all-ones vector projected on the eigenvectors of plus and minus that value.

    Lanczos' method started from the ones sees exactly that projection, even where components tie. A library
    solver restarts from random vectors and returns an arbitrary member of the eigenspace.
    """
    size = len(bits)
    steps = min(size, LANCZOS_STEPS)
    basis, band = np.empty((steps + 1, size)), np.zeros((steps + 1, steps + 1))
    basis[0] = 1 / np.sqrt(size)
    for step in range(1, steps + 1):
        residual, known = _multiply(bits, basis[step - 1]), basis[:step]
        band[step - 1, step - 1] = residual @ known[-1]
        residual -= (known @ residual) @ known
        residual -= (known @ residual) @ known
        norm = band[step, step - 1] = np.sqrt(residual @ residual)
        if norm < 1e-9 or step % 4 == 0 or step == steps:
            values, vectors = np.linalg.eigh(band[:step, :step])
            if norm < 1e-9 or norm * abs(vectors[-1, -1]) < 1e-9 * values[-1]:
                break
        basis[step] = residual / norm
    leading = vectors[:, np.abs(values) >= values[-1] * (1 - 1e-9)]
    return float(values[-1]), np.sqrt(size) * (leading @ leading[0]) @ basis[: len(values)]
