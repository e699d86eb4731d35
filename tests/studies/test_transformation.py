import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import metaselect
from helpers import blobs, witness_bags, write_spec
from metaselect import InputError, rank_transformations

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
    assert ranking.best == "k_best"
    assert set(ranking.table.index) == {"unchanged", "rank", "pca", "k_best"}


def test_a_large_table_is_cross_validated_on_a_sample_and_says_so():
    X, y = blobs(600, gap=1)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("t.csv", index=False)
    keys = {"study": "transformation_selection", "datasets": ["t.csv"], "transformations": ["unchanged"]}
    result = metaselect.run(write_spec(**keys, max_rows=1000), track=False, jobs=1)
    ranking = result.rankings["t"]
    assert "The errors are cross-validated on a stratified sample of 200 cases." in ranking.notes
    wrong = 200 * ranking.table[ranking.errors].to_numpy()
    assert ranking.table["rows"].tolist() == [600] and wrong == pytest.approx(wrong.round())
