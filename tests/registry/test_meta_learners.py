import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

import metaselect


def test_kernel_ridge_is_scikit_learns_on_the_documented_kernels():
    rng = np.random.default_rng(0)
    known, new = (pd.DataFrame(rng.random((n, 3)) * [1, 1, 9], columns=["L2", "N3", "T2"]) for n in (40, 5))
    errors = pd.DataFrame({"linear": known["L2"] / 2, "local": known["N3"] / 2, "guess": 0.5})

    def features(table):
        ranks = ((known.to_numpy()[:, None] < table.to_numpy()).sum(axis=0) + (table is known) / 2) / 40
        shares = np.arcsin(np.sqrt(table.iloc[:, :2])) - np.arcsin(np.sqrt(known.iloc[:, :2])).mean()
        return (ranks - 0.5) * 2, shares.to_numpy(), shares.sub(shares.mean(axis=1), axis=0).to_numpy()

    def kernels(table):
        ranks, shares, contrasts = (a @ b.T for a, b in zip(features(table), features(known), strict=True))
        linear = 10 + 0.2 * ranks + 3 * shares
        similarity = np.exp(-cdist(features(table)[0], features(known)[0], "sqeuclidean") / 2)
        return linear, linear + similarity * (1 + 5 * contrasts)

    angles = np.arcsin(np.sqrt(errors.to_numpy()))
    median = np.median(angles, axis=1, keepdims=True)
    level, offsets = (
        KernelRidge(kernel="precomputed").fit(training, target).predict(testing)
        for training, testing, target in zip(
            kernels(known), kernels(new), (median, (angles - median).clip(max=0.1)), strict=True
        )
    )
    predicted = metaselect.build_meta_learner("kernel_ridge").fit(known, errors).predict(new)
    assert predicted == pytest.approx(np.sin(level + 0.7 * offsets) ** 2, abs=1e-5)
