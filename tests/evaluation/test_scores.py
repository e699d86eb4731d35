import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, PredefinedSplit, cross_val_predict, cross_val_score

import metaselect
from helpers import blobs
from metaselect.data.dataset import Dataset
from metaselect.evaluation.scores import NAMES, Score
from metaselect.evaluation.validation import Validation
from metaselect.registry.lookup import installed

MEANS = {"f1": "f1_macro", "precision": "precision_macro", "recall": "recall_macro", "jaccard": "jaccard_macro"}


def out_of_fold(X, y, name):
    return Validation(Dataset.of(X, y), 4, 0)(installed().choose(metaselect.Classifier, name))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [2, 3])
def test_every_score_of_each_fold_is_scikit_learns(classes):
    X, y = blobs(120, classes=classes, gap=1)
    metaselect.register(metaselect.Classifier("plain", LogisticRegression))
    predictions = out_of_fold(X, y, "plain")
    # With three classes, scikit-learn's average precision ranks decision values and ours probabilities.
    for name in set(NAMES) - {"g_mean", "log_loss", "average_precision" * (classes > 2)}:
        scorer = (MEANS | {"roc_auc": "roc_auc_ovr"}).get(name, name) if classes > 2 else name
        expected = cross_val_score(LogisticRegression(), X, y, cv=PredefinedSplit(predictions.fold), scoring=scorer)
        assert Score(name).of_loss(predictions.losses(Score(name)).by_fold) == pytest.approx(expected), name


def test_pooled_scores_and_the_positive_class():
    X, y = blobs(120, gap=1)
    metaselect.register(metaselect.Classifier("plain", LogisticRegression))
    predictions = out_of_fold(X, y, "plain")
    expected = cross_val_predict(
        LogisticRegression(), X, y, cv=PredefinedSplit(predictions.fold), method="predict_proba"
    )
    assert predictions.losses(Score("log_loss")).pooled == pytest.approx(metrics.log_loss(y, expected))
    of_first = metrics.average_precision_score(y == 0, expected[:, 0])
    assert predictions.losses(Score("average_precision"), positive=0).pooled == pytest.approx(1 - of_first)


def test_the_g_mean_by_hand():
    labels, predicted = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 1, 1, 1, 1, 1])
    assert Score("g_mean").loss(labels, predicted, np.eye(2)[predicted]) == pytest.approx(1 - (1 / 4 * 1) ** 0.5)


def test_the_rarer_class_is_positive_unless_one_is_named():
    dataset = Dataset.of([[1], [2], [3]], ["a", "b", "b"])
    assert (dataset.positive_code, dataset.with_positive("b").positive_code) == (0, 1)


def test_decision_values_are_ranked_as_they_are():
    X, y = blobs(120, gap=1)
    predictions = out_of_fold(X, y, "svm")
    model, folds = metaselect.build_classifier("svm"), PredefinedSplit(predictions.fold)
    expected = metrics.roc_auc_score(y, cross_val_predict(model, X, y, cv=folds, method="decision_function"))
    assert 1 - predictions.losses(Score("roc_auc")).pooled == pytest.approx(expected, abs=1e-3)


def test_a_classifiers_own_threshold_is_respected():
    metaselect.register(
        metaselect.Classifier("eager", lambda: FixedThresholdClassifier(LogisticRegression(), threshold=0))
    )
    assert out_of_fold(*blobs(), "eager").predicted.all()
