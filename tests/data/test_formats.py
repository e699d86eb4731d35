"""ARFF, KEEL, workbooks, Parquet and text encodings as their writers leave them."""

import io
import zipfile
from datetime import datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metaselect
from helpers import load

HEAD = "@relation r\n@attribute a numeric\n@attribute class {'p 1',q}\n@data\n"
ROWS = "1.5,'p 1'\n2,q\n3,q\n"


@pytest.mark.parametrize(
    "content",
    [
        HEAD + ROWS.replace("\n", ",{5}\n"),
        HEAD + ROWS.replace("\n", " % it's a note\n"),
        HEAD + ROWS.replace("\n", ",\n"),
        HEAD + ROWS.replace(",", "\t"),
        HEAD + ROWS.replace(",", " "),
        HEAD + "{0 1.5}\n{0 2, 1 q}, {0.5}\n3,q\n",
        HEAD.replace("numeric", "numeric % in cm") + ROWS,
        HEAD.replace("@attribute ", "@ATTRIBUTE\t") + ROWS,
        "% a: integer [0,1]\n" + HEAD + ROWS.replace("2,q", '2,"q"'),
        "@relation r\n@attribute a real[0, 3]\n@attribute leak integer [0,1]\n@attribute class{p 1, q}\n"
        "@inputs a\n@outputs class\n@data\n1.5, 0, p 1\n2, 1, q\n3, 1, q\n",
    ],
)
def test_arff_as_weka_and_keel_read_it(content):
    dataset = load(content)
    assert (dataset.X.to_dict("list"), dataset.y.tolist()) == ({"a": [1.5, 2, 3]}, ["p 1", "q", "q"])
    assert any("weights" in note for note in dataset.notes) == ("{5}" in content or "{0.5}" in content)


@pytest.mark.parametrize(("written", "name"), [(r"'men\'s age'", "men's age"), ("'days since date of birth'",) * 2])
def test_names_in_arff(written, name):
    assert list(load(HEAD.replace(" a ", f" {written} ") + ROWS).X) == [name.strip("'")]


def test_arff_dates_follow_their_format_and_bags_may_have_accents():
    dated = load(HEAD.replace("numeric", 'date "dd/MM/yyyy"') + "01/02/2024,q\n03/04/2024,'p 1'\n")
    assert dated.X["a"].dt.month.tolist() == [2, 4]
    head = "@relation r\n@attribute id {m,n}\n@attribute bag relational\n@attribute f numeric\n@attribute g {x,y}\n"
    bags = load(head + '@end bag\n@attribute class {é,n}\n@data\nm,"1,x\\n2,y",é\nn,"5,x",n\n')
    assert (bags.X.to_numpy().tolist(), bags.y.tolist()) == ([[1, "x"], [2, "y"], [5, "x"]], ["é", "é", "n"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,'p", "5 leaves a quote open"),
        ("1,q\n2,r\n", "Line 6 .* does not declare"),
        ("{0 1,1", "Line 5 is no sp"),
    ],
)
def test_a_malformed_arff_line_is_named(rows, message):
    with pytest.raises(metaselect.InputError, match=message):
        load(HEAD + rows)


def test_a_wide_sparse_arff_file_stays_sparse():
    head = "".join(f"@attribute w{j} numeric\n" for j in range(20_000))
    rows = "".join(f"{{{k % 2} 1, {k + 2} 2, 20000 {'pq'[k % 2]}}}\n" for k in range(600))
    dataset = load(f"@relation r\n{head}@attribute class {{p,q}}\n@data\n{rows}")
    assert dataset.table.values.shape == (600, 1)
    assert metaselect.profile(dataset, measures=["N3"])["N3"] == 0


def workbook(rows, merged=()):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(stream)
    return stream.getvalue()


def test_a_merged_cell_fills_its_range_but_a_title_stays_one():
    rows = [["Survey"], ["a", "b", "class"], [1.5, 2, "p"], [None, 3, None], [4, None, "q"], [5, 6, None]]
    dataset = load(workbook(rows, ["A1:C1", "A3:A4", "C3:C4", "C5:C6", "A5:B5"]))
    assert (dataset.X.to_numpy().tolist(), dataset.y.tolist()) == ([[1.5, 2], [1.5, 3], [4, 4], [5, 6]], list("ppqq"))


def test_a_workbooks_dates_durations_and_errors():
    rows = [
        ["on", "for", "at", "x", "class"],
        [datetime(2024, 2, 1), timedelta(hours=26), time(9, 30), "#DIV/0!", "p"],
        [datetime(2024, 4, 3, 8), timedelta(minutes=5), time(17), 2.5, "q"],
    ]
    first, second = load(workbook(rows)).X.to_numpy().tolist()
    assert first[:3] == [*rows[1][:2], timedelta(hours=9.5)] and np.isnan(first[3])
    assert second == [*rows[2][:2], timedelta(hours=17), 2.5]


@pytest.mark.parametrize("stored", [b"", b"0", b"7"])
def test_formulas_are_refused_unless_they_were_calculated(stored):
    source = zipfile.ZipFile(io.BytesIO(workbook([["a", "b", "class"], [1, "=A2*7", "p"], [1, "=A3*7", "q"]])))
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            part = source.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            target.writestr(name, part.replace(b"<v></v>", b"<v>%s</v>" % stored))
    if stored == b"7":
        assert load(stream.getvalue()).X["b"].tolist() == [7, 7]
    else:
        with pytest.raises(metaselect.InputError, match="formula in cell B2"):
            load(stream.getvalue())


def test_parquet_indexes_bytes_and_long_ids_with_a_gap():
    frame = pd.DataFrame({"a": np.sin(range(12)), "site": [0, 1] * 6, "kind": [b"p", b"q"] * 6})
    assert list(load(frame.set_index(["site", frame.index]).to_parquet()).X) == ["site", "a"]
    twice = load(frame.set_index("a", drop=False).to_parquet())
    assert (list(twice.X), twice.class_names) == (["a", "site"], ["p", "q"])
    ids, stream = [2**60 + k // 2 for k in range(11)], io.BytesIO()
    pq.write_table(pa.table({"a": frame["a"], "g": [*ids, None], "class": [*"pq" * 5, "p", None]}), stream)
    assert load(stream.getvalue(), group="g").group_names == sorted(set(ids))


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1250", ["łagodny", "złośliwy"]),
        ("cp1251", ["да", "нет"]),
        ("gbk", ["阳性", "阴性"]),
        ("cp932", ["はい", "いいえ"]),
        ("cp1252", ["(£)", "x"]),
        ("cp1252", ["España", "Perú"]),
        ("cp1252", ["bénin", "£5 or €6"]),
    ],
)
def test_a_code_page_is_guessed_and_told(encoding, labels):
    dataset = load(("a,class\n" + "".join(f"0.{k},{labels[k % 2]}\n" for k in range(40))).encode(encoding))
    assert dataset.y[:2].tolist() == labels
    assert "override: encoding" in dataset.notes[0]


def test_the_encoding_can_be_named():
    content = "a,class\n1,ξέφτ\n2,ψήφ\n".encode("cp1253")
    assert load(content, encoding="cp1253").y.tolist() == ["ξέφτ", "ψήφ"]
    with pytest.raises(metaselect.InputError, match="no text encoding 'greekish'"):
        load(content, encoding="greekish")
