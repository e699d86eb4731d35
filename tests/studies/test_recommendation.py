from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import metaselect
from helpers import ROOT, blobs, messy, write_spec
from metaselect import recommend
from metaselect.evaluation import trial
from metaselect.studies.knowledge import shipped
from metaselect.studies.recommendation import search, study

LINEAR = {"linear_smooth", "ridge"}


def drifting(rows=1500, change=True, seed=0):
    """The first column decides the class, but in the last fifth of the days it is noise."""
    rng = np.random.default_rng(seed)
    X, y = blobs(rows, gap=0, seed=seed)
    day = rng.integers(100, size=rows)
    X[:, 0] += 3 * np.where((day >= 80) & change, rng.integers(2, size=rows), y)
    born = pd.Timestamp("1980-01-01") + pd.to_timedelta(rng.integers(9000, size=rows), "D")
    return pd.DataFrame(X, columns=list("abcd")).assign(
        born=born, seen=pd.Timestamp("2024") + pd.to_timedelta(day, "D")
    ), y


def test_budget_0_fits_nothing_and_reads_the_boundary_from_the_measures(monkeypatch):
    monkeypatch.setattr(trial.Trial, "test", lambda *arguments: pytest.fail("a classifier was fitted"))
    curved = recommend(*make_circles(500, noise=0.1, factor=0.5, random_state=0), budget=0)
    assert not LINEAR & {curved.best, next(iter(curved.blend))} and curved.expected_error < 0.1
    assert set(curved.ranking["status"]) == {"predicted"}
    assert len(curved.similar) == 5 and curved.percentiles["L2"] > 80


def test_the_interval_holds_the_bayes_error_and_the_code_builds_the_blend():
    X, y = blobs(1000, gap=1)
    result, namespace = recommend(X, y), {"X": X, "y": y}
    assert result.interval[0] < 0.2398 < result.interval[1]  # the normal tail beyond half the gap of sqrt(2)
    assert (result.baseline_error, result.warnings) == (0.5, [])
    assert set(result.ranking["status"]) == {"verified", "predicted"}
    assert sum(result.blend.values()) == pytest.approx(1) and len(result.blend) <= 5
    exec(result.code, namespace)
    unseen, truth = blobs(3000, gap=1, seed=1)
    assert namespace["model"].score(unseen, truth) > 0.73
    expected = metaselect.MetaSelectClassifier().fit(X, y).predict_proba(unseen)
    np.testing.assert_allclose(namespace["model"].predict_proba(unseen), expected, atol=0.005)


def test_the_code_for_a_file_runs_as_it_stands(command):
    X, y = messy(90)
    X.assign(kind=y, z=0).to_csv("it's.csv", index=False)
    printed, namespace = command('recommend "it\'s.csv" --target kind --aim f1 --members 1 --json'), {}
    exec(printed["code"], namespace)
    assert printed["blend"] == {printed["best"]: 1} and list(namespace["model"].members_) == [printed["best"]]
    assert namespace["model"].score(X.assign(z=0), y) > 0.6


def test_the_aim_moves_the_threshold_and_not_the_probabilities():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.13
    X = rng.normal(size=(4000, 3)) + y[:, None] * [1, 0, 0]
    plain, balanced = (
        metaselect.MetaSelectClassifier(aim=aim).fit(X[:1000], y[:1000]) for aim in ("accuracy", "balanced_accuracy")
    )
    np.testing.assert_array_equal(plain.predict_proba(X), balanced.predict_proba(X))
    assert balanced.predict_proba(X[1000:])[:, 1].mean() == pytest.approx(0.13, abs=0.02)
    assert plain.predict(X[1000:])[y[1000:]].mean() < 0.3 < 0.6 < balanced.predict(X[1000:])[y[1000:]].mean()
    assert "AUC" in repr(plain.recommendation_) and "Recall" in repr(plain.recommendation_)
    low, high = recommend(X[:1000], y[:1000], aim="roc_auc").score_interval
    assert low < 0.7602 < high  # the normal probability below 1 / sqrt(2)


def test_weights_count_in_the_fit_and_in_the_scores():
    X, y = blobs(600, gap=0)
    model = metaselect.MetaSelectClassifier().fit(X, y, sample_weight=np.where(y, 0.4, 0.1))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.04)
    assert model.recommendation_.expected_error == pytest.approx(0.2, abs=0.02)


def test_drift_is_named_and_leads():
    result = recommend(*drifting())
    assert result.drift["found"] and result.drift["column"] == "seen" and "drift" in result.warnings[0]
    assert result.expected_error > 0.4 > 0.2 > result.drift["random_error"]
    assert recommend(*drifting(), time="seen").expected_error > 0.4
    steady = recommend(*drifting(change=False))
    assert not steady.drift["found"] and steady.interval[0] < 0.0668 < steady.interval[1]  # the normal tail beyond 1.5


