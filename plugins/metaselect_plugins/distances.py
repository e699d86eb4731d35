"""Distances by a matrix product: quick, but rounded."""

import numpy as np
from numpy.typing import NDArray


def squared_distances(a: NDArray, b: NDArray) -> NDArray:
    squares = (-2 * a) @ b.T
    squares += np.einsum("ij,ij->i", b, b)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    return squares
