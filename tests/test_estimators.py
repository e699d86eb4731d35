import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import blobs, messy, witness_bags
from metaselect import BagClassifier, BlendClassifier, MetaSelectClassifier
from metaselect.evaluation.calibration import fit_sharpness


@parametrize_with_checks([MetaSelectClassifier(budget=0), BlendClassifier({"additive": 1, "kernel_tight": 1})])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_messy_frame_with_text_labels():
    (X, y), (unseen, truth) = messy(150), messy(300, seed=1)
    names = np.array(["a", "b", "c"])
    model = pickle.loads(pickle.dumps(MetaSelectClassifier().fit(X, names[y])))
    assert model.score(unseen, names[truth]) > 0.65
    assert model.predict_proba(unseen).sum(axis=1) == pytest.approx(1)
    assert model.best_ == model.recommendation_.ranking["classifier"][0]


def test_a_saved_recommendation_holds_no_feature_value():
    X, y = blobs()
    model = MetaSelectClassifier(budget=0).fit(pd.DataFrame(X, columns=list("abcd")).assign(town="Nauru"), y)
    assert not any(value in pickle.dumps(model.recommendation_) for value in (X[7, 1].tobytes(), b"Nauru"))


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b"), (object, "i"), (float, "f")])
def test_labels_keep_their_type_and_may_have_a_gap(dtype, kind):
    X, y = blobs(gap=9)
    labels = pd.Series(y).astype(dtype).mask(np.arange(len(y)) == 0)
    predicted = MetaSelectClassifier(budget=0).fit(X, labels).predict(X)
    assert predicted.dtype.kind == kind and (predicted == y).all()


def test_sharpness_recovers_the_factor_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 3))
    labels = (2 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_sharpness(scores, labels) == pytest.approx(2, abs=0.1)


def test_a_member_without_probabilities_gets_calibrated_ones():
    model = BlendClassifier({"svm": 1}).fit(*blobs(600, gap=1))
    unseen, truth = blobs(3000, gap=1, seed=1)
    assert model.predict_proba(unseen).max(axis=1).mean() == pytest.approx(model.score(unseen, truth), abs=0.06)


def test_the_bag_classifier_beats_the_mean_where_one_member_decides():
    bags, y = witness_bags()
    mean = cross_val_score(BagClassifier(transformations=["average"]), bags, y, cv=3).mean()
    assert cross_val_score(BagClassifier(), bags, y, cv=3).mean() > max(0.9, mean + 0.1)


def test_the_bag_classifier_in_a_grid_search_with_frames_and_three_classes():
    X, y = messy(240)
    bags = [rows for _, rows in X.groupby([y, np.arange(240) // 12])]
    labels = np.repeat(["a", "b", "c"], 20)
    model = BagClassifier(LogisticRegression(), ["average", "all_members", "centroid"])
    search = GridSearchCV(model, {"n_best": [1, 3], "classifier__fit_intercept": [True]}, cv=2).fit(bags, labels)
    assert search.best_score_ > 0.8
    assert search.predict_proba([pd.DataFrame(bags[0].iloc[:1])]).sum() == pytest.approx(1)


def test_the_seed_reaches_a_classifier_given_as_an_object():
    bags, y = witness_bags()
    model = BagClassifier(RandomForestClassifier(5), ["average"])
    first, second = (model.fit(bags, y).predict_proba(bags) for _ in range(2))
    assert (first == second).all()
