"""Each kind of column is recognised, in a file and in a frame alike."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes
from sklearn.model_selection import cross_val_score

import metaselect
from helpers import blobs, load, office_table
from metaselect.data.dataset import Dataset
from metaselect.data.expansion import Expansion

MOMENTS = [datetime(2024, 1, 31, 14, 5), datetime(2023, 12, 3, 0, 30), datetime(1999, 2, 28, 12, 0)]


def read_column(cells, name="a", **options):
    frame = pd.DataFrame({name: cells, "b": np.linspace(0.5, 1, len(cells)), "class": np.arange(len(cells)) % 2})
    return load(frame.to_csv(index=False), header=True, **options).X[name]


def accuracy(X, y, classifier="logistic"):
    return cross_val_score(metaselect.build_classifier(classifier), X, y, cv=3, error_score="raise").mean()


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%d-%b-%y"),
        *("%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y年%m月%d日", "%Y-%m", "%b %Y", "%Y-%m-%dT%H:%M:%S"),
        *("%Y-%m-%d %H:%M:%S.%f", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"),
    ],
)
def test_dates_in_the_spellings_that_people_save(spelling):
    texts = [moment.strftime(spelling) for moment in MOMENTS]
    assert read_column(texts).tolist() == [datetime.strptime(text, spelling) for text in texts]


@pytest.mark.parametrize("numbers", [[45322.5, 45323], [1706702400, 1706745600], [1706702400000, 1706745600000]])
def test_day_numbers_and_unix_time_are_dates_where_the_name_says_so(numbers):
    assert read_column(numbers, "order_date").tolist() == [datetime(2024, 1, 31, 12), datetime(2024, 2, 1)]
    assert read_column(numbers, "update").tolist() == numbers


def test_month_names_of_other_languages():
    found = read_column(["3. März 2024", "14 juillet 2023", "2 de enero de 2022", "1st May 2021"])
    assert found.dt.strftime("%F").tolist() == ["2024-03-03", "2023-07-14", "2022-01-02", "2021-05-01"]


def test_other_zones_are_converted_and_summer_time_keeps_its_day():
    cells = ["2024-01-06T00:00:00+01:00"] * 3 + ["2024-07-06T00:00:00+02:00", "2024-01-05T18:00:00-05:00"]
    assert read_column(cells).dt.strftime("%a %H").tolist() == ["Sat 00"] * 5


def test_the_order_of_day_and_month_is_settled_or_asked_for():
    unclear = ["01/02/2024", "03/04/2024"]
    with pytest.raises(metaselect.InputError, match=r"column 'a', row 2 holds '01/02/2024'.*date_order"):
        read_column(unclear)
    with pytest.raises(metaselect.InputError, match=r"row 3 holds '01/13/2024'.*row 2 has the day first"):
        read_column(["13/01/2024", "01/13/2024"])
    assert read_column(unclear, date_order="mdy").dt.month.tolist() == [1, 3]
    assert read_column([*unclear, "13/04/2024"]).dt.month.tolist() == [2, 4, 4]
    assert load("a,b,class\n01/02/2024,30/01/2024,x\n03/04/2024,01/01/2024,y\n").X["a"].dt.month.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["14:30", "0:05", "2:30 pm", "12:10 AM"], [870, 5, 870, 10]),
        (["26:03:00", "1 days 02:00:00", "1 day, 0:01:00", "-1 days +23:00:00"], [1563, 1560, 1441, -60]),
        (["1h 30min", "45 min", "PT2H", "P1DT1M"], [90, 45, 120, 1441]),
        (["45:30", "1:02:30"], [45.5, 62.5]),
    ],
)
def test_times_and_durations(cells, minutes):
    assert read_column(cells).tolist() == [timedelta(minutes=each) for each in minutes]


@pytest.mark.parametrize(
    "cells", [["20s", "30s"], ["1.2.10", "1.3.11"], ["10-19", "20-29"], ["may", "jun"], ["3d", "2d"]]
)
def test_what_only_resembles_a_date_or_a_duration_is_a_category(cells):
    assert read_column(cells * 3).tolist() == cells * 3


def test_a_date_gives_its_instant_and_the_calendar_parts_that_vary():
    plain = Expansion().fit_transform(
        metaselect.Table.of(pd.DataFrame({"on": pd.to_datetime(["1970-01-03", "1970-02-03", None])}))
    )
    assert plain.columns == ["on", "on month", "on weekday"]
    np.testing.assert_array_equal(plain.values, [[2, 1, 5], [33, 2, 1], [np.nan] * 3])


@pytest.mark.parametrize("column", ["visit", "note"])
def test_the_weekend_and_the_words_are_learnt(column):
    X, y = office_table()
    assert accuracy(X[[column, "size"]], y) > 0.97
    assert metaselect.profile(X[[column, "size"]], y, ["L2"])["L2"] < 0.02


def test_words_are_learnt_in_a_script_without_spaces():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    notes = ["".join(rng.choice(list("商品包装今天收到我们打开"), 9)) + "好差"[label] for label in y]
    assert accuracy(pd.DataFrame({"note": notes}), y) > 0.95


@pytest.mark.parametrize("spell", [list, np.array, str, lambda row: str(np.array(row))])
def test_a_list_of_numbers_becomes_that_many_columns(spell):
    frame = pd.DataFrame({"t": [spell([0.5, 1.0, -2.0]), None, spell([3.0, 4.0, 1e-9])]})
    table = metaselect.Table.of(frame)
    assert table.columns == ["t[0]", "t[1]", "t[2]"]
    np.testing.assert_array_equal(table.values, [[0.5, 1, -2], [np.nan] * 3, [3, 4, 1e-9]])


def test_one_list_of_another_length_is_named():
    with pytest.raises(metaselect.InputError, match="lists of 2 numbers, but row 31 has 1"):
        metaselect.Table.of(pd.DataFrame({"t": [[1.0, 2.0]] * 30 + [[1.0]]}))


def test_a_category_with_many_values_cannot_fake_a_linear_boundary():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": [f"s{k}" for k in rng.integers(600, size=1500)], "size": rng.normal(size=1500)})
    y = rng.integers(2, size=1500)
    assert metaselect.Problem(X, y).X.shape[1] <= 65
    assert metaselect.profile(X, y, ["L2"])["L2"] > 0.45
    assert accuracy(X, y) < 0.55


def test_classifiers_learn_from_all_values_of_such_a_category():
    shop = np.random.default_rng(0).integers(400, size=4000)
    assert accuracy(pd.DataFrame({"shop": [f"s{k}" for k in shop]}), shop % 2) > 0.97


def test_the_target_encoding_is_a_shrunk_share_and_never_sees_its_own_row():
    shops = pd.Categorical([f"s{k:02}" for k in [*[0] * 10, *range(1, 71)] * 2])
    table = metaselect.Table.of(pd.DataFrame({"shop": shops}), as_given=True)
    labels, expansion = np.array([*[0] * 10, *[1] * 70] * 2), Expansion()
    held_out = expansion.fit_transform(table, labels, table.codes(0)).values[:, 1]
    assert not held_out.any()  # Each shop is one unit, so none is known outside its fold.
    assert expansion.transform(table).values[0, 1] == pytest.approx(20 * (0 - 140 / 160) / (20 + 10))


def test_words_among_numbers_are_answers_and_codes_are_categories():
    incomes = [*map(str, range(100, 400, 3)), "refused"]
    assert read_column(incomes).tolist() == [*range(100, 400, 3), "refused"]
    plain = Expansion().fit_transform(
        load(pd.DataFrame({"a": incomes, "class": np.arange(101) % 2}).to_csv(index=False)).table
    )
    assert plain.to_frame().iloc[[0, -1]].astype(object).fillna("").to_numpy().tolist() == [[100, ""], ["", "refused"]]
    codes = [*map(str, [*range(60601, 60631)] * 4), "60614-2210"]
    assert read_column(codes).tolist() == codes


def test_a_slip_is_refused_in_a_file_and_read_in_a_frame():
    cells = [*map(str, range(100, 400, 3)), "1O5"]
    with pytest.raises(metaselect.InputError, match="row 102 holds '1O5'"):
        read_column(cells)
    assert Dataset.of(pd.DataFrame({"a": cells}), np.arange(101) % 2).X["a"][0] == 100


@pytest.mark.parametrize("through_file", [False, True])
@pytest.mark.parametrize("name", ["patient_id", "PatientID", "id", "subject", "customer no"])
def test_a_repeating_identifier_is_the_group_and_a_coded_category_is_neither(name, through_file):
    X, y = blobs(120)
    frame = pd.DataFrame({name: np.arange(120) // 3, "plan_id": np.arange(120) % 5, "a": X[:, 0]})
    dataset = load(frame.assign(label=y).to_csv(index=False)) if through_file else Dataset.of(frame, y)
    assert dataset.X.dtypes.astype(str).to_dict() == {"plan_id": "category", "a": "float64"}
    assert dataset.groups.tolist() == frame[name].tolist()
    assert any(f"{name!r} repeats" in note and "override" in note for note in dataset.notes)


def test_the_group_can_be_overridden_and_rows_without_an_id_stand_alone():
    frame = pd.DataFrame({"patient_id": [*np.arange(28) // 2, None, None], "a": np.sin(range(30)), "y": [0, 1] * 15})
    assert np.bincount(metaselect.load(frame).groups).tolist() == [2] * 14 + [1, 1]
    assert metaselect.load(frame, ignore="patient_id").groups is None
    kept = metaselect.load(frame, keep="patient_id")
    assert kept.groups is None and list(kept.X) == ["patient_id", "a"]


def test_patients_do_not_flatter_the_expected_error():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 4)
    X = pd.DataFrame(rng.normal(size=(100, 20))[patient] + 0.3 * rng.normal(size=(400, 20))).assign(patient_id=patient)
    assert metaselect.recommend(X, rng.integers(2, size=100)[patient]).expected_error > 0.3


def test_a_lesions_number_inside_its_patient_is_no_feature():
    frame = pd.DataFrame({"patient_id": np.arange(60) // 3, "lesion_id": np.arange(60) % 3 + 1, "a": np.sin(range(60))})
    assert list(Dataset.of(frame, np.arange(60) % 2).X) == ["a"]


def test_whole_number_amounts_are_no_classes_but_many_numbered_classes_are():
    with pytest.raises(metaselect.InputError, match="looks continuous: 214 different values"):
        metaselect.profile(*load_diabetes(return_X_y=True))
    assert len(Dataset.of(*blobs(300, classes=100)).classes) == 100


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, lambda frame: frame.convert_dtypes()])
def test_other_frames_read_like_pandas(convert):
    X, y = office_table()
    X["plan"] = X["plan"].astype("category")
    pd.testing.assert_frame_equal(Dataset.of(convert(X), y).X, Dataset.of(X, y).X)


def test_a_file_a_frame_and_the_loaded_features_give_one_table_in_any_row_order():
    X, y = office_table()
    X["member"] = X["member"].astype(int)
    from_frame = Dataset.of(X, y)
    others = load(X.assign(label=y).to_csv(index=False)), Dataset.of(from_frame.X, y), Dataset.of(X[::-1], y[::-1])
    assert {each.in_canonical_order().digest for each in others} == {from_frame.in_canonical_order().digest}
    assert dict(metaselect.profile(X[::-1], y[::-1])) == pytest.approx(dict(metaselect.profile(X, y)))


def test_a_wide_sparse_matrix_is_reduced_without_becoming_dense(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    words = np.column_stack([rng.integers(40, 30_000, (600, 30)), rng.integers(20, size=(600, 4)) + 20 * y[:, None]])
    X = sparse.csr_array((np.ones(words.size), (np.repeat(np.arange(600), 34), words.ravel())), (600, 30_000))
    for kind in (sparse.csr_array, sparse.csc_array):
        monkeypatch.setattr(kind, "toarray", lambda *_: pytest.fail("the matrix was made dense"))
    assert metaselect.profile(X, y, ["N3"])["N3"] < 0.1
    model = metaselect.MetaSelectClassifier(budget=0).fit(X, y)
    assert (model.predict(X[:9]) == y[:9]).all()


def test_a_small_sparse_matrix_gives_the_values_of_the_dense_one():
    X, y = blobs()
    assert dict(metaselect.profile(sparse.csr_matrix(X.clip(0)), y)) == dict(metaselect.profile(X.clip(0), y))
