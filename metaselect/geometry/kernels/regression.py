"""Weighted least squares by the normal equations and a Cholesky factorisation.

`regressors` has a row for each column of the table and a last row of ones, so the last coefficient is the intercept.
"""

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel, subroutine, summing_subroutine
from metaselect.geometry.threads import thread_map

NARROW = 32
"""Up to so many regressors, a compiled loop is quicker than a call to BLAS."""
BLOCK_ROWS, BLOCKS_AT_ONCE = 1024, 4
LIGHT, WEIGHTLESS = 5000, 0.1
"""Beside a ridge of 1, single precision serves rows whose weights add up to the first, and the second may be lost."""
LIFT = 1e-12
"""The share by which the diagonal is raised, so that rounding leaves the system positive definite."""
DEPENDENT = 3e-11
"""A column with less than this share of its variance left by the earlier ones depends on them."""


@subroutine
def predict(regressors: Floats, coefficients: Floats, result: Floats) -> None:
    for i in range(len(result)):
        result[i] = 0.0
    for j in range(len(regressors)):
        coefficient = coefficients[j]
        for i in range(len(result)):
            result[i] += coefficient * regressors[j, i]


@summing_subroutine
def correlate(regressors: Floats, vector: Floats, result: Floats) -> None:
    """The product of each column with a vector."""
    for j in range(len(regressors)):
        total = 0.0
        for i in range(len(vector)):
            total += regressors[j, i] * vector[i]
        result[j] = total


@summing_subroutine
def factorise_narrow(regressors: Floats, weight: Floats, ridge: Floats, cholesky: Floats) -> None:
    """Fill the lower triangle of `cholesky` with what `factorise` gives."""
    for j in range(len(regressors)):
        for other in range(j + 1):
            total = 0.0
            for i in range(len(weight)):
                total += regressors[j, i] * weight[i] * regressors[other, i]
            if other == j:
                total += LIFT * total + ridge[j]
            for earlier in range(other):
                total -= cholesky[j, earlier] * cholesky[other, earlier]
            cholesky[j, other] = total**0.5 if other == j else total / cholesky[other, other]


@kernel
def _factorise_narrow(regressors: Floats, weight: Floats, ridge: Floats, cholesky: Floats) -> None:
    factorise_narrow(regressors, weight, ridge, cholesky)


def factorise(regressors: Floats, weight: Floats, ridge: Floats, roughly: bool = False) -> Floats:
    """The lower Cholesky factor of the weighted products of all columns, with `ridge` added to the diagonal.

    `roughly` is for a method that has a ridge of 1 and corrects its own errors at the next step.
    """
    width, count = regressors.shape
    system = np.zeros((width, width))
    if width <= NARROW:
        _factorise_narrow(regressors, weight, ridge, system)
        return system

    def products(block: tuple[Ints, type]) -> Floats:
        rows, precision = block
        weighted = np.multiply(regressors.take(rows, axis=1), np.sqrt(weight[rows]), dtype=precision)
        return weighted @ weighted.T

    is_light = (weight * count < LIGHT) & (roughly and count > BLOCK_ROWS)
    parts = {np.float64: ~is_light, np.float32: is_light & (weight * regressors.size > WEIGHTLESS)}
    blocks = [(rows, precision) for precision, chosen in parts.items() for rows in _blocks(np.flatnonzero(chosen))]
    for first in range(0, len(blocks), BLOCKS_AT_ONCE):
        for part in thread_map(products, blocks[first : first + BLOCKS_AT_ONCE], system.size * count / 10):
            system += part
    system.flat[:: width + 1] += LIFT * system.diagonal() + ridge
    return np.ascontiguousarray(np.linalg.cholesky(system), dtype=np.float64)


def _blocks(rows: Ints) -> list[Ints]:
    return [rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS)]


@summing_subroutine
def solve(cholesky: Floats, vector: Floats) -> None:
    """Solve the normal equations in place, by forward and then backward substitution."""
    for j in range(len(vector)):
        total = vector[j]
        for other in range(j):
            total -= cholesky[j, other] * vector[other]
        vector[j] = total / cholesky[j, j]
    for j in range(len(vector) - 1, -1, -1):
        value = vector[j] = vector[j] / cholesky[j, j]
        for other in range(j):
            vector[other] -= cholesky[j, other] * value


def least_squares_residuals(regressors: Floats, target: Floats, weight: Floats) -> Floats:
    """A column that the earlier ones give but for rounding, as a saved sum of two others, is left out."""
    cholesky = factorise(regressors, weight, np.zeros(len(regressors)))
    squares = cholesky * cholesky
    if np.count_nonzero(is_dependent := squares.diagonal() < DEPENDENT * squares.sum(axis=1)):
        cholesky = factorise(regressors, weight, np.where(is_dependent, 1e30, 0.0))
    coefficients = regressors @ (weight * target)
    _solve(cholesky, coefficients)
    return target - coefficients @ regressors


@kernel
def _solve(cholesky: Floats, vector: Floats) -> None:
    solve(cholesky, vector)
