import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from helpers import blobs, witness_bags
from metaselect import build_transformation

BAGS = [
    pd.DataFrame({"size": [1.0, 2, 9], "mass": [5, np.nan, 3], "kind": ["a", "a", "b"]}),
    pd.DataFrame({"size": [4.0], "mass": [0.0], "kind": ["b"]}),
]


@pytest.mark.parametrize(
    ("name", "params", "first_row"),
    [
        ("average", {}, [4, 4, 2 / 3, 1 / 3]),
        ("min_max", {}, [1, 3, 0, 0, 9, 5, 1, 1]),
        ("centroid", {}, [2, np.nan, "a"]),
        ("min_member", {"column": "mass"}, [9, 3, "b"]),
        ("max_member", {"column": "mass"}, [1, 5, "a"]),
    ],
)
def test_values_by_hand(name, params, first_row):
    rows = build_transformation(name, **params).fit_transform(BAGS)
    assert len(rows) == 2
    assert rows.iloc[0].tolist() == pytest.approx(first_row, nan_ok=True)


def test_summary_by_hand():
    row = build_transformation("summary").fit_transform(BAGS).iloc[0]
    assert row[["size mean", "mass sd", "size max", "log members"]].tolist() == pytest.approx([4, 1, 9, np.log(3)])


def test_a_random_member_is_drawn_evenly_over_seeds():
    drawn = [build_transformation("random_member", seed=seed).fit_transform(BAGS)["size"][0] for seed in range(150)]
    assert all(30 < drawn.count(size) < 70 for size in (1, 2, 9))


def test_the_extreme_member_is_the_witness():
    bags, y = witness_bags()
    rows = build_transformation("extreme_member").fit_transform(bags, y)
    assert rows.iloc[:, 0].tolist() == [bag[:, 0].max() for bag in bags]


def test_prototypes_give_the_distance_to_the_nearest_member():
    bags, _ = witness_bags()
    model, members = build_transformation("prototypes", size=5).fit(bags), np.concatenate(bags)
    expected = cdist((bags[0] - members.min(axis=0)) / np.ptp(members, axis=0), model.centres_).min(axis=0)
    assert model.transform(bags[:1]).iloc[0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["histogram", "fisher_vector"])
def test_encodings_have_unit_length(name):
    rows = build_transformation(name).fit_transform(witness_bags()[0])
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-4)


def test_table_transformations():
    X, y = blobs(200, 6, gap=3)
    components = build_transformation("pca", n_components=2).fit_transform(X).to_numpy()
    assert np.abs(components) == pytest.approx(np.abs(PCA(2).fit_transform(scale(X))))
    assert list(build_transformation("k_best", k=2).fit_transform(X, y)) == ["x1", "x2"]
    ranks = build_transformation("rank").fit_transform([[10], [1000], [20], [20]])
    assert ranks["x1"].tolist() == [1 / 8, 7 / 8, 1 / 2, 1 / 2]


@pytest.mark.parametrize("rows", [1, 2, 7, 100])
def test_ranks_of_new_values_count_ties_half_and_skip_gaps(rows):
    rng = np.random.default_rng(rows)
    known, new = (np.where(rng.random((n, 4)) < 0.2, np.nan, rng.integers(-3, 4, (n, 4))) for n in (rows, 30))
    below = (known[:, None] < new).sum(axis=0) + (known[:, None] == new).sum(axis=0) / 2
    counts = np.isfinite(known).sum(axis=0)
    expected = np.where(np.isnan(new), np.nan, below / np.where(counts, counts, np.nan))
    assert build_transformation("rank").fit(known).transform(new).to_numpy() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("measure", ["kDN", "N1"])
def test_the_least_complex_columns_include_those_that_only_matter_together(measure):
    X = np.random.default_rng(0).uniform(-1, 1, (800, 30))
    kept = build_transformation("least_complex_columns", measure=measure).fit_transform(X, X[:, 6] * X[:, 18] > 0)
    assert list(kept) == ["x7", "x19"]


def test_the_least_complex_rows_are_few_and_clean_and_keep_a_rare_class():
    (X, y), (unseen, truth) = blobs(600, gap=4), blobs(1000, gap=4, seed=1)
    noisy = np.where(np.arange(600) % 21 == 0, 1 - y, y)
    noisy[[1, 2, 3]] = 2
    sampler = build_transformation("least_complex_rows")
    rows, labels = sampler.fit_resample(X, noisy)
    assert len(rows) < 120 and 2 in labels and np.mean(sampler.sample_indices_ % 21 == 0) < 0.05
    before, after = (KNeighborsClassifier(1).fit(*each).score(unseen, truth) for each in ((X, noisy), (rows, labels)))
    assert after > before
