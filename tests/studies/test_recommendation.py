import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles

import metaselect
from helpers import blobs, messy, write_spec
from metaselect import recommend
from metaselect.evaluation.validation import Validation
from metaselect.studies.recommendation import study as recommendation
from metaselect.studies.recommendation import verification
from metaselect.studies.recommendation.race import Belief, Race, Weighting

LINEAR = {"logistic", "logistic_smooth", "logistic_balanced", "lda"}


def test_budget_0_fits_nothing_and_reads_the_boundary_from_the_measures(monkeypatch):
    monkeypatch.setattr(Validation, "predict", lambda *arguments: pytest.fail("a classifier was fitted"))
    curved = recommend(*make_circles(500, noise=0.1, factor=0.5, random_state=0), budget=0)
    assert curved.best not in LINEAR and curved.expected_error < 0.1
    assert set(curved.ranking["status"]) == {"predicted"}
    assert len(curved.similar) == 5 and curved.percentiles["L2"] > 80


def test_the_interval_holds_the_bayes_error_and_the_code_builds_the_winner():
    X, y = blobs(1000, gap=1)
    result, namespace = recommend(X, y), {"X": X, "y": y}
    assert result.interval[0] < 0.2398 < result.interval[1]  # the normal tail beyond half the gap of sqrt(2)
    assert (result.baseline_error, result.warnings) == (0.5, [])
    assert result.ranking["folds"][0] > 0 and (result.ranking["folds"] < 5).any()
    exec(result.code, namespace)
    assert namespace["model"].score(*blobs(3000, gap=1, seed=1)) > 0.73


def test_row_order_changes_nothing():
    X, y = messy(90)
    order = np.random.default_rng(0).permutation(90)
    pd.testing.assert_frame_equal(recommend(X, y).ranking, recommend(X.iloc[order], y[order]).ranking)


def test_always_the_largest_class_is_not_passed_off_as_good():
    X, y = blobs(600, gap=0)[0], np.arange(600) % 20 == 0
    X[y, 0] += 1.2
    plain, balanced = recommend(X, y), recommend(X, y, aim="balanced_accuracy")
    assert "not clearly better" in plain.warnings[0] and "imbalanced" in plain.warnings[1]
    assert balanced.best.endswith("_balanced") and balanced.baseline_error == 0.5
    assert balanced.ranking["cv_balanced_error"][0] < 0.4


@pytest.mark.parametrize("seed", [0, 3, 6])
def test_a_class_too_rare_to_be_in_every_fold_does_not_make_noise_look_learnable(seed):
    X, y = np.random.default_rng(seed).normal(size=(200, 4)), np.arange(200) < 4
    assert recommend(X, y, aim="balanced_accuracy").interval[1] > 0.5
    assert not (recommend(X, y).ranking["cv_balanced_error"] < 0.05).any()


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_neither_copies_nor_groups_make_noise_look_learnable(jitter):
    rng, patient = np.random.default_rng(0), np.arange(400) // 4
    X = rng.normal(size=(100, 5))[patient] + jitter * rng.normal(size=(400, 5))
    assert recommend(X, patient % 2, groups=patient if jitter else None).interval[1] > 0.45


def test_a_sample_is_weighted_back_to_the_whole_table(monkeypatch):
    monkeypatch.setattr(recommendation, "MOST_ROWS", 500)
    X, y = blobs(20_000, gap=0)[0], np.arange(20_000) % 200 == 0
    result = recommend(X, y)
    assert result.is_sampled and "Sampled" in result.notes[-1]
    assert result.ranking["cv_error"].min() == pytest.approx(0.005, abs=0.0005)


def test_a_budget_that_runs_out_stops_the_work_and_says_so(monkeypatch):
    monkeypatch.setattr(verification.time, "monotonic", iter(range(10**6)).__next__)
    result = recommend(*blobs(), budget=12)
    assert 0 < result.ranking["folds"].sum() <= 4
    assert "budget ran out" in result.notes[-1]


def test_a_table_unlike_any_known_is_called_so():
    assert recommend(*blobs(40, 4000), budget=0).is_unfamiliar
    assert not recommend(metaselect.load("sample:pima"), budget=0).is_unfamiliar


def test_evidence_overturns_the_forecast_and_losers_and_failures_stop_early():
    rng, fold = np.random.default_rng(0), np.arange(2000) % 5
    wrong = rng.random((4, 2000)) < np.array([[0.3], [0.1], [0.45], [0]])
    prior = Belief(np.array([0.4, 0.45, 0.45, 0.3]), 0.01 * np.eye(4))
    race = Race(prior, np.ones(4), fold, np.arange(2000), Weighting(np.ones(2000), np.zeros(2000, dtype=int)))
    race.run(lambda k, number: None if k == 3 else wrong[k, fold == number], lambda: np.ones(4, dtype=bool))
    assert race.leader == 1 and race.done[1] == 5 and race.done[2] < 3 and not race.running[3]
    assert race.errors(race.weighting)[1] == pytest.approx(wrong[1].mean())


def test_any_selection_result_with_ones_own_plugin_serves_as_knowledge(command):
    metaselect.register(metaselect.Measure("mine", lambda problem: problem.X.mean()))
    folder = metaselect.run(write_spec(measures=["mine", "N3"]), track=False, jobs=1).run.folder
    command(f"export {folder} base")
    printed = command("recommend sample:pima --knowledge base --meta-learner knn --budget 0 --json")
    assert printed["best"] == "naive_bayes" and printed["similar"][0]["source"] == "pima"
    assert printed["measures"].keys() == {"mine", "N3"}


def test_an_edited_or_incomplete_knowledge_base_is_noticed():
    from dataclasses import replace

    from metaselect.studies.knowledge import shipped

    knowledge, (X, y) = shipped().take(slice(None)), blobs()
    assert recommend(X, y, budget=0, knowledge=knowledge).best != "tree"
    knowledge.errors.loc[:, "tree"] = 0.0
    assert recommend(X, y, budget=0, knowledge=knowledge).best == "tree"
    with pytest.raises(metaselect.InputError, match="no fit_seconds"):
        recommend(X, y, knowledge=replace(knowledge, fit_seconds=None))


def test_a_spec_recommends_as_python_does():
    result = metaselect.run({"study": "recommend", "datasets": ["sample:iris", "sample:pima"]}, track=False, jobs=1)
    assert result.recommendations["pima"].best == recommend(metaselect.load("sample:pima")).best
    assert set(pd.read_csv(result.run.folder / "ranking.csv")["dataset"]) == {"iris", "pima"}
