"""The soft-margin linear SVM with C = 1, by Mehrotra's interior-point method.

Each step solves a system as wide as the table, so time is linear in the rows. libsvm is quadratic in them, and
liblinear penalises the intercept.

With signed rows z = t * [x, 1] and plane v = [w, b], the unknowns are v and four positive vectors: the surplus
s = z.v + loss - 1, the hinge loss, and their multipliers alpha and 1 - alpha.
"""

from typing import Any

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.geometry.kernels.compiling import kernel

MOST_STEPS = 200
TOLERANCE = 1e-10
SURPLUS, LOSS, ALPHA, BETA = range(4)


@kernel
def fit_plane(signed: Floats, dense: Ints, sparse: Ints) -> Floats:
    """The optimal v for the signed rows, which are given as columns. `sparse` lists the features that are mostly 0."""
    width, count = signed.shape
    plane, state, move = np.zeros(width), np.empty((4, count)), np.zeros((4, count))
    weight, scaled = np.empty(count), np.empty((len(dense), count))
    for i in range(count):
        state[SURPLUS, i], state[LOSS, i], state[ALPHA, i], state[BETA, i] = 1.0, 2.0, 0.5, 0.5
    for _ in range(MOST_STEPS):
        gap = _gap(state, move, 0.0)
        objective = np.dot(plane[:-1], plane[:-1]) / 2 + np.dot(state[LOSS], state[BETA])
        if gap < TOLERANCE * (1 + objective + np.dot(state[LOSS], state[ALPHA])):
            break
        for i in range(count):
            weight[i] = 1 / (state[LOSS, i] / state[BETA, i] + state[SURPLUS, i] / state[ALPHA, i])
        system = _weighted_scatter(signed, weight, dense, sparse, scaled)
        for j in range(width):
            # The relative term keeps the system positive definite once the weights are far apart.
            system[j, j] = system[j, j] * (1 + 1e-13) + (j < width - 1)
        factor: Any = np.linalg.cholesky(system)
        _direction(signed, factor, weight, plane, state, 0.0, 0.0, move)
        centring = (_gap(state, move, min(1.0, _longest_step(state, move))) / gap) ** 3
        change = _direction(signed, factor, weight, plane, state, centring * gap / (2 * count), 1.0, move)
        step = min(1.0, 0.995 * _longest_step(state, move))
        for j in range(width):
            plane[j] += step * change[j]
        for part in range(4):
            for i in range(count):
                state[part, i] += step * move[part, i]
    return plane


@kernel
def _weighted_scatter(signed: Floats, weight: Floats, dense: Ints, sparse: Ints, scaled: Floats) -> Floats:
    width, count = signed.shape
    for k, j in enumerate(dense):
        for i in range(count):
            scaled[k, i] = signed[j, i] * weight[i]
    product = np.dot(scaled, signed.T)
    if not len(sparse):
        return product
    scatter = np.zeros((width, width))
    for k, j in enumerate(dense):
        for other in range(width):
            scatter[j, other] = scatter[other, j] = product[k, other]
    present = np.empty(len(sparse), np.int64)
    for i in range(count):
        found = 0
        for j in sparse:
            present[found] = j
            found += signed[j, i] != 0
        for j in present[:found]:
            for other in present[:found]:
                scatter[j, other] += signed[j, i] * weight[i] * signed[other, i]
    return scatter


@kernel
def _gap(state: Floats, move: Floats, step: float) -> float:
    """The duality gap after a step of this length."""
    total = 0.0
    for primal, dual in ((SURPLUS, ALPHA), (LOSS, BETA)):
        crossed = np.dot(state[primal], move[dual]) + np.dot(move[primal], state[dual]) if step else 0.0
        squared = np.dot(move[primal], move[dual]) if step else 0.0
        total += np.dot(state[primal], state[dual]) + step * crossed + step * step * squared
    return max(total, 0.0)


@kernel
def _longest_step(state: Floats, move: Floats) -> float:
    """How far along `move` all four vectors stay positive."""
    step = 1e6
    for part in range(4):
        for i in range(state.shape[1]):
            if state[part, i] + step * move[part, i] < 0:
                step = -state[part, i] / move[part, i]
    return step


@kernel
def _direction(
    signed: Floats,
    factor: Floats,
    weight: Floats,
    plane: Floats,
    state: Floats,
    target: float,
    correct: float,
    move: Floats,
) -> Floats:
    """Newton's direction towards products of `target`, corrected by the last `move` if `correct` is 1.

    The rows start feasible and stay so, which leaves only the residual of the plane's optimality.
    """
    width, count = signed.shape
    surplus, loss, alpha, beta = state[SURPLUS], state[LOSS], state[ALPHA], state[BETA]
    d_surplus, d_loss, d_alpha, d_beta = move[SURPLUS], move[LOSS], move[ALPHA], move[BETA]
    pull = np.empty(count)
    for i in range(count):
        d_surplus[i] = (target - correct * d_surplus[i] * d_alpha[i]) / alpha[i] - surplus[i]
    for i in range(count):
        d_loss[i] = (target - correct * d_loss[i] * d_beta[i]) / beta[i] - loss[i]
    for i in range(count):
        pull[i] = alpha[i] + weight[i] * (d_surplus[i] - d_loss[i])
    change = np.dot(signed, pull)
    for j in range(width - 1):
        change[j] -= plane[j]
    _solve(factor, change)
    shift = np.dot(change, signed)
    for i in range(count):
        d_alpha[i] = weight[i] * (d_surplus[i] - d_loss[i] - shift[i])
    for i in range(count):
        d_surplus[i] -= surplus[i] / alpha[i] * d_alpha[i]
    for i in range(count):
        d_loss[i] += loss[i] / beta[i] * d_alpha[i]
        d_beta[i] = -d_alpha[i]
    return change


@kernel
def _solve(factor: Floats, vector: Floats) -> None:
    """Solve factor @ factor.T @ x = vector in place."""
    for i in range(len(vector)):
        for j in range(i):
            vector[i] -= factor[i, j] * vector[j]
        vector[i] /= factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= factor[i, i]
        for j in range(i):
            vector[j] -= factor[i, j] * vector[i]
