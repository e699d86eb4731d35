"""Turning a classifier's output into probabilities that mean what they say."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.optimize import minimize_scalar
lazy from scipy.special import log_softmax

from metaselect.arrays import Floats, Ints

FLOOR = 2e-3
"""Added to probabilities before their logarithm is taken, since a forest's 0 only means that no tree voted so."""
LOGITS_PER_DECISION_VALUE = 4
AS_IT_IS, SHARES_ALONE = (1.0, 0.0), (0.0, 1.0)
MOST_STEPS, TOLERANCE = 25, 1e-4


class Support(NamedTuple):
    """A classifier's output, with a column for each class."""

    values: Floats
    are_probabilities: bool

    def take(self, rows: Any) -> Support:
        return Support(self.values[rows], self.are_probabilities)


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling (Guo et al. 2017) with a shift by the classes' shares. With two classes it is Platt's."""

    coefficients: Floats
    """Of the classifier's logits, and of the logarithms of the shares."""
    shares: Floats
    takes_probabilities: bool

    def __call__(self, support: Support) -> Floats:
        sharpness, shift = self.coefficients
        logits = _logits(support.values, self.takes_probabilities)
        logits *= sharpness
        logits += shift * np.log(self.shares)[:, None]
        logits -= logits.max(axis=0)
        powers = np.exp(logits, out=logits)
        powers /= powers.sum(axis=0)
        return powers.T

    @classmethod
    def fit(
        cls,
        support: Support,
        shares: Floats,
        labels: Ints,
        weights: Floats,
        firmness: float = 1.0,
        start: Calibration | None = None,
    ) -> Calibration:
        """By Newton's method. `firmness` is the precision of a normal prior that leaves the support as it is."""
        logits = _logits(*support)
        terms = np.stack([logits, np.broadcast_to(np.log(shares)[:, None], logits.shape)])
        observed, flat = terms[:, labels, np.arange(len(labels))] @ weights, terms.reshape(2, -1)

        def evaluate(coefficients: Floats) -> tuple[float, Floats]:
            combined = (coefficients @ flat).reshape(logits.shape)
            top = combined.max(axis=0)
            powers = np.exp(combined - top)
            totals, penalty = powers.sum(axis=0), firmness * ((coefficients - AS_IT_IS) ** 2).sum() / 2
            return weights @ (np.log(totals) + top) - coefficients @ observed + penalty, powers / totals

        coefficients = np.array(AS_IT_IS) if start is None else start.coefficients
        loss, probabilities = evaluate(coefficients)
        for _ in range(MOST_STEPS):
            weighted = terms * probabilities
            means = weighted.sum(axis=1)
            gradient = means @ weights - observed + firmness * (coefficients - AS_IT_IS)
            hessian = (weighted * weights).reshape(flat.shape) @ flat.T - (means * weights) @ means.T
            step = np.linalg.solve(hessian + firmness * np.eye(2), gradient)
            if gradient @ step <= TOLERANCE * loss:
                coefficients = coefficients - step
                break
            while (attempt := evaluate(coefficients - step))[0] > loss and np.abs(step).max() > 1e-9:
                step /= 2
            coefficients, (loss, probabilities) = coefficients - step, attempt
        # Leaving a row out tilts a fit against that row's class. Turning the support round would only learn that tilt.
        return cls(coefficients if coefficients[0] > 0 else np.array(SHARES_ALONE), shares, support.are_probabilities)


def _logits(values: Floats, are_probabilities: bool) -> Floats:
    """With a row for each class, since NumPy reduces short rows slowly."""
    by_class = np.ascontiguousarray(values.T, dtype=np.float64)
    return np.log(by_class + FLOOR / len(by_class)) if are_probabilities else LOGITS_PER_DECISION_VALUE * by_class


def fit_sharpness(scores: Floats, labels: Ints) -> float:
    """The factor under which the softmax of held-out scores fits their labels best. It changes no prediction."""
    rows, classes = scores.shape
    # One imagined row of each class keeps a few right answers from implying certainty.
    target = (rows * np.eye(classes)[labels] + 1) / (rows + classes)
    fitted = minimize_scalar(
        lambda power: -(target * log_softmax(np.exp(power) * scores, axis=1)).sum(), bounds=(-6, 6), method="bounded"
    )
    return float(np.exp(fitted.x))
