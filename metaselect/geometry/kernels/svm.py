"""The soft-margin linear SVM with C = 1, by Mehrotra's interior-point method.

Each step solves a system as wide as the table, so time is linear in the rows. libsvm is quadratic in them, and
liblinear penalises the intercept.

With signed rows z = t * [x, 1] and plane v = [w, b], the unknowns are v and four positive vectors: the surplus
s = z.v + loss - 1, the hinge loss, and their multipliers alpha and 1 - alpha.
"""

import numpy as np

from metaselect.arrays import Floats
from metaselect.geometry.kernels.compiling import kernel, subroutine, summing_subroutine
from metaselect.geometry.kernels.regression import NARROW, correlate, factorise, factorise_narrow, predict, solve

MOST_STEPS = 200
TOLERANCE = 1e-10
SURPLUS, LOSS, ALPHA, BETA = range(4)
_START = np.array([[1.0], [2.0], [0.5], [0.5], [0.0], [0.0], [0.0], [0.0], [1 / 6]])
"""A feasible state, no move yet, and the weight that goes with them."""


def fit_plane(regressors: Floats, sign: Floats) -> Floats:
    """The optimal v, where `sign` holds each row's t."""
    width, by_row = len(regressors), _START.repeat(len(sign), axis=1)
    state, move, weight = by_row[:4], by_row[4:8], by_row[8]
    plane, change, ridge = np.zeros(width), np.zeros(width), np.zeros(width)
    ridge[:-1] = 1
    for _ in range(MOST_STEPS):
        cholesky = np.empty((width, width)) if width <= NARROW else factorise(regressors, weight, ridge, roughly=True)
        if _advance(regressors, sign, ridge, cholesky, weight, plane, change, state, move):
            break
    return plane


@kernel
def _advance(
    regressors: Floats,
    sign: Floats,
    ridge: Floats,
    cholesky: Floats,
    weight: Floats,
    plane: Floats,
    change: Floats,
    state: Floats,
    move: Floats,
) -> bool:
    """Take steps, and tell whether they are over. A wide table returns after each, to have its system factorised."""
    width, count, gap = len(regressors), len(sign), _gap(state, move, 0.0)
    for _ in range(MOST_STEPS):
        if width <= NARROW:
            factorise_narrow(regressors, weight, ridge, cholesky)
        _direction(regressors, sign, cholesky, weight, plane, state, 0.0, 0.0, move, change)
        shrinkage = _gap(state, move, min(1.0, _longest_step(state, move))) / gap
        target = shrinkage * shrinkage * shrinkage * gap / (2 * count)
        _direction(regressors, sign, cholesky, weight, plane, state, target, 1.0, move, change)
        step = min(1.0, 0.995 * _longest_step(state, move))
        for j in range(width):
            plane[j] += step * change[j]
        for part in range(4):
            for i in range(count):
                state[part, i] += step * move[part, i]
        gap = _gap(state, move, 0.0)
        if gap < TOLERANCE * (1 + _objective(plane, state[LOSS])):
            break
        for i in range(count):
            weight[i] = 1 / (state[LOSS, i] / state[BETA, i] + state[SURPLUS, i] / state[ALPHA, i])
        if width > NARROW:
            return False
    return True


@summing_subroutine
def _objective(plane: Floats, loss: Floats) -> float:
    total = 0.0
    for j in range(len(plane) - 1):
        total += plane[j] * plane[j] / 2
    for i in range(len(loss)):
        total += loss[i]
    return total


@summing_subroutine
def _gap(state: Floats, move: Floats, step: float) -> float:
    """The duality gap after a step of this length."""
    total = 0.0
    for primal, dual in ((SURPLUS, ALPHA), (LOSS, BETA)):
        for i in range(state.shape[1]):
            total += (state[primal, i] + step * move[primal, i]) * (state[dual, i] + step * move[dual, i])
    return max(total, 0.0)


@subroutine
def _longest_step(state: Floats, move: Floats) -> float:
    """How far along `move` all four vectors stay positive."""
    step = 1e6
    for part in range(4):
        for i in range(state.shape[1]):
            if state[part, i] + step * move[part, i] < 0:
                step = -state[part, i] / move[part, i]
    return step


@subroutine
def _direction(
    regressors: Floats,
    sign: Floats,
    cholesky: Floats,
    weight: Floats,
    plane: Floats,
    state: Floats,
    target: float,
    correct: float,
    move: Floats,
    change: Floats,
) -> None:
    """Newton's direction towards products of `target`, corrected by the last `move` if `correct` is 1.

    It goes into `move` for the four vectors, and into `change` for the plane.
    The rows start feasible and stay so, which leaves only the residual of the plane's optimality.
    """
    width, count = len(plane), len(sign)
    surplus, loss, alpha, beta = state[SURPLUS], state[LOSS], state[ALPHA], state[BETA]
    d_surplus, d_loss, d_alpha, d_beta = move[SURPLUS], move[LOSS], move[ALPHA], move[BETA]
    pull = shift = d_beta  # Its old values are read first, and its new ones written last.
    for i in range(count):
        d_surplus[i] = (target - correct * d_surplus[i] * d_alpha[i]) / alpha[i] - surplus[i]
    for i in range(count):
        d_loss[i] = (target - correct * d_loss[i] * d_beta[i]) / beta[i] - loss[i]
    for i in range(count):
        pull[i] = sign[i] * (alpha[i] + weight[i] * (d_surplus[i] - d_loss[i]))
    correlate(regressors, pull, change)
    for j in range(width - 1):
        change[j] -= plane[j]
    solve(cholesky, change)
    predict(regressors, change, shift)
    for i in range(count):
        d_alpha[i] = weight[i] * (d_surplus[i] - d_loss[i] - sign[i] * shift[i])
    for i in range(count):
        d_surplus[i] -= surplus[i] / alpha[i] * d_alpha[i]
    for i in range(count):
        d_loss[i] += loss[i] / beta[i] * d_alpha[i]
        d_beta[i] = -d_alpha[i]
