import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import metaselect
from helpers import ROOT, blobs, witness_bags, write_spec
from metaselect import InputError, rank_transformations
from metaselect.evaluation.evaluator import Evaluator
from metaselect.execution.executor import Executor

WITNESS = {"name": "max_member", "params": {"column": 1}, "label": "witness"}


def long_form(bags, y):
    bag = np.repeat(np.arange(len(bags)), [len(members) for members in bags])
    return pd.DataFrame(np.concatenate(bags)), y[bag], bag


def test_the_transformation_that_finds_the_witness_wins_clearly():
    bags, y = witness_bags(100)
    ranking = rank_transformations(bags, y, transformations=["average", "centroid", "random_member", WITNESS])
    assert (ranking.best, ranking.ties) == ("witness", [])
    assert ranking.table.loc["witness", "1-NN error"] < 0.05 < 0.3 < ranking.table.loc["centroid", "1-NN error"]
    assert ranking.correlations.loc["N1", "1-NN error"] > 0.7
    pipeline = make_pipeline(ranking.transformer(), metaselect.build_classifier("svm"))
    assert cross_val_score(pipeline, bags, y).mean() > 0.95


def test_measures_are_those_of_the_table_that_pandas_makes():
    X, y, bag = long_form(*witness_bags())
    expected = metaselect.profile(X.groupby(bag).mean(), pd.Series(y).groupby(bag).first())
    found = rank_transformations(X, y, bag, transformations=["average"]).table.loc["average"]
    for name in ("F1_raw", "F2", "F3_raw", "N1", "N2_raw", "N4"):
        assert found[name] == pytest.approx(expected[name])


def test_the_order_of_rows_and_bags_changes_nothing():
    bags, labels = witness_bags(30)
    X, y, bag = long_form(bags, labels)
    order = np.random.default_rng(0).permutation(len(y))
    long, shuffled = rank_transformations(X, y, bag), rank_transformations(X.iloc[order], y[order], bag[order])
    pd.testing.assert_frame_equal(long.table, shuffled.table)
    listed, backwards = rank_transformations(bags, labels), rank_transformations(bags[::-1], labels[::-1])
    pd.testing.assert_frame_equal(listed.table, backwards.table)


def test_all_members_does_not_win_by_leaking():
    """The members of a bag are alike, bags differ greatly in size, and the labels are random."""
    rng, tables = np.random.default_rng(0), []
    bags = [rng.normal(size=5) + 0.2 * rng.normal(size=(size, 5)) for size in rng.geometric(1 / 15, 50)]
    for _ in range(24):
        candidates = ["all_members", "average", "centroid", "random_member", "min_max", WITNESS]
        ranking = rank_transformations(bags, rng.permutation(50) % 2, transformations=candidates, measures=["N1"])
        tables.append(ranking.table)
    assert np.mean([table.index[0] == "all_members" for table in tables]) <= 0.3
    assert np.mean([table["N1"].idxmin() == "all_members" for table in tables]) > 0.5
    errors = pd.concat(tables)["1-NN balanced error"].groupby(level=0).mean()
    assert errors.between(0.45, 0.57).all()


def test_a_bag_of_mixed_labels_is_named_and_a_rule_settles_it():
    X, y, bag = np.arange(8.0)[:, None], list("bbbmbbmm"), list("PPQQRRSS")
    with pytest.raises(InputError, match=r"bag 'Q' disagree.*--positive"):
        rank_transformations(X, y, bag)
    ranking = rank_transformations(X, y, bag, positive="m", transformations=["average"])
    assert ranking.transformed().to_numpy().tolist() == [
        ["P", 0.5, "b"],
        ["Q", 2.5, "m"],
        ["R", 4.5, "b"],
        ["S", 6.5, "m"],
    ]


def test_an_ordinary_table_gets_the_transformations_of_tables():
    ranking = rank_transformations(*blobs(200, 200, gap=2))
    assert ranking.best in ("k_best", "least_complex_columns")
    assert set(ranking.table.index) == {
        "unchanged",
        "rank",
        "pca",
        "k_best",
        "least_complex_columns",
        "least_complex_rows",
    }


