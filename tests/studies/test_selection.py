import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap, friedmanchisquare, wilcoxon
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import metaselect
from helpers import blobs
from metaselect import Classifier, MetaDataset, MetaLearner
from metaselect.data.dataset import Dataset
from metaselect.evaluation.evaluator import Evaluator
from metaselect.evaluation.problems import plan
from metaselect.evaluation.validation import Validation
from metaselect.execution.executor import Executor
from metaselect.registry.lookup import installed
from metaselect.studies.selection import study
from metaselect.studies.selection.aslib import read_scenario, write_scenario
from metaselect.studies.selection.comparison import compare
from metaselect.studies.selection.scores import share_of_luck

choose = installed().choose_all


def design(classifiers="knn,naive_bayes", measures="F1,N3", learners="knn,regression", **keys):
    return study.Settings(measures=measures, classifiers=classifiers, meta_learners=learners, **{"folds": 3} | keys)


def select(datasets, settings):
    return study.run(datasets, settings, Executor())


def samples(*names):
    return [metaselect.load(f"sample:{name}").in_canonical_order() for name in names]


def error(validation, name):
    [choice] = choose(Classifier, name)
    predictions = validation(choice)
    return np.mean(predictions.predicted != predictions.labels)


def meta_dataset(complexity, errors, family):
    index = pd.Index([f"p{k:03}" for k in range(len(errors))], name="problem")
    problems = pd.DataFrame({"source": family, "family": family, "transformation": ""}, index)
    return MetaDataset(problems, pd.DataFrame(complexity, index), pd.DataFrame(errors, index, ["a", "b"], copy=True))


def scores(meta, learners="knn"):
    result = study.compare_selectors({0: meta}, design(learners=learners), Evaluator(Executor()))
    return result.scores.set_index(["protocol", "selector"])


def test_the_papers_data_give_its_752_problems():
    items, _ = plan(samples("abalone", "iris", "letter", "pima", "yeast"), design())
    sources = pd.Series([item.source.name for item in items]).value_counts().to_dict()
    assert sources == {"abalone": 378, "iris": 3, "letter": 325, "pima": 1, "yeast": 45}


def test_cross_validation_agrees_with_scikit_learn_on_the_same_folds():
    X, y = blobs(150, classes=3, gap=1)
    validation = Validation(Dataset.of(X, y), 5, 0)
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1))
    expected = np.mean(cross_val_predict(model, X, y, cv=PredefinedSplit(validation.fold)) != y)
    assert error(validation, "knn") == pytest.approx(expected)


def test_a_one_row_class_costs_every_classifier_that_one_row():
    dataset = Dataset.of(np.r_[np.arange(19), 100][:, None], [0] * 19 + [1])
    errors = [error(Validation(dataset, 10, 0), name) for name in ("knn", "naive_bayes", "tree")]
    assert errors == [1 / 20] * 3


def test_a_tied_win_goes_to_the_lower_mean_error_in_any_order():
    errors = pd.DataFrame({"a": [0.1, 0.5, np.nan], "b": [0.1, 0.2, 0.9]})
    assert metaselect.winners(errors).tolist() == metaselect.winners(errors[["b", "a"]]).tolist() == ["b"] * 3


def test_reordering_a_design_changes_no_number():
    one = select(samples("iris", "yeast"), design("knn,tree", "F1,N3", "knn,tree"))
    other = select(samples("yeast", "iris"), design("tree,knn", "N3,F1", "tree,knn"))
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
    assert table.loc[("source_held_out", "(single best)"), "accuracy"] == 0.5


def test_a_failing_classifier_is_recorded_and_cannot_win():
    metaselect.register(Classifier("broken", lambda: DummyClassifier(strategy="constant", constant=9)))
    result = select(samples("iris"), design("broken,knn"))
    assert result.winners.set_index("classifier")["wins"].to_dict() == {"knn": 3, "broken": 0}
    assert [(failure.item, "constant" in failure.reason) for failure in result.failures] == [("broken", True)] * 3


def test_a_transformation_is_refitted_inside_each_fold():
    rng = np.random.default_rng(0)
    noise = Dataset.of(rng.normal(size=(60, 3000)), np.arange(60) % 2)
    chosen = design("naive_bayes", transformations="k_best,unchanged", folds=5)
    result = select([noise.in_canonical_order()], chosen)
    assert result.errors.loc["data / k_best", "naive_bayes"] > 0.3
    assert result.complexity.loc["data / k_best", "N3"] > 0.3
    assert set(result.problems["family"]) == {"data"}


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
    errors[3, 1] = errors[3, 0] + 0.01  # The format allows no missing performance, and what it imputes is kept.
    np.testing.assert_array_equal(back.errors, errors)
    runs, statuses = (
        (tmp_path / f"scenario/{name}.arff").read_text() for name in ("algorithm_runs", "feature_runstatus")
    )
    assert "?" not in runs and runs.count(",crash") == 1 and "crash" in (tmp_path / "scenario/readme.txt").read_text()
    assert "presolved" in statuses and "not_applicable" not in statuses and statuses.count(",other") == 1
    np.testing.assert_array_equal(back.complexity, meta.complexity)
    assert back.problems["fold"].tolist() == [1, 2, 3] * 4
    assert set(scores(back).index.get_level_values("protocol")) == {"given_folds"}


