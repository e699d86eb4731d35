import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine, make_circles

import metaselect
from helpers import blobs


def verdict(X, y, **options):
    return " ".join(metaselect.profile(X, y, **options).verdict)


def test_separate_classes_are_easy():
    assert metaselect.profile(*blobs(300, gap=8)).verdict == [
        "Easy: simple rules err on about 0% of rows, against 50% for guessing the largest class."
    ]


def test_overlap_is_not_mistaken_for_a_curve_nor_a_curve_for_overlap():
    overlap = verdict(*blobs(600, gap=1))
    curve = verdict(*make_circles(400, noise=0.05, factor=0.4, random_state=0))
    assert "overlap" in overlap and "curved" not in overlap
    assert "curved" in curve and "overlap" not in curve


def test_noise_is_called_noise_and_shuffled_levels_match_theory():
    result = metaselect.profile(*blobs(600, classes=4, gap=0))
    assert result.verdict[0].startswith("No clear signal")
    assert result.measures.loc["N3", "shuffled"] == pytest.approx(0.75, abs=0.01)


def test_a_hopeless_rare_class_is_named():
    X, y = blobs(400, gap=6)
    labels = np.array(["a", "b"], dtype=object)[y]
    labels[:24:2] = "rare"
    result = metaselect.profile(X, labels)
    assert result.classes["class"][0] == "rare"
    assert result.pairs.loc[0, ["first", "second"]].tolist() == ["a", "rare"]
    assert "imbalanced" in " ".join(result.verdict) and "hides 'rare'" in " ".join(result.verdict)


def test_too_few_rows_and_a_copy_of_the_label_are_pointed_out():
    X, y = blobs(40, 30)
    text = verdict(pd.DataFrame(X).assign(leak=np.array(["no", "yes"])[y]), y)
    assert "Too few rows" in text and "'leak' copies the label" in text


def test_groups_take_away_a_signal_that_only_names_the_patient():
    rng, patient = np.random.default_rng(1), np.arange(600) // 6
    X, y = rng.normal(size=(100, 8))[patient] + rng.normal(size=(600, 8)) / 20, patient % 2
    assert verdict(X, y).startswith("Easy")
    assert verdict(X, y, groups=patient).startswith("No clear signal")


@pytest.mark.parametrize("table", [load_digits(return_X_y=True), load_wine(return_X_y=True), blobs(500, gap=4)])
def test_flipped_labels_are_the_top_suspects(table):
    (X, y), rng = table, np.random.default_rng(0)
    flipped, noisy = rng.choice(len(y), len(y) // 20, replace=False), y.copy()
    noisy[flipped] = (y[flipped] + rng.integers(1, y.max() + 1, len(flipped))) % (y.max() + 1)
    top = metaselect.profile(X, noisy).rows.nlargest(len(flipped), "hardness")["row"] - 1
    assert np.isin(flipped, top).mean() >= 0.8


def test_row_terms_average_to_their_measures_and_features_are_ranked():
    X, y = blobs(200, gap=0)
    X[:, 2] += 2 * y
    result = metaselect.profile(X, y)
    for name in ("N1", "N3", "LSC", "L2", "F3", "F4"):
        assert result.rows[name].mean() == pytest.approx(result[name])
    best = result.features.iloc[0]
    assert (best["feature"], best["separation"]) == ("x3", pytest.approx(np.corrcoef(X[:, 2], y)[0, 1] ** 2))
