"""Weighted least squares by the normal equations and a Cholesky factorisation.

`regressors` has a row for each column of the table and a last row of ones, so the last coefficient is the intercept.
"""

from typing import Any

import numpy as np

from metaselect.arrays import Floats
from metaselect.geometry.kernels.compiling import kernel, subroutine, summing_subroutine

BLOCK = 96
"""So many columns are weighted at a time, which bounds the memory and skips half of the symmetric product."""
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


@kernel
def factorise(regressors: Floats, weight: Floats, ridge: Floats) -> Floats:
    """The lower Cholesky factor of the weighted products of all columns, with `ridge` added to the diagonal."""
    width = len(regressors)
    system, weighted = np.empty((width, width)), np.empty((min(BLOCK, width), len(weight)))
    for start in range(0, width, BLOCK):
        size = min(BLOCK, width - start)
        for k in range(size):
            for i in range(len(weight)):
                weighted[k, i] = regressors[start + k, i] * weight[i]
        product = np.dot(weighted[:size], regressors[start:].T)
        for k in range(size):
            for other in range(k, product.shape[1]):
                system[start + k, start + other] = system[start + other, start + k] = product[k, other]
    for j in range(width):
        system[j, j] += LIFT * system[j, j] + ridge[j]
    cholesky: Any = np.linalg.cholesky(system)
    return cholesky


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


@kernel
def least_squares_residuals(regressors: Floats, target: Floats, weight: Floats) -> Floats:
    """A column that the earlier ones give but for rounding, as a saved sum of two others, is left out."""
    width = len(regressors)
    ridge, coefficients, residuals = np.zeros(width), np.empty(width), np.empty(len(target))
    cholesky, is_deficient = factorise(regressors, weight, ridge), False
    for j in range(width):
        squares = 0.0
        for value in cholesky[j, : j + 1]:
            squares += value * value
        if cholesky[j, j] ** 2 < DEPENDENT * squares:
            ridge[j], is_deficient = 1e30, True
    for i in range(len(target)):
        residuals[i] = weight[i] * target[i]
    correlate(regressors, residuals, coefficients)
    solve(factorise(regressors, weight, ridge) if is_deficient else cholesky, coefficients)
    predict(regressors, coefficients, residuals)
    for i in range(len(target)):
        residuals[i] = target[i] - residuals[i]
    return residuals