class Constant:
    def fit(self, complexity, errors):
        return self

    def predict(self, complexity):
        return np.tile([0.0, 1.0], (len(complexity), 1))


def test_selectors_without_information_show_no_gain_over_two_near_tied_leaders():
    metaselect.register(MetaLearner("constant", Constant))
    gains = []
    for seed in range(12):
        rng, family = np.random.default_rng(seed), np.arange(48) // 4
        errors = 0.2 + 0.03 * rng.normal(size=(12, 2))[family] + 0.01 * rng.normal(size=(48, 2))
        table = scores(meta_dataset(rng.random((48, 2)), errors, family.astype(str)), "constant,knn")
        assert table.loc[("source_held_out", "constant"), "gap_closed"] <= 0
        gains.append(table.loc[("source_held_out", "knn"), "gap_closed_low"] > 0)
    assert sum(gains) <= 1


def test_shuffled_measures_take_a_selectors_gain_away():
    hard = np.arange(80) % 2 == 0
    table = scores(meta_dataset({"m": hard * 1.0}, np.where(hard[:, None], [0.3, 0.1], [0.1, 0.3]), ["one"] * 80))
    row = table.loc[("10_fold", "knn")]
    assert row["gap_closed"] == 1 and abs(row["shuffled_gap_closed"]) < 0.3


def test_the_interval_of_the_regret_is_that_of_scipys_bootstrap():
    errors = np.random.default_rng(0).random((150, 2))
    regret = (errors - errors.min(axis=1, keepdims=True))[:, errors.mean(axis=0).argmin()]
    expected = bootstrap([regret], np.mean, method="percentile", rng=0).confidence_interval
    row = scores(meta_dataset({"m": np.arange(150.0)}, errors, ["one"] * 150)).loc[("10_fold", "(single best)")]
    assert row[["regret_low", "regret", "regret_high"]].tolist() == pytest.approx(
        [expected.low, regret.mean(), expected.high], abs=0.004
    )


def test_the_share_of_luck_by_hand():
    """The first two problems have true winners. The last two change theirs with the seed."""
    first = pd.DataFrame({"a": [0.1, 0.3, 0.1, 0.2], "b": [0.3, 0.1, 0.2, 0.1]})
    second = pd.DataFrame({"a": [0.1, 0.3, 0.2, 0.1], "b": [0.3, 0.1, 0.1, 0.2]})
    assert share_of_luck([first, second]) == pytest.approx((0.1 + 0.1) / (0.2 + 0.1))
    assert share_of_luck([first, first]) == 0


def test_repeats_are_the_mean_of_their_seeds():
    [pima] = samples("pima")
    singles = [select([pima], design(measures="N4", seed=seed)) for seed in (5, 6)]
    both = select([pima], design(measures="N4", seed=5, repeats=2))
    assert not singles[0].errors.equals(singles[1].errors)
    pd.testing.assert_frame_equal(both.errors, (singles[0].errors + singles[1].errors) / 2)
    pd.testing.assert_frame_equal(both.complexity, (singles[0].complexity + singles[1].complexity) / 2)
    assert set(both.fold_scores["seed"]) == {5, 6}


def test_one_class_against_the_rest_is_the_relabelled_table():
    [iris] = samples("iris")
    result = select([iris], design(measures="F1,N3,C2", decompose="one_vs_rest"))
    for name in iris.class_names:
        expected = metaselect.profile(iris.X, iris.y == name, "F1,N3,C2")
        assert result.complexity.loc[f"iris / {name} v rest"].to_dict() == pytest.approx(dict(expected))


def test_samples_have_the_sizes_and_class_shares_asked_for():
    result = select(samples("pima", "iris"), design(measures="rows", decompose="none", sample_rows=[140, 300]))
    assert result.complexity["rows"].to_dict() == {
        "iris": 150,
        "pima / sample of 140": 140,
        "pima / sample of 300": 300,
    }
    assert result.problems.loc["pima / sample of 300", "smallest_class"] == round(300 * 268 / 768)


def test_the_score_decides_the_winner_and_plain_error_shows_the_balanced_result():
    X, y = blobs(400, gap=0)[0], np.arange(400) % 20 == 0
    X[y, 0] += 1
    datasets, classifiers = [Dataset.of(X, y).in_canonical_order()], "DummyClassifier,logistic_balanced"
    plain = select(datasets, design(classifiers))
    assert plain.winners["classifier"][0] == "DummyClassifier"
    assert plain.balanced_winners["classifier"][0] == "logistic_balanced" and "by balanced error" in repr(plain)
    by_auc = select(datasets, design(classifiers, scoring="roc_auc"))
    assert by_auc.winners["classifier"][0] == "logistic_balanced" and by_auc.errors.equals(plain.errors)
    assert by_auc.metrics()["cv_roc_auc/logistic_balanced"] == 1 - by_auc.losses.iloc[0, 1] > 0.65
