import numpy as np
import pandas as pd
import pytest

import metaselect
from helpers import blobs, office_table
from metaselect import compare


def table(rows=600, seed=0, gap=2.0):
    X, y = blobs(rows, gap=gap, seed=seed)
    return pd.DataFrame(X, columns=list("abcd")).assign(outcome=y)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_two_samples_of_one_population_do_not_differ_whatever_their_sizes(seed):
    result = compare(table(900), table(300, seed))
    assert result.drift == pytest.approx(0.5, abs=0.06) and result.shared_rows == 0
    assert result.drifted_columns == [] and not result.measures["is_real"].any()


def test_a_shifted_column_is_named_without_labels():
    later = table(seed=1).drop(columns="outcome")
    result = compare(table(), later.assign(c=later["c"] + 1)[list("dcba")])
    assert result.drift == pytest.approx(0.7602, abs=0.04)  # the normal probability below 1 / sqrt(2)
    assert result.drifted_columns == ["c"] and result.measures.empty


def test_a_changed_relation_is_found_though_no_column_has_moved():
    first, second = table(), table(seed=1)
    result = compare(first.assign(d=first["c"]), second.assign(d=-second["c"]))
    assert result.drift > 0.9 and set(result.drifted_columns) == {"c", "d"}


def test_another_representation_is_compared_by_its_measures_alone():
    result = compare(table(), table(seed=1, gap=0.5).rename(columns={"a": "other"}))
    assert result.drift is None and result.measures.loc["N1", "is_real"] and "harder by" in result.findings[-1]
    assert result.measures.loc["N1", "first"] == metaselect.profile(metaselect.load(table()))["N1"]


def test_rows_in_both_files_are_found_by_their_lines(command):
    (first, y), (second, _) = office_table(), office_table(100, seed=1)
    first.assign(outcome=y).to_csv("train.csv", index=False)
    pd.concat([second, first.iloc[[7, 3]].assign(order_id="new")]).to_csv("test.csv", index=False)
    printed = command("compare train.csv test.csv --json --report page.html --track")
    assert printed["shared_rows"] == 2 and printed["measures"] == {}
    assert printed["shared"] == [{"first_row": 9, "second_row": 102}, {"first_row": 5, "second_row": 103}]


def test_the_dates_of_a_new_period_do_not_hide_that_all_else_is_alike():
    def dated(rows, start):
        return rows.assign(seen=pd.Timestamp(start) + pd.to_timedelta(np.arange(len(rows)) % 28, "D"))

    result = compare(dated(table(), "2024-01"), dated(table(seed=1), "2024-02"), target="outcome")
    assert result.drift > 0.99 and result.drift_without_dates < 0.56 and result.drifted_columns == ["seen"]


def test_a_spec_compares_two_data_sets():
    result = metaselect.run({"study": "compare", "datasets": ["sample:pima", "sample:iris"]}, track=False, jobs=1)
    assert (result.first.name, result.drift) == ("pima", None) and result.measures.loc["N3", "difference"] < -0.15
    with pytest.raises(metaselect.InputError, match="two data sets"):
        metaselect.run({"study": "compare", "datasets": ["sample:pima"]}, track=False, jobs=1)
