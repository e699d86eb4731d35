"""Logistic regression on prepared inputs. With hinges it is an additive model (Hastie and Tibshirani 1986)."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import expit

from metaselect import principal_axes
from metaselect_plugins.classifiers.inputs import Inputs
from metaselect_plugins.classifiers.simple import Probabilistic, softmax

NEWTON_COLUMNS = 150
TOLERANCE, MOST_STEPS = 1e-4, 60


class AdditiveLogistic(Probabilistic):
    """`C` is the inverse strength of the ridge penalty, as in scikit-learn.

    The solver is written out because scikit-learn's checks take several times as long as a small fit.
    """

    def __init__(self, inputs: str = "hinges", C: float = 0.3) -> None:
        self.inputs = inputs
        self.C = C

    def fit(self, X: NDArray, y: NDArray, sample_weight: NDArray | None = None) -> Self:
        codes, self.inputs_ = self._codes(y), Inputs(X, self.inputs)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight / np.mean(sample_weight)
        rows = self.inputs_(X)
        centre = rows.mean(axis=0)
        rows -= centre
        # The fit lies in the span of the rows, so a wide table is fitted in that span.
        axes = principal_axes(rows)[1] if rows.shape[1] > 2 * len(rows) else None
        design = np.column_stack([rows if axes is None else rows @ axes, np.ones(len(rows))])
        penalty = np.append(np.full(design.shape[1] - 1, 1 / self.C), 1e-2)
        if len(self.classes_) == 2 and design.shape[1] <= NEWTON_COLUMNS:
            fitted = np.outer(_newton(design, codes, weights, 2 / 4 * penalty), [-0.5, 0.5])
        else:
            fitted = _quasi_newton(design, np.eye(len(self.classes_))[codes], weights, penalty)
        self.coefficients_ = fitted[:-1] if axes is None else axes @ fitted[:-1]
        self.intercept_ = fitted[-1] - centre @ self.coefficients_
        return self

    def predict_proba(self, X: NDArray) -> NDArray:
        return softmax(self.inputs_(X) @ self.coefficients_ + self.intercept_)


def _newton(design: NDArray, codes: NDArray, weights: NDArray, penalty: NDArray) -> NDArray:
    """Two classes, by iteratively reweighted least squares."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(MOST_STEPS):
        shares = expit(design @ coefficients)
        gradient = design.T @ (weights * (shares - codes)) + penalty * coefficients
        scaled = design * np.sqrt(weights * shares * (1 - shares))[:, None]
        factor = cho_factor(scaled.T @ scaled + np.diag(penalty), check_finite=False)
        step = cho_solve(factor, gradient, check_finite=False)
        coefficients -= step
        if gradient @ step < TOLERANCE * len(design):
            break
    return coefficients


def _quasi_newton(design: NDArray, targets: NDArray, weights: NDArray, penalty: NDArray) -> NDArray:
    """Any number of classes, by L-BFGS. Scaling each column by its curvature saves most of the steps."""
    scales = 1 / np.sqrt(weights @ design**2 / (2 * targets.shape[1]) + penalty)
    scaled, penalty, rows = (design * scales).astype(np.float32), (penalty * scales**2)[:, None], np.arange(len(design))
    codes, by_class = targets.argmax(axis=1), np.ascontiguousarray(targets.T)

    def loss_and_gradient(flat: NDArray) -> tuple[float, NDArray]:
        coefficients = flat.reshape(len(scales), -1)
        values = (coefficients.T.astype(np.float32) @ scaled.T).astype(np.float64)
        values -= values.max(axis=0)
        powers = np.exp(values)
        totals = powers.sum(axis=0)
        loss = weights @ (np.log(totals) - values[codes, rows]) + (penalty * coefficients**2).sum() / 2
        errors = ((powers / totals - by_class) * weights).astype(np.float32)
        return loss, ((errors @ scaled).T + penalty * coefficients).ravel()

    options = {"maxiter": MOST_STEPS, "ftol": TOLERANCE}
    start = np.zeros(len(scales) * targets.shape[1])
    fitted = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    return fitted.reshape(len(scales), -1) * scales[:, None]
