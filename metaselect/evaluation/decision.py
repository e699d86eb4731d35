"""From calibrated probabilities to the class that serves an aim best. The probabilities themselves never change."""

import numpy as np

from metaselect.arrays import Floats, Ints
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, Score

STEPS = 21
HIGHEST_START = 0.2
"""The best threshold for F1 is half of that F1 (Lipton et al. 2014), so the search starts low for any class."""


def decide(probabilities: Floats, class_weights: Floats) -> Ints:
    return (probabilities * class_weights).argmax(axis=1)


def class_weights(aim: Score, shares: Floats, positive: int, probabilities: Floats, row_weights: Floats) -> Floats:
    """What each class's probability is multiplied by before the largest is taken.

    Where no formula gives them, they are searched for under the score that the probabilities themselves expect. That
    reads no label, and is far steadier than a search under the observed score.
    """
    if aim.name == ACCURACY or aim.needs_probabilities:
        return np.ones(len(shares))
    if aim.name in (BALANCED_ACCURACY, "recall_macro"):
        return 1 / shares
    classes = np.arange(len(shares))
    if len(shares) == 2:
        low, high = min(shares[positive], HIGHEST_START), max(shares[positive], 0.5)
        candidates = [np.where(classes == positive, 1 - each, each) for each in np.geomspace(high, low, STEPS)]
    else:
        candidates = [shares**-power for power in np.linspace(0, 1, STEPS)]
    weighted = probabilities * row_weights[:, None]

    def expected_loss(candidate: Floats) -> float:
        confusion = np.zeros((len(shares), len(shares)))
        np.add.at(confusion, decide(probabilities, candidate), weighted)
        predicted, labels = np.nonzero(confusion)
        return aim.loss(labels, predicted, np.zeros((len(labels), len(shares))), positive, confusion[predicted, labels])

    return min(candidates, key=expected_loss)
