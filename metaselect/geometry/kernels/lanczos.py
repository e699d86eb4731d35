"""The leading eigenspace of an adjacency matrix that is kept as bits.

Lanczos' method started from the all-ones vector sees exactly that vector's projection, even where components tie.
A library solver restarts from random vectors and returns an arbitrary member of the eigenspace.
"""

import numpy as np
from scipy.linalg.lapack import dstev

from metaselect.arrays import Bits, Floats
from metaselect.geometry.kernels.bits import ONE_BIT, WORD
from metaselect.geometry.kernels.compiling import kernel, summing_subroutine

MOST_STEPS = 300
TOLERANCE = 1e-9
SMALL, SMALL_STRIDE, STRIDE = 256, 16, 4
"""Steps between checks. In a small graph a check costs more than many steps."""


def top_projection(bits: Bits) -> tuple[float, Floats]:
    """The top eigenvalue, and the all-ones vector projected on the eigenvectors of plus and minus that value."""
    size, steps = len(bits), min(len(bits), MOST_STEPS)
    basis, band, done = np.empty((steps + 1, size)), np.empty((2, steps)), 0
    basis[0] = size**-0.5
    stride = SMALL_STRIDE if size <= SMALL else STRIDE
    while True:
        done = _extend(bits, basis, band, done, min(done + stride, steps))
        values, vectors, _ = dstev(band[0, :done], band[1, : max(1, done - 1)])
        rest = band[1, done - 1]
        if done == steps or rest < TOLERANCE or rest * abs(vectors[-1, -1]) < TOLERANCE * values[-1]:
            leading = vectors[:, np.abs(values) >= values[-1] * (1 - TOLERANCE)]
            return float(values[-1]), size**0.5 * (leading @ leading[0]) @ basis[:done]


@kernel
def _extend(bits: Bits, basis: Floats, band: Floats, start: int, stop: int) -> int:
    """Add vectors to the basis, and the diagonal and subdiagonal to `band`. Returns the steps done in all."""
    lanes = np.empty(WORD)
    for step in range(start, stop):
        new = basis[step + 1]
        for word in range((len(bits) + WORD - 1) // WORD):
            for j in range(WORD):
                lanes[j] = 0.0
            for i in range(len(bits)):
                packed, value = bits[i, word], basis[step, i]
                if packed:
                    for j in range(WORD):
                        lanes[j] += value if packed & (ONE_BIT << np.uint64(j)) else 0.0
            for j in range(min(WORD, len(bits) - WORD * word)):
                new[WORD * word + j] = lanes[j]
        band[0, step] = _dot(new, basis[step])
        for known in range(2 * (step + 1)):  # twice over, since once leaves rounding behind
            old = basis[known % (step + 1)]
            along = _dot(new, old)
            for i in range(len(new)):
                new[i] -= along * old[i]
        length = band[1, step] = np.sqrt(_dot(new, new))
        if length < TOLERANCE:
            return step + 1
        for i in range(len(new)):
            new[i] /= length
    return stop


@summing_subroutine
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
