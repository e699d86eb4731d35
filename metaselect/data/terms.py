"""Latent semantic analysis (Deerwester et al. 1990): TF-IDF weights, then a truncated SVD.

skrub's `StringEncoder` is the same idea. This one starts from counts that all folds share, and uses words where that
uses runs of characters, which makes it many times quicker on long texts.
"""

from typing import Any

import numpy as np
lazy from scipy.sparse.linalg import lsqr
lazy from sklearn.utils.extmath import randomized_svd

from metaselect.arrays import Floats

TOPICS = 30
"""As in skrub."""
MOST_TERMS = 100_000
TOPIC_TERMS, TOPIC_TEXTS = 3000, 5000
"""The leading topics hardly move when only the commonest terms and a sample of the texts are used."""
RIDGE, RIDGE_STEPS = 2.0, 15


class TermWeights:
    """Sublinear TF-IDF with rows of length 1, over the terms that two texts or more have, commonest first."""

    def __init__(self, counts: Any) -> None:
        texts_with_term = np.bincount(counts.indices, minlength=1)
        shared = np.flatnonzero(texts_with_term >= 2)
        self.terms = shared[np.argsort(-texts_with_term[shared], kind="stable")[:MOST_TERMS]]
        self.rarity = 1 + np.log((1 + counts.shape[0]) / (1 + texts_with_term[self.terms]))

    def __call__(self, counts: Any) -> Any:
        weighted = counts[:, self.terms]
        weighted.data = np.sign(weighted.data) * np.log1p(np.abs(weighted.data)) * self.rarity[weighted.indices]
        row_of = np.repeat(np.arange(weighted.shape[0]), np.diff(weighted.indptr))
        lengths = np.sqrt(np.bincount(row_of, weighted.data**2, weighted.shape[0]))
        weighted.data /= np.where(lengths > 0, lengths, 1)[row_of]
        return weighted


class Topics:
    """The leading right singular vectors of weighted counts, by a randomised SVD (Halko et al. 2011)."""

    def __init__(self, weighted: Any) -> None:
        sample = weighted[:: -(-weighted.shape[0] // TOPIC_TEXTS), :TOPIC_TERMS]
        if not sample.nnz:
            self.axes = np.zeros((sample.shape[1], 1))
            return
        _, sizes, axes = randomized_svd(sample, min(TOPICS, *sample.shape), n_iter=2, random_state=0)
        # Beyond the rank of the matrix an axis is rounding noise, which scaling would blow up.
        self.axes = np.ascontiguousarray(axes[sizes > 1e-6 * sizes[0]].T)

    def __call__(self, weighted: Any) -> Floats:
        return weighted[:, :TOPIC_TERMS] @ self.axes


def ridge_weights(weighted: Any, targets: Floats) -> Floats:
    """A column of ridge coefficients for each centred target."""
    if not weighted.nnz:
        return np.zeros((weighted.shape[1], targets.shape[1]))
    return np.column_stack([lsqr(weighted, target, RIDGE**0.5, iter_lim=RIDGE_STEPS)[0] for target in targets.T])
