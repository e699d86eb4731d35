import numpy as np
import pytest

from helpers import blobs
from metaselect.data.dataset import Dataset
from metaselect.data.sampling import stratified_rows
from metaselect.evaluation import folds


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_stratified_and_part_neither_groups_nor_identical_rows(seed):
    X, y = blobs(300, classes=3, seed=seed)
    X[-30:], groups = X[:30], np.arange(300) // 6 * 3 + y
    fold = folds.assign_folds(y, folds.units(Dataset.of(X, y, groups)), 5, seed)
    assert (fold[-30:] == fold[:30]).all()
    assert all(len(set(fold[groups == group])) == 1 for group in set(groups))
    assert all(14 <= count <= 26 for k in range(5) for count in np.bincount(y[fold == k]))


def test_the_few_values_of_a_coarse_table_are_not_treated_as_copies():
    X = np.arange(200)[:, None] % 4
    assert folds.units(Dataset.of(X, X[:, 0] % 2)).tolist() == list(range(200))


def test_a_sample_keeps_the_proportions_and_all_of_a_rare_class():
    labels = np.repeat([0, 1, 2], [7500, 2493, 7])
    assert np.bincount(labels[stratified_rows(labels, 1000, 0)]).tolist() == [750, 249, 7]


def test_shuffles_move_the_labels_of_whole_bags():
    groups = np.repeat(np.arange(20), 3)
    for labels in folds.shuffled_labels(groups % 2, groups, 10, 0).reshape(10, 20, 3):
        assert (labels == labels[:, :1]).all() and labels[:, 0].sum() == 10


@pytest.mark.parametrize("noise", [1e-9, 1e-6, 1e-3])
@pytest.mark.parametrize("columns", [3, 40])
def test_near_copies_stay_together(noise, columns):
    X, y = blobs(300, columns)
    X[:, 0] = X[:, 0].round()
    jittered = np.repeat(X, 3, axis=0) + noise * np.random.default_rng(0).normal(size=(900, columns))
    units = folds.units(Dataset.of(jittered, np.repeat(y, 3))).reshape(300, 3)
    assert (units == units[:, :1]).all(axis=1).mean() > 0.98 and len(np.unique(units)) > 290


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_close_rows_of_a_dense_table_are_no_copies(columns):
    assert folds.units(Dataset.of(*blobs(5000, columns))).max() == 4999