def test_a_users_classifier_joins_the_blend_without_a_new_knowledge_base():
    rng = np.random.default_rng(0)
    X = rng.integers(1000, size=(300, 2))
    parity = make_pipeline(FunctionTransformer(lambda rows: rows % 2), LogisticRegression(C=100))
    metaselect.register(metaselect.Classifier("parity", lambda: clone(parity)))
    metaselect.register(metaselect.Classifier("broken", lambda: LogisticRegression(C=-1)))
    result = recommend(X, X[:, 0] % 2, also=["parity", "broken"])
    assert result.best == "parity" and result.blend["parity"] > 0.9 and result.expected_error < 0.02
    assert [failure.item for failure in result.failures] == ["broken"]


def test_row_order_changes_nothing():
    X, y = messy(90)
    order = np.random.default_rng(0).permutation(90)
    pd.testing.assert_frame_equal(recommend(X, y).ranking, recommend(X.iloc[order], y[order]).ranking)


def test_always_the_largest_class_is_not_passed_off_as_good():
    X, y = blobs(600, gap=0)[0], np.arange(600) % 20 == 0
    X[y, 0] += 1.2
    plain, balanced = recommend(X, y), recommend(X, y, aim="balanced_accuracy")
    assert "not clearly better" in plain.warnings[0] and "imbalanced" in plain.warnings[1]
    assert balanced.baseline_error == 0.5
    assert balanced.expected_error < 0.4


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
    monkeypatch.setattr(trial, "MOST_ROWS", 1000)
    X, y = blobs(20_000, gap=0)[0], np.arange(20_000) % 200 == 0
    result = recommend(X, y)
    assert result.is_sampled and "Sampled" in result.notes[-1]
    assert result.expected_error == pytest.approx(0.005, abs=0.001)


def test_a_budget_that_runs_out_stops_the_work_and_says_so(monkeypatch):
    clock = iter(range(10**6)).__next__
    monkeypatch.setattr(search.time, "monotonic", clock)
    monkeypatch.setattr(study, "monotonic", clock)
    result = recommend(*blobs(), budget=12)
    assert 0 < (result.ranking["status"] == "verified").sum() <= 4
    assert "budget ran out" in result.notes[-1]


def test_a_table_unlike_any_known_is_called_so():
    assert recommend(*blobs(40, 4000), budget=0).is_unfamiliar
    assert not recommend(metaselect.load("sample:pima"), budget=0).is_unfamiliar


def test_a_larger_budget_buys_more_rows(monkeypatch):
    monkeypatch.setattr(trial, "MOST_ROWS", 1000)
    X, y = blobs(1500)
    assert recommend(X, y).is_sampled and not recommend(X, y, budget=600).is_sampled


def test_the_shipped_base_is_what_its_spec_gives_with_this_code():
    """If this fails, a measure or a member has changed: rebuild the base as docs/knowledge-base.md says."""
    spec = yaml.safe_load((ROOT / "experiments/knowledge-base.yaml").read_text())
    fresh = metaselect.run(spec | {"datasets": ["sample:iris", "sample:pima"]}, track=False, jobs=1).meta_dataset
    known = shipped().take(fresh.problems.index)
    assert fresh.recipe == known.recipe
    for name, tolerance in {"complexity": 1e-3, "errors": 0.011, "losses": 0.005, "weights": 0.03}.items():
        pd.testing.assert_frame_equal(getattr(fresh, name), getattr(known, name), rtol=1e-3, atol=tolerance)


def test_any_selection_result_with_ones_own_plugin_serves_as_knowledge(command):
    metaselect.register(metaselect.Measure("mine", lambda problem: problem.X.mean()))
    folder = metaselect.run(write_spec(measures=["mine", "N3"]), track=False, jobs=1).run.folder
    command(f"export {folder} base")
    printed = command("recommend sample:pima --knowledge base --meta-learner knn --budget 0 --json")
    assert printed["best"] == "naive_bayes" and printed["similar"][0]["source"] == "pima"
    assert printed["measures"].keys() == {"mine", "N3"}


def test_an_edited_or_incomplete_knowledge_base_is_noticed():
    knowledge, (X, y) = shipped().take(slice(None)), blobs()
    assert recommend(X, y, budget=0, knowledge=knowledge).best != "naive_bayes"
    knowledge.errors.loc[:, "naive_bayes"] = 0.0
    assert recommend(X, y, budget=0, knowledge=knowledge).best == "naive_bayes"
    with pytest.raises(metaselect.InputError, match="no fit_seconds"):
        recommend(X, y, knowledge=replace(knowledge, fit_seconds=None))


def test_a_spec_recommends_as_python_does():
    result = metaselect.run({"study": "recommend", "datasets": ["sample:iris", "sample:pima"]}, track=False, jobs=1)
    assert result.recommendations["pima"].best == recommend(metaselect.load("sample:pima")).best
    assert set(pd.read_csv(result.run.folder / "ranking.csv")["dataset"]) == {"iris", "pima"}
