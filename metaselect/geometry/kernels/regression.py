"""Products and weighted least squares on columns of which most may be sparse, as those of rare categories are.

Coefficients run through the sparse columns, then the dense ones, and end with the intercept.
"""

from typing import Any, NamedTuple

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel, subroutine, summing_subroutine

BLOCK = 96
LIFT = 1e-12
"""The share by which the diagonal is raised, so that rounding leaves the system positive definite."""
DEPENDENT = 3e-11


class Regressors(NamedTuple):
    dense: Floats
    """One row for each dense column, and a last row of ones."""
    rows: Ints
    columns: Ints
    values: Floats
    """`rows`, `columns` and `values` list the sparse cells that are not zero, by row and then by column."""
    sparse: int
    """The number of sparse columns."""
    disjoint: int
    """No two of this many first columns share a row, so their block of the normal equations is diagonal."""


class Factors(NamedTuple):
    """The normal equations, with the disjoint columns eliminated first. That spares the cube of their number."""

    diagonal: Floats
    coupling: Floats
    """The disjoint columns against the rest, over the diagonal."""
    cholesky: Floats


@subroutine
def predict(regressors: Regressors, coefficients: Floats, result: Floats) -> None:
    dense, rows, columns, values, sparse, _ = regressors
    for i in range(len(result)):
        result[i] = 0.0
    for j in range(len(dense)):
        coefficient = coefficients[sparse + j]
        for i in range(len(result)):
            result[i] += coefficient * dense[j, i]
    for cell in range(len(rows)):
        result[rows[cell]] += coefficients[columns[cell]] * values[cell]


@summing_subroutine
def correlate(regressors: Regressors, vector: Floats, result: Floats) -> None:
    """The product of each column with a vector."""
    dense, rows, columns, values, sparse, _ = regressors
    for j in range(sparse):
        result[j] = 0.0
    for j in range(len(dense)):
        total = 0.0
        for i in range(len(vector)):
            total += dense[j, i] * vector[i]
        result[sparse + j] = total
    for cell in range(len(rows)):
        result[columns[cell]] += vector[rows[cell]] * values[cell]


@kernel
def _scatter(regressors: Regressors, weight: Floats) -> tuple[Floats, Floats]:
    """The weighted products of all columns: the disjoint ones' diagonal, and the upper triangle to its right."""
    dense, rows, columns, values, sparse, disjoint = regressors
    diagonal, upper = np.zeros(disjoint), np.zeros((sparse + len(dense), sparse + len(dense) - disjoint))
    scaled = np.empty((min(BLOCK, len(dense)), len(weight)))
    for start in range(0, len(dense), BLOCK):
        size = min(BLOCK, len(dense) - start)
        for k in range(size):
            for i in range(len(weight)):
                scaled[k, i] = dense[start + k, i] * weight[i]
        product = np.dot(scaled[:size], dense[start:].T)
        for k in range(size):
            for other in range(product.shape[1]):
                upper[sparse + start + k, sparse - disjoint + start + other] = product[k, other]
    for cell in range(len(rows)):
        i, j, weighted, other = rows[cell], columns[cell], weight[rows[cell]] * values[cell], cell
        if j < disjoint:
            diagonal[j], other = diagonal[j] + weighted * values[cell], cell + 1
        while other < len(rows) and rows[other] == i:
            upper[j, columns[other] - disjoint] += weighted * values[other]
            other += 1
        for k in range(len(dense)):
            upper[j, sparse - disjoint + k] += weighted * dense[k, i]
    return diagonal, upper


@kernel
def factorise(regressors: Regressors, weight: Floats, ridge: Floats) -> Factors:
    (diagonal, upper), disjoint = _scatter(regressors, weight), regressors.disjoint
    width = upper.shape[1]
    coupling, system = np.empty((disjoint, width)), np.empty((width, width))
    for j in range(disjoint):
        diagonal[j] = diagonal[j] * (1 + LIFT) + ridge[j]
        for other in range(width):
            coupling[j, other] = upper[j, other] / diagonal[j]
    explained = np.dot(upper[:disjoint].T, coupling) if disjoint else np.zeros((width, width))
    for j in range(width):
        for other in range(j, width):
            system[j, other] = system[other, j] = upper[disjoint + j, other] - explained[j, other]
        system[j, j] += LIFT * upper[disjoint + j, j] + ridge[disjoint + j]
    cholesky: Any = np.linalg.cholesky(system)
    return Factors(diagonal, coupling, cholesky)


@summing_subroutine
def solve(factors: Factors, vector: Floats) -> None:
    """Solve the normal equations in place."""
    diagonal, coupling, cholesky = factors
    rest = vector[len(diagonal) :]
    for j in range(len(diagonal)):
        for other in range(len(rest)):
            rest[other] -= coupling[j, other] * vector[j]
    for j in range(len(rest)):
        total = rest[j]
        for other in range(j):
            total -= cholesky[j, other] * rest[other]
        rest[j] = total / cholesky[j, j]
    for j in range(len(rest) - 1, -1, -1):
        value = rest[j] = rest[j] / cholesky[j, j]
        for other in range(j):
            rest[other] -= cholesky[j, other] * value
    for j in range(len(diagonal)):
        total = vector[j] / diagonal[j]
        for other in range(len(rest)):
            total -= coupling[j, other] * rest[other]
        vector[j] = total


@kernel
def least_squares_residuals(regressors: Regressors, target: Floats, weight: Floats) -> Floats:
    """A column that the earlier ones give but for rounding, as a saved sum of two others, is left out."""
    width = regressors.sparse + len(regressors.dense)
    ridge, coefficients, residuals = np.zeros(width), np.empty(width), np.empty(len(target))
    factors, is_deficient = factorise(regressors, weight, ridge), False
    for j in range(len(factors.cholesky)):
        squares = 0.0
        for value in factors.cholesky[j, : j + 1]:
            squares += value * value
        if factors.cholesky[j, j] ** 2 < DEPENDENT * squares:
            ridge[regressors.disjoint + j], is_deficient = 1e30, True
    for i in range(len(target)):
        residuals[i] = weight[i] * target[i]
    correlate(regressors, residuals, coefficients)
    solve(factorise(regressors, weight, ridge) if is_deficient else factors, coefficients)
    predict(regressors, coefficients, residuals)
    for i in range(len(target)):
        residuals[i] = target[i] - residuals[i]
    return residuals
