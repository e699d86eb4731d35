from contextlib import suppress
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import all_estimators

from helpers import blobs, messy
from metaselect import Classifier, Shape, build_classifier
from metaselect.registry.lookup import installed
from metaselect_plugins.classifiers import by_class_name
from metaselect_plugins.classifiers.logistic import TwoClassLogistic, logistic

X, Y = blobs(200, classes=3, gap=1.5)
UNSEEN = blobs(300, classes=3, gap=1.5, seed=1)[0]


def predicted(name, **params):
    return build_classifier(name, **params).fit(X, Y).predict(UNSEEN)


def test_knn_agrees_with_scikit_learn_where_nothing_ties():
    expected = make_pipeline(MinMaxScaler(), KNeighborsClassifier(5, weights="distance")).fit(X, Y).predict(UNSEEN)
    assert (predicted("knn", n_neighbors=5, weights="distance") == expected).all()


def test_all_rows_that_tie_as_nearest_vote():
    assert build_classifier("knn").fit([[0], [2], [2], [9]], list("abba")).predict([[1]]).tolist() == ["b"]


def test_linear_regression_agrees_with_least_squares_on_indicators():
    expected = LinearRegression().fit(X, np.eye(3)[Y]).predict(UNSEEN).argmax(axis=1)
    assert (predicted("linear_regression") == expected).all()


def test_naive_bayes_is_close_to_the_gaussian_one_on_continuous_columns():
    assert (predicted("naive_bayes") == GaussianNB().fit(X, Y).predict(UNSEEN)).mean() > 0.97


def test_the_tree_prunes_away_isolated_wrong_labels():
    rows = np.arange(200)[:, None]
    clean = rows[:, 0] >= 100
    noisy = clean ^ (rows[:, 0] % 17 == 8)
    assert (build_classifier("tree").fit(rows, noisy).predict(rows) == clean).all()


def test_the_rbf_network_learns_a_boundary_that_no_plane_can():
    rng = np.random.default_rng(0)
    corners = rng.choice([-3, 3], (400, 2))
    rows, labels = corners + rng.normal(size=(400, 2)), corners[:, 0] == corners[:, 1]
    assert build_classifier("rbf_network").fit(rows[:200], labels[:200]).score(rows[200:], labels[200:]) > 0.95


@pytest.mark.parametrize(("gap", "C"), [(0.5, 1.0), (2, 100.0), (9, 10.0)])
def test_the_lean_logistic_regression_agrees_with_scikit_learn(gap, C):
    rows, labels = blobs(gap=gap)
    expected = logistic(C, solver="newton-cholesky", tol=1e-10).fit(rows, labels).predict_proba(UNSEEN)
    np.testing.assert_allclose(TwoClassLogistic(C, 1e-10).fit(rows, labels).predict_proba(UNSEEN), expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_classifiers_by_class_name_are_all_that_scikit_learn_can_build_without_arguments():
    expected = []
    for _, estimator in all_estimators(type_filter="classifier"):
        with suppress(TypeError):
            expected.append(type(estimator()).__name__)
    assert [each.name for each in by_class_name.classifiers()] == expected


def test_a_new_category_and_reordered_columns_are_taken_in_stride():
    frame, y = messy()
    model = build_classifier("logistic").fit(frame, y)
    assert (model.predict(frame[frame.columns[::-1]]) == model.predict(frame)).all()
    assert (model.predict(frame.assign(colour="pink")) == model.predict(frame.assign(colour=None))).all()


FLAGS = [pd.Series([True, False] * 10), pd.Series([True, False] * 9 + [None, False]), pd.Series(["TRUE", "FALSE"] * 10)]
CODES = [pd.Series([10**11 + 3, 2] * 10, dtype=dtype) for dtype in (int, float, "category")]


@pytest.mark.parametrize(("fitted", "given"), [*permutations(FLAGS, 2), *permutations(CODES, 2)])
def test_a_column_means_the_same_whatever_type_pandas_gave_it(fitted, given):
    model = build_classifier("logistic").fit(fitted.to_frame(), ["yes", "no"] * 10)
    assert model.predict(given.to_frame())[:2].tolist() == ["yes", "no"]


@pytest.mark.parametrize("name", ["svm", "random_forest", "boosting", "mlp", "lda", "logistic", "knn"])
def test_guards_refuse_only_what_would_take_hours(name):
    guard = installed().choose(Classifier, name).component.guard
    assert guard(Shape(20_000, 100, 10)) is None
    assert "too slow" in guard(Shape(20_000_000, 2000, 10))
