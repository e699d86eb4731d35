import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare, wilcoxon
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import metaselect
from helpers import blobs
from metaselect import Classifier, Measure, MetaDataset, MetaLearner, Transformation
from metaselect.data.dataset import Dataset
from metaselect.execution import Executor
from metaselect.registry import installed
from metaselect.studies.collecting import Collected
from metaselect.studies.design import Design
from metaselect.studies.problems import Source, plan
from metaselect.studies.selection.aslib import read_scenario, write_scenario
from metaselect.studies.selection.comparison import compare
from metaselect.studies.selection.study import evaluate, select_classifiers
from metaselect.studies.validation import Validation

choose = installed().choose_all


def design(classifiers="knn,naive_bayes", measures="F1,N3", learners="knn,regression", **keys):
    chosen = {"classifiers": choose(Classifier, classifiers), "meta_learners": choose(MetaLearner, learners)}
    return Design(choose(Measure, measures), **chosen, **{"decompose": "pairs", "folds": 3} | keys)


def samples(*names):
    return [Source(metaselect.load(f"sample:{name}").in_canonical_order(), name) for name in names]


def meta_dataset(complexity, errors, family):
    index = pd.Index([f"p{k:03}" for k in range(len(errors))], name="problem")
    problems = pd.DataFrame({"source": family, "family": family, "transformation": ""}, index)
    return MetaDataset(problems, pd.DataFrame(complexity, index), pd.DataFrame(errors, index, ["a", "b"]))


def scores(meta, learners="knn"):
    result = evaluate({0: meta}, design(learners=learners), Executor(), Collected())
    return result.scores.set_index(["protocol", "selector"])


def test_the_papers_data_give_its_752_problems():
    items, _ = plan(samples("abalone", "iris", "letter", "pima", "yeast"), design())
    sources = pd.Series([item.source.family for item in items]).value_counts().to_dict()
    assert sources == {"abalone": 378, "iris": 3, "letter": 325, "pima": 1, "yeast": 45}


def test_cross_validation_agrees_with_scikit_learn_on_the_same_folds():
    X, y = blobs(150, classes=3, gap=1)
    validation = Validation(Dataset.of(X, y), 5, 0)
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1))
    expected = np.mean(cross_val_predict(model, X, y, cv=PredefinedSplit(validation.fold)) != y)
    assert validation(choose(Classifier, "knn")[0]).error == pytest.approx(expected)


def test_a_one_row_class_costs_every_classifier_that_one_row():
    dataset = Dataset.of(np.r_[np.arange(19), 100][:, None], [0] * 19 + [1])
    errors = [Validation(dataset, 10, 0)(classifier).error for classifier in choose(Classifier, "knn,naive_bayes,tree")]
    assert errors == [1 / 20] * 3


def test_a_tied_win_goes_to_the_lower_mean_error_in_any_order():
    errors = pd.DataFrame({"a": [0.1, 0.5, np.nan], "b": [0.1, 0.2, 0.9]})
    assert metaselect.winners(errors).tolist() == metaselect.winners(errors[["b", "a"]]).tolist() == ["b"] * 3


def test_reordering_a_design_changes_no_number():
    one = select_classifiers(samples("iris", "yeast"), design("knn,tree", "F1,N3", "knn,tree"), Executor())
    other = select_classifiers(samples("yeast", "iris"), design("tree,knn", "N3,F1", "tree,knn"), Executor())
    pd.testing.assert_frame_equal(one.scores, other.scores)
    pd.testing.assert_frame_equal(one.errors, other.errors, check_like=True)


def test_scores_by_hand_when_a_measure_tells_the_winner():
    hard = np.arange(40) % 4 == 0
    errors = np.where(hard[:, None], [0.3, 0.1], [0.1, 0.2])
    table = scores(meta_dataset({"m": np.where(hard, np.inf, 1.0)}, errors, ["one"] * 40))
    assert table.loc[("10_fold", "knn"), ["accuracy", "regret", "gap_closed"]].tolist() == [1, 0, 1]
    assert table.loc[("10_fold", "(single best)"), ["accuracy", "regret"]].tolist() == pytest.approx([0.75, 0.05])


def test_holding_sources_out_exposes_a_measure_that_only_names_the_source():
    source = np.arange(120) // 20
    errors = np.where(source[:, None] % 2, [0.3, 0.1], [0.1, 0.3])
    table = scores(meta_dataset({"m": source.astype(float)}, errors, source.astype(str)))
    assert table.loc[("10_fold", "knn"), "accuracy"] == 1
    assert table.loc[("source_held_out", "knn"), "accuracy"] == 0
    assert table.loc[("source_held_out", "(single best)"), "accuracy"] == 0


def test_a_failing_classifier_is_recorded_and_cannot_win():
    metaselect.register(Classifier("broken", lambda: DummyClassifier(strategy="constant", constant=9)))
    result = select_classifiers(samples("iris"), design("broken,knn"), Executor())
    assert result.winners.set_index("classifier")["wins"].to_dict() == {"knn": 3, "broken": 0}
    assert [(failure.item, "constant" in failure.reason) for failure in result.failures] == [("broken", True)] * 3


def test_a_transformation_is_refitted_inside_each_fold():
    rng = np.random.default_rng(0)
    noise = Dataset.of(rng.normal(size=(60, 3000)), np.arange(60) % 2)
    chosen = design("naive_bayes", transformations=choose(Transformation, "k_best,unchanged"), folds=5)
    result = select_classifiers([Source(noise.in_canonical_order(), "noise")], chosen, Executor())
    assert result.errors.loc["data / k_best", "naive_bayes"] > 0.3
    assert result.complexity.loc["data / k_best", "N3"] > 0.3
    assert set(result.problems["family"]) == {"noise"}


def test_rank_tests_agree_with_scipy():
    errors = pd.DataFrame(np.random.default_rng(0).random((30, 3)) + np.array([0, 0.05, 0.8]), columns=list("abc"))
    test = compare(errors, errors.index.to_series())
    assert test.friedman_p == pytest.approx(friedmanchisquare(*errors.T.to_numpy()).pvalue)
    plain = sorted(wilcoxon(errors[a], errors[b]).pvalue for a, b in ("ab", "ac", "bc"))
    assert sorted(test.pairs["p_holm"]) == pytest.approx(np.maximum.accumulate(np.array(plain) * [3, 2, 1]))


def test_a_meta_dataset_survives_the_trip_through_aslib(tmp_path):
    errors = np.random.default_rng(0).random((12, 2)).round(4)
    errors[3, 1] = np.nan
    meta = meta_dataset({"m": [np.nan, *range(11)]}, errors, list("xyz" * 4))
    write_scenario(meta, tmp_path / "scenario")
    back = read_scenario(tmp_path / "scenario")
    np.testing.assert_array_equal(back.errors, meta.errors)
    np.testing.assert_array_equal(back.complexity, meta.complexity)
    assert back.problems["fold"].tolist() == [1, 2, 3] * 4
    assert set(scores(back).index.get_level_values("protocol")) == {"given_folds"}