def test_a_large_table_is_cross_validated_on_a_sample_and_says_so():
    X, y = blobs(600, gap=1)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("t.csv", index=False)
    keys = {"study": "transformation_selection", "datasets": ["t.csv"], "transformations": ["unchanged"]}
    result = metaselect.run(write_spec(**keys, max_rows=1000), track=False, jobs=1)
    ranking = result.rankings["t"]
    assert "The errors are cross-validated on a stratified sample of 200 cases." in ranking.notes
    wrong = 200 * ranking.table[ranking.errors].to_numpy()
    assert ranking.table["rows"].tolist() == [600] and wrong == pytest.approx(wrong.round())


def test_a_table_that_was_chosen_by_its_labels_is_saved_only_when_it_is_asked_for(command):
    X, y = blobs(100, 300, gap=2)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("t.csv", index=False)
    command("transform t.csv --no-errors --transformations unchanged,k_best --save plain.csv")
    command("transform t.csv --no-errors --transformations k_best --save chosen.csv")
    assert (pd.read_csv("plain.csv").shape[1], pd.read_csv("chosen.csv").shape[1]) == (301, 21)


def test_the_best_has_one_row_for_each_bag_and_is_not_called_ahead_against_the_errors():
    ranking = rank_transformations(*witness_bags(40), transformations=["all_members", "average", "centroid"])
    table = ranking.table.loc[["all_members", "average", "centroid"]].assign(tied_with_best=[True, False, False])
    table[ranking.errors] = np.tile([[0.4], [0.4], [0.1]], 2)
    forced = type(ranking)(ranking.dataset, ranking.settings, table, "N1", Evaluator(Executor()), [])
    assert (forced.best, forced.lower_errors, len(forced.transformed())) == ("average", ["centroid"], 40)
    assert "clearly ahead" not in repr(forced) and "'centroid' did better" in repr(forced)


@pytest.mark.parametrize(
    "candidates",
    [
        ["least_complex_columns", "least_complex_rows"],
        pytest.param(["SMOTE", "RandomOverSampler"], marks=pytest.mark.resampling),
    ],
)
def test_with_shuffled_labels_no_sampler_or_selector_beats_the_unchanged_table(candidates):
    names = ["unchanged", *candidates]
    tables = []
    for seed in range(16):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(120, 6)), rng.permutation(120) < 36
        tables.append(
            rank_transformations(X, y, transformations=names, measures=["N1"], classifiers=["knn"], folds=3).table
        )
    assert np.mean([table["tied_with_best"]["unchanged"] for table in tables]) >= 0.8
    assert pd.DataFrame([table["score"] < table["score"]["unchanged"] for table in tables]).mean().max() <= 0.8
    assert pd.concat(tables)["knn balanced error"].groupby(level=0).mean().between(0.46, 0.55).all()


def test_a_sampler_changes_the_training_rows_only():
    seen = []

    class Doubling:
        def fit_resample(self, X, y):
            seen.append(len(X))
            return np.vstack([X, X + 1e-3]), np.tile(y, 2)

    metaselect.register(metaselect.Transformation("doubling", Doubling, takes="table"))
    table = rank_transformations(*blobs(100, gap=0), transformations=["doubling"], folds=5).table
    assert sorted(set(seen)) == [50, 80] and set(table.index) == {"doubling", "unchanged"}
    assert table.loc["doubling", "N1"] > 0.3 and table.loc["doubling", "1-NN error"] > 0.35


@pytest.mark.resampling
def test_the_resampling_study_runs_and_rebalancing_helps_rare_classes():
    losses = metaselect.run(ROOT / "experiments/resampling.yaml", track=False, jobs=1).losses
    assert (
        losses.notna().all(axis=None) and losses["random oversampling"].mean() < losses["no resampling"].mean() - 0.03
    )
