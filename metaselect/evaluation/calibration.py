"""Probabilities from a classifier that gives only decision values."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from metaselect.arrays import Floats, Ints


def fit_sharpness(scores: Floats, labels: Ints) -> float:
    """The factor under which the softmax of held-out scores fits their labels best. It changes no prediction."""
    rows, classes = scores.shape
    # One imagined row of each class keeps a few right answers from implying certainty.
    target = (rows * np.eye(classes)[labels] + 1) / (rows + classes)
    fitted = minimize_scalar(
        lambda power: -(target * log_softmax(np.exp(power) * scores, axis=1)).sum(), bounds=(-6, 6), method="bounded"
    )
    return float(np.exp(fitted.x))
