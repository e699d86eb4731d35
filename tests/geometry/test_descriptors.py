"""The landmarks against refitting without each row or group, and the descriptors against their definitions."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import minmax_scale, scale

import metaselect
from helpers import blobs

X, Y = blobs(96, 3, classes=3, gap=1.2)
TARGETS = np.eye(3)[Y]
BINS = (stats.rankdata(X, axis=0).astype(int) - 1) // 12
BINS[stats.rankdata(X, axis=0) == 13] = 0  # A value on the first edge belongs to the first bin.


@pytest.fixture(params=[1, 4], ids=["rows", "groups"])
def groups(request):
    return np.arange(len(Y)) // request.param


def measured(name, groups=None):
    return metaselect.profile(X, Y, [name], groups=groups)[name]


def left_out_error(model, features, groups):
    fitted = cross_val_predict(model, features, TARGETS, groups=groups, cv=LeaveOneGroupOut())
    return np.mean(fitted.argmax(axis=1) != Y)


def test_ridge_error(groups):
    expected = min(left_out_error(Ridge(alpha=3 * ridge), scale(X), groups) for ridge in (0.01, 0.3, 10))
    assert measured("ridge_error", groups) == pytest.approx(expected)


def test_gaussian_error(groups):
    kernel = np.exp(-cdist(scale(X), scale(X), "sqeuclidean") / 3) + 10
    expected = left_out_error(KernelRidge(alpha=0.3, kernel="precomputed"), kernel, groups)
    assert measured("gaussian_error", groups) == pytest.approx(expected)


def test_laplace_error(groups):
    chi_squares = [stats.chi2_contingency(stats.contingency.crosstab(bins, Y).count).statistic for bins in BINS.T]
    weighted = stats.rankdata(X, axis=0) * (1 + np.array(chi_squares)) ** 0.7
    distances = cdist(weighted, weighted, "cityblock")
    model = KernelRidge(alpha=0.3, kernel="precomputed")
    expected = left_out_error(model, np.exp(-2 * distances / distances.mean()) + 10, groups)
    assert measured("laplace_error", groups) == pytest.approx(expected)


def test_naive_bayes_error(groups):
    predicted = np.empty(len(Y))
    for train, test in LeaveOneGroupOut().split(X, Y, groups):
        prior = np.bincount(Y[train]) + 0.5
        model = CategoricalNB(alpha=0.5, min_categories=8, class_prior=prior / prior.sum())
        predicted[test] = model.fit(BINS[train], Y[train]).predict(BINS[test])
    assert measured("naive_bayes_error", groups) == pytest.approx(np.mean(predicted != Y))


def test_neighbour_votes(groups):
    distances = cdist(minmax_scale(X), minmax_scale(X)) + np.where(groups[:, None] == groups, np.inf, 0)
    neighbours = Y[distances.argsort(axis=1)[:, :10]]
    votes = [np.bincount(row, 1 - 0.01 * np.arange(10)).argmax() for row in neighbours]
    assert measured("vote_error", groups) == pytest.approx(np.mean(votes != Y))
    assert measured("kDN", groups) == pytest.approx(np.mean(neighbours[:, :5] != Y[:, None]))


def test_the_simplest_rules_and_the_descriptors():
    right = max(stats.contingency.crosstab(bins, Y).count.max(axis=1).sum() for bins in BINS.T)
    f = stats.f_oneway(*(X[label == Y] for label in range(3))).statistic
    explained = 2 * f / (2 * f + 93)
    expected = {
        "rule_error": 1 - right / 96,
        "majority_error": 2 / 3,
        "signal_spread": explained.sum() ** 2 / (explained**2).sum() / 3,
        "skewness": np.log1p(np.abs(stats.skew(X))).mean(),
        "rows": 96,
        "columns": 3,
        "classes": 3,
    }
    assert dict(metaselect.profile(X, Y, list(expected))) == pytest.approx(expected)
    assert metaselect.profile(np.column_stack([X, Y]), Y, ["discreteness"])["discreteness"] == 1 / 4
