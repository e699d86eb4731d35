from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine, make_circles

import metaselect
from helpers import REFERENCE_DATA, blobs, needs_reference_data


def verdict(X, y, **options):
    return " ".join(metaselect.profile(X, y, **options).verdict)


def test_separate_classes_are_easy():
    result = metaselect.profile(*blobs(300, gap=8))
    assert len(result.verdict) == 1 and result.verdict[0].startswith(
        "Easy: quick models err on about 0% of new rows, against 50%"
    )
    assert result.suspects.empty and result.leaks == []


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
    assert "Too few rows" in text and "'leak' alone copies the label" in text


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


def xor(rows=1000, noise_columns=0, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2 + noise_columns))
    return pd.DataFrame(X).add_prefix("c"), X[:, 0] * X[:, 1] > 0


def rare_and_weak(rows=2000, seed=0):
    """One row in twenty is positive, and the best AUC is 0.8: the normal probability below 1.2 / sqrt(2)."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.05
    return pd.DataFrame(rng.normal(size=(rows, 5)) + y[:, None] * [1.2, 0, 0, 0, 0]).add_prefix("c"), y


def test_a_rare_class_has_signal_and_is_not_listed_as_wrong():
    X, y = rare_and_weak()
    result = metaselect.profile(X, y)
    assert not result.verdict[0].startswith("No clear signal") and result.auc == pytest.approx(0.8, abs=0.05)
    assert len(result.suspects) < 0.1 * y.sum() and result.features["feature"][0] == "c0"
    assert result.expected_error == pytest.approx(metaselect.recommend(X, y).expected_error, abs=0.01)


def test_one_extreme_cell_does_not_reverse_the_verdict_and_is_named():
    X, y = xor()
    X.loc[41, "c1"] = -999999
    text = verdict(X, y)
    assert text.startswith("Easy") and "'c1' in row 42" in text


def test_two_columns_that_matter_together_are_found_among_noise():
    result = metaselect.profile(*xor(noise_columns=30))
    assert result.expected_error < 0.05 and set(result.features["feature"][:2]) == {"c0", "c1"}
    assert "hide the signal" in " ".join(result.verdict) and "better features" not in " ".join(result.advice)


@pytest.mark.parametrize("jitter", [0, 1e-6])
def test_doubled_rows_do_not_make_noise_easy(jitter):
    X, y = blobs(400, gap=0)
    doubled = np.vstack([X, X + jitter * np.random.default_rng(1).normal(size=X.shape)])
    result = metaselect.profile(doubled, np.tile(y, 2))
    assert result.verdict[0].startswith("No clear signal") and "Copies flatter" in result.verdict[1]
    assert result["N3"] == 0 and result.measures.loc["N3", "percentile"] > 80


def test_better_features_are_advised_only_where_more_rows_would_not_help():
    rng = np.random.default_rng(0)
    X = rng.random((600, 3))
    assert "more rows" in " ".join(metaselect.profile(X, (4 * X).astype(int).sum(axis=1) % 2 * (X[:, 0] > 0.5)).advice)
    assert "better features" in " ".join(metaselect.profile(*blobs(2000, gap=1)).advice)


def test_leaks_by_value_and_by_gap_are_named_by_both_commands():
    (X, y), rng = rare_and_weak(), np.random.default_rng(1)
    refund = np.where(y ^ (rng.random(len(y)) < 0.02), rng.uniform(5, 50, len(y)), 0)
    leaky = X.assign(refund=refund, next_bill=np.where(y, np.nan, rng.normal(size=len(y))))
    result, advice = metaselect.profile(leaky, y), metaselect.recommend(leaky, y)
    assert result.leaks == advice.leaks == ["next_bill", "refund"] == sorted(result.features["feature"][:2])
    assert "is missing" in result.verdict[1] and result.verdict[1] in advice.warnings
    assert metaselect.profile(metaselect.load("sample:iris")).leaks == []


def test_suspects_have_their_identifier_group_and_line_but_mlflow_gets_none(command):
    X, y = blobs(300, gap=6)
    y[17] = 1 - y[17]
    names = {"order_id": [f"order-{k}" for k in range(300)], "patient_id": [f"person-{k // 3}" for k in range(300)]}
    pd.DataFrame(X, columns=list("abcd")).assign(**names, outcome=y).to_csv("t.csv", index=False)
    [suspect] = command("profile t.csv --json --track")["suspects"]
    assert (suspect["row"], suspect["order_id"], suspect["patient_id"]) == (19, "order-17", "person-5")
    stored = b"".join(path.read_bytes() for path in Path("metaselect-runs").rglob("*") if path.is_file())
    assert b"order-17" not in stored and b"person-5" not in stored


def test_every_row_is_ranked_where_the_measures_are_sampled():
    X, y = blobs(1000, gap=6)
    y[5] = 1 - y[5]
    result = metaselect.profile(X, y, max_rows=500)
    assert len(result.rows) == 1000 and list(result.suspects["row"]) == [6]


@needs_reference_data
def test_profile_and_recommend_agree_on_real_churn():
    churn = metaselect.load(REFERENCE_DATA / "corpus/mlc_churn.csv.gz")
    assert metaselect.profile(churn).expected_error == pytest.approx(
        metaselect.recommend(churn).expected_error, abs=0.01
    )
