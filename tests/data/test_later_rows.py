"""The schema of the training rows reads later ones."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import metaselect
from helpers import blobs, load, office_table

MODELS = {
    "classifier": lambda: metaselect.build_classifier("logistic"),
    "selected": lambda: metaselect.MetaSelectClassifier(budget=0),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_later_file_with_reversed_and_extra_columns_gets_the_same_predictions(name):
    (X, y), (later, truth) = office_table(), office_table(40, seed=1)
    model = pickle.loads(pickle.dumps(MODELS[name]().fit(X, y)))
    expected = model.predict_proba(later)
    saved = later.iloc[:, ::-1].assign(extra="x", visit=later["visit"].dt.strftime("%d.%m.%Y")).drop(columns="order_id")
    dataset = load(saved.to_csv(index=False), like=model)
    for each in (dataset, dataset.X, pd.read_csv("table.csv"), pl.read_csv("table.csv", infer_schema_length=None)):
        assert model.predict_proba(each) == pytest.approx(expected)
    assert model.predict_proba(later[:1]) == pytest.approx(expected[:1])
    assert model.score(later, truth) > 0.9


@pytest.mark.parametrize("name", MODELS)
def test_a_model_of_loaded_features_reads_the_raw_columns(name):
    X, y = office_table()
    loaded = metaselect.load(X.assign(label=y))
    model = MODELS[name]().fit(loaded.X, loaded.y)
    assert model.predict_proba(X) == pytest.approx(model.predict_proba(loaded.X))


@pytest.mark.parametrize("name", MODELS)
def test_a_missing_or_changed_column_is_named(name):
    X, y = office_table()
    model = MODELS[name]().fit(X, y)
    for later, message in [
        (X.drop(columns="shop"), "lacks columns .* 'shop'"),
        (X.assign(size=X["shop"]), "'size' held numbers in training"),
        (X.assign(visit=1.5), "'visit' held dates in training"),
        (X.assign(place=[[1.0, 2.0, 3.0]] * len(X)), "'place' held lists of 2 numbers"),
    ]:
        with pytest.raises(metaselect.InputError, match=message):
            model.predict(later)


def test_columns_called_x1_to_x3_are_matched_by_name_and_an_array_by_position():
    X, y = blobs(columns=3, gap=8)
    frame = pd.DataFrame(X, columns=["x1", "x2", "x3"])
    model = metaselect.build_classifier("logistic").fit(frame, y)
    assert model.score(frame.iloc[:, ::-1], y) == model.score(X, y) == 1
    bags = [frame[k : k + 1] for k in range(len(frame))]
    model = metaselect.BagClassifier(transformations=["average"]).fit(bags, y)
    assert model.score([pl.from_pandas(bag.iloc[:, ::-1]) for bag in bags], y) == 1


@pytest.mark.parametrize("empty", [np.nan, None])
def test_a_column_that_was_empty_may_hold_text_later(empty):
    X, y = blobs(gap=8)
    frame = pd.DataFrame(X).add_prefix("c")
    assert metaselect.build_classifier("svm").fit(frame.assign(e=empty), y).score(frame.assign(e="TN"), y) == 1


def test_later_dates_and_decimals_are_read_as_the_earlier_ones_showed():
    earlier = load("on;pay;class\n30/01/2024;1,5;x\n01/02/2024;2,25;y\n")
    later = load("pay;on\n1.250;03/04/2024\n2.500;05/06/2024\n", like=earlier)
    assert (later.X["on"].dt.month.tolist(), later.X["pay"].tolist()) == ([4, 6], [1250, 2500])
    assert later.y.isna().all()


def test_later_rows_keep_their_labels_and_those_without_one():
    earlier = load("a,class\n1,x\n2,y\n")
    assert load("class,a\ny,3\n,4\n", like=earlier).y.fillna("none").tolist() == ["y", "none"]


def test_a_file_without_labels_keeps_its_last_column_and_cannot_be_studied():
    dataset = load("a,b\n1,2.5\n3,4.5\n", labels=False)
    assert list(dataset.X) == ["a", "b"]
    with pytest.raises(metaselect.InputError, match="no row with a label"):
        metaselect.profile(dataset)


def test_transformations_and_bags_take_dates_and_text():
    X, y = office_table()
    ranking = metaselect.rank_transformations(X, y, folds=3)
    assert not ranking.failures and ranking.table["1-NN error"].min() < 0.1
    bags = [rows for _, rows in X.groupby([y, np.arange(len(X)) // 10])]
    labels = [y[rows.index[0]] for rows in bags]
    assert metaselect.BagClassifier().fit(bags[::2], labels[::2]).score(bags[1::2], labels[1::2]) > 0.9
