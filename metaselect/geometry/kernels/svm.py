"""The soft-margin linear SVM with C = 1, by Mehrotra's interior-point method.

Each step solves a system as wide as the table, so time is linear in the rows. libsvm is quadratic in them, and
liblinear penalises the intercept.

With signed rows z = t * [x, 1] and plane v = [w, b], the unknowns are v and four positive vectors: the surplus
s = z.v + loss - 1, the hinge loss, and their multipliers alpha and 1 - alpha.
"""

import numpy as np

from metaselect.arrays import Floats
from metaselect.geometry.kernels.compiling import kernel, subroutine, summing_subroutine
from metaselect.geometry.kernels.regression import correlate, factorise, predict, solve

MOST_STEPS = 200
TOLERANCE = 1e-10
SURPLUS, LOSS, ALPHA, BETA = range(4)


@kernel
def fit_plane(regressors: Floats, sign: Floats) -> Floats:
    """The optimal v, where `sign` holds each row's t."""
    width, count = len(regressors), len(sign)
    plane, state, move, weight = np.zeros(width), np.empty((4, count)), np.zeros((4, count)), np.empty(count)
    ridge, change = np.zeros(width), np.empty(width)
    for j in range(width - 1):
        ridge[j] = 1.0
    for i in range(count):
        state[SURPLUS, i], state[LOSS, i], state[ALPHA, i], state[BETA, i] = 1.0, 2.0, 0.5, 0.5
    for _ in range(MOST_STEPS):
        gap = _gap(state, move, 0.0)
        if gap < TOLERANCE * (1 + _objective(plane, state[LOSS])):
            break
        for i in range(count):
            weight[i] = 1 / (state[LOSS, i] / state[BETA, i] + state[SURPLUS, i] / state[ALPHA, i])
        cholesky = factorise(regressors, weight, ridge)
        _direction(regressors, sign, cholesky, weight, plane, state, 0.0, 0.0, move, change)
        target = (_gap(state, move, min(1.0, _longest_step(state, move))) / gap) ** 3 * gap / (2 * count)
        _direction(regressors, sign, cholesky, weight, plane, state, target, 1.0, move, change)
        step = min(1.0, 0.995 * _longest_step(state, move))
        for j in range(width):
            plane[j] += step * change[j]
        for part in range(4):
            for i in range(count):
                state[part, i] += step * move[part, i]
    return plane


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
