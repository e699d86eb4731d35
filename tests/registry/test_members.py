import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import log_loss

from helpers import blobs
from metaselect import build_classifier
from metaselect_plugins.classifiers import kernel_ridge
from metaselect_plugins.classifiers.additive import AdditiveLogistic
from metaselect_plugins.classifiers.forest import Forest
from metaselect_plugins.classifiers.kernel_ridge import KernelRidgeClassifier
from metaselect_plugins.classifiers.logistic import logistic
from metaselect_plugins.least_squares import INTERCEPT


def checkerboard(rows, seed):
    X = np.random.default_rng(seed).random((rows, 4))
    return X, (3 * X[:, :2]).astype(int).sum(axis=1) % 2


@pytest.mark.parametrize("classes", [2, 3])
def test_the_logistic_fit_is_scikit_learns(classes):
    (X, y), weights = blobs(300, classes=classes, gap=1), np.random.default_rng(0).uniform(0.5, 1.5, 300)
    weights /= weights.mean()
    clipped = X / np.sqrt(1 + (X / 4) ** 2)
    # With two classes scikit-learn has one vector of coefficients where the softmax has two halves.
    expected = logistic(C=0.3 * (2 if classes == 2 else 1)).fit(clipped, y, weights).predict_proba(clipped)
    found = AdditiveLogistic("clipped", C=0.3).fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_the_additive_model_bends():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    y = np.abs(X[:, 0]) > 0.7
    assert build_classifier("additive").fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9


@pytest.mark.parametrize("kernel", ["linear", "gaussian", "laplace"])
def test_left_out_predictions_are_those_of_refitting_without_the_group(kernel):
    (X, y), rng = blobs(40, classes=3), np.random.default_rng(0)
    groups, weights = np.unique(rng.integers(25, size=40), return_inverse=True)[1], rng.uniform(0.5, 2, 40)
    model = KernelRidgeClassifier(kernel, ridge=0.2)
    found = model.fit_leaving_out(X, y, groups, weights)
    rows = model.inputs_(X) * model.scales_
    distances = np.linalg.norm(rows[:, None] - rows, axis=2)
    gram = {"linear": rows @ rows.T, "gaussian": np.exp(-(distances**2)), "laplace": np.exp(-distances)}[kernel]
    gram = gram + INTERCEPT
    for group in range(groups.max() + 1):
        out = groups == group
        system = gram[~out][:, ~out] + np.diag(0.2 * weights.mean() / weights[~out])
        expected = gram[out][:, ~out] @ np.linalg.solve(system, np.eye(3)[y[~out]])
        np.testing.assert_allclose(found[out], expected, atol=1e-4)


def test_a_kernel_at_some_rows_is_close_to_the_whole_one(monkeypatch):
    (X, y), unseen = blobs(900, gap=1), blobs(500, gap=1, seed=1)[0]
    exact = KernelRidgeClassifier("gaussian", width=2).fit(X, y).decision_function(unseen)
    monkeypatch.setattr(kernel_ridge, "EXACT_ROWS", 100)
    monkeypatch.setattr(kernel_ridge, "MOST_CENTRES", 200)
    rough = KernelRidgeClassifier("gaussian", width=2, random_state=0).fit(X, y).decision_function(unseen)
    np.testing.assert_allclose(rough, exact, atol=0.02)


def test_the_adaptive_kernel_finds_two_columns_among_noise():
    X = np.random.default_rng(0).normal(size=(1600, 16))
    y = X[:, 3] * X[:, 7] > 0
    plain, adaptive = (
        build_classifier(name).fit(X[:800], y[:800]).score(X[800:], y[800:])
        for name in ("kernel_ranks", "kernel_adaptive")
    )
    assert adaptive > max(0.85, plain + 0.1)


def test_out_of_bag_predictions_never_saw_the_group():
    rng, groups = np.random.default_rng(0), np.arange(2400) // 4
    X, y = rng.normal(size=(600, 5))[groups], rng.integers(2, size=600)[groups]
    by_group, by_row = (Forest(random_state=0).fit_leaving_out(X, y, each) for each in (groups, np.arange(2400)))
    assert np.mean(by_group.argmax(axis=1) == y) < 0.57 and np.mean(by_row.argmax(axis=1) == y) > 0.9


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("forest_smooth", RandomForestClassifier(min_samples_leaf=3)),
        ("boosted_trees", HistGradientBoostingClassifier()),
    ],
)
def test_the_trees_are_about_as_good_as_scikit_learns(name, peer):
    (X, y), (unseen, truth) = checkerboard(1500, 0), checkerboard(1500, 1)
    ours, theirs = (
        model.fit(X, y).predict_proba(unseen) for model in (build_classifier(name), peer.set_params(random_state=0))
    )
    assert log_loss(truth, ours) < log_loss(truth, theirs) + 0.08
