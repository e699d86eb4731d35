import gzip
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import metaselect
from helpers import REFERENCE_DATA, load, needs_reference_data

CLEAN = pd.DataFrame(
    {
        "größe": [1.5, 2.25, np.nan, -4.75, 1250.5, 6.5] * 3,
        "town": ["Köln", "New York", "Köln", "Oslo", "Oslo", "New York"] * 3,
        "count": [3, 1, 4, 1, 5, 9] * 3,
        "class": ["None", "NA", "mild"] * 6,
    }
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
SEMICOLONS = CLEAN.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
ARFF_HEAD = (
    "@relation r\n@attribute größe real\n@attribute town {Köln,'New York',Oslo}\n"
    "@attribute count integer\n@attribute class {None,NA,mild}\n"
)
ARFF_BODY = CLEAN.to_csv(index=False, header=False, na_rep="?").replace("New York", "'New York'")


def workbook(*above):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    page = book.create_sheet("data")
    for row in [*above, list(CLEAN), *CLEAN.astype(object).where(CLEAN.notna(), None).to_numpy().tolist()]:
        page.append(row)
    book.save(stream)
    return stream.getvalue()


SAVED_FORMS = {
    "plain": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="?"),
    "semicolons and decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1250,5", "1.250,5"),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "Excel's sep line": "sep=;\n" + SEMICOLONS,
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "Windows-1252": CSV.replace("\n", "\r\n").encode("cp1252"),
    "decomposed letters": CSV.replace("ö", "o\N{COMBINING DIAERESIS}", 2),
    "no-break spaces": CSV.replace("New York", "New\N{NO-BREAK SPACE}York", 2),
    "full-width digits": CSV.replace("6.5", "\N{FULLWIDTH DIGIT SIX}.5", 1),
    "trailing minus": CSV.replace("-4.75", "4.75-"),
    "blank rows": CSV.replace("\n", "\n\n", 3) + ",,,\n",
    "title": "Survey of 2026\n\n" + CSV,
    "padded title": "Survey of 2026;;;\n;;;\n" + SEMICOLONS,
    "total": CSV + "Total,,69,\n",
    "question marks": CLEAN.to_csv(index=False, na_rep="?"),
    "stray spaces": CSV.replace(",", " , "),
    "pandas index": CLEAN.to_csv(),
    "R row names": CLEAN.to_csv(index_label=False),
    "gzip": gzip.compress(CSV.encode()),
    "Parquet": CLEAN.to_parquet(),
    "workbook": workbook(),
    "workbook with a title": workbook(["Survey of 2026"], []),
    "ARFF": f"% comment\n{ARFF_HEAD}@data\n{ARFF_BODY}",
    "KEEL": f"{ARFF_HEAD}@inputs größe, town, count\n@outputs class\n@data\n{ARFF_BODY}",
}


def assert_is_clean(dataset):
    assert list(dataset.X) == ["größe", "town", "count"]
    np.testing.assert_array_equal(dataset.X[["größe", "count"]], CLEAN[["größe", "count"]])
    assert dataset.X["town"].tolist() == CLEAN["town"].tolist()
    assert dataset.y.tolist() == CLEAN["class"].tolist()


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_reads_like_the_clean_file(form):
    assert_is_clean(load(SAVED_FORMS[form]))


def test_a_semicolon_in_every_row_of_a_comma_file_is_text():
    dataset = load("a,note,class\n" + "1,red; dry,x\n2,blue; wet,y\n" * 10)
    assert dataset.X["note"][:2].tolist() == ["red; dry", "blue; wet"]


@pytest.mark.parametrize("row", ["1,5;2,5;{}", "1,5 2,5 {}", "1.5, 2.5, {}", "1,5\t2,5\t{}", "1.5  2.5   {}"])
def test_a_file_without_a_header_keeps_its_first_row(row):
    dataset = load("".join(row.format(label) + "\n" for label in "ab" * 5))
    assert dataset.X.to_numpy().tolist() == [[1.5, 2.5]] * 10


@pytest.mark.parametrize("header", ["2019,2020,2021,status", "400.5,410.5,420.5,kind", "0,1,2,3"])
@pytest.mark.parametrize("labels", ["01", "ny"])
def test_a_header_of_numbers_is_a_header(header, labels):
    rows = np.random.default_rng(0).normal(size=(40, 3)).round(3)
    dataset = load(f"{header}\n" + "".join(f"{a},{b},{c},{labels[k % 2]}\n" for k, (a, b, c) in enumerate(rows)))
    assert (dataset.X.to_numpy().tolist(), dataset.class_names) == (rows.tolist(), list(labels))


def test_gaps_among_numbers_however_they_are_spelt():
    dataset = load("a,class\n-999.0,0\n2.0,1\n3.0,N/A\n4.0,null\n5.0,-1.0\n", missing=["-999", "-1"])
    np.testing.assert_array_equal(dataset.X["a"], [np.nan, 2])


def test_dollar_amounts_and_apostrophes():
    dataset = load('pay,word,class\n"$83,745",a,x\n"$1,200",b,y\n')
    assert dataset.X["pay"].tolist() == [83745, 1200]
    assert len(load("word,class\n'tis,x\n'a',y\nb,x\n")) == 3


def test_parquet_with_long_ids_and_lists():
    frame = CLEAN.assign(patient=2**60 + np.arange(18) // 2, tags=[[1, 2]] * 18)
    assert len(load(frame.to_parquet(), group="patient", ignore="tags").group_names) == 9


def test_sparse_arff():
    head = "@relation r\n@attribute Y {n,p}\n@attribute a real\n@attribute b real\n@data\n"
    dataset = load(head + "{0 p,2 3}\n{1 2}\n")
    assert (dataset.X.to_numpy().tolist(), dataset.y.tolist()) == ([[0, 3], [2, 0]], ["p", "n"])


def test_relational_arff_gives_bags():
    head = "@relation r\n@attribute id {m,n}\n@attribute bag relational\n@attribute f numeric\n@end bag\n"
    dataset = load(head + '@attribute class {0,1}\n@data\nm,"1\\n2",0\nn,"5",1\n')
    assert dataset.is_bagged
    assert (dataset.X["f"].tolist(), dataset.groups.tolist()) == ([1, 2, 5], [0, 0, 1])


def test_identifiers_are_left_out_and_amounts_pointed_out():
    rows = np.arange(30)
    frame = pd.DataFrame({"class": rows % 2, "n": rows + 1, "patient_id": rows // 2, "name": [f"p{k}x" for k in rows]})
    dataset = load(frame.assign(area=rows**2, same=1).to_csv(index=False))
    assert (list(dataset.X), dataset.target) == (["area", "same"], "class")
    assert all(name in " ".join(dataset.notes) for name in ("'n'", "'patient_id'", "'name'", "Kept 'area'"))
    assert list(metaselect.load("table.csv", keep="n", ignore=5).X) == ["n", "same"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,class\n", "no rows"),
        (CSV[:-9], "Row 19 has 2 cells .* cut off"),
        (CSV[:-2], "seems cut off"),
        (gzip.compress(CSV.encode())[:-10], "gzip file is cut off"),
        (workbook()[:-200], "cut-off workbook"),
        (CLEAN.to_parquet()[:-50], "Parquet file is cut off"),
        (CSV.replace("6.5", "six", 1), "'größe' is mostly numbers, but row 7 holds 'six'"),
        (CSV.replace("6.5", "inf", 1), "'größe' holds an infinite value in row 7"),
        (CSV.replace("mild", "Mild", 1), r"'mild' and 'Mild' \(row 4\) differ only in case"),
        (CSV.replace("mild", "mild.", 2), r"'mild' and 'mild.' \(row 4\) differ only"),
        (CSV + CSV, "row 20 holds 'größe'|Row 20 repeats the header"),
        ("a,class\n1,1.1\n2,1.10\n3,2.0\n", "'1.1' and '1.10' are the same number"),
        ("a,class\n1,x\n2,x\n", "only one class"),
        ("a,price\n" + "".join(f"1,{k}.5\n" for k in range(50)), "'price' looks continuous"),
        ("a;class\n1.234;x\n2.500;y\n", "could be 1.234 or 1234"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_its_cause(content, message):
    with pytest.raises(metaselect.InputError, match=message):
        load(content)


def test_options_settle_what_was_refused():
    assert np.isnan(load(CSV.replace("6.5", "six", 1), missing="six").X["größe"][5])
    assert len(load(CSV.replace("mild", "Mild", 1), exact_labels=True).classes) == 4
    assert load("a;class\n1.234;x\n2.500;y\n", decimal=",").X["a"].tolist() == [1234, 2500]


def test_a_table_past_a_limit_is_refused():
    with pytest.raises(metaselect.InputError, match="200,000"):
        load("1," * 200_001 + "a\n")


@pytest.mark.parametrize("form", ["ARFF", "Sparse_ARFF"])
def test_openml_through_a_local_stand_in(monkeypatch, form):
    from hashlib import md5

    rows = {"ARFF": "1.5,0,p\n0,2,q\n3,0,q\n", "Sparse_ARFF": "{0 1.5}\n{1 2,2 q}\n{0 3,2 q}\n"}[form]
    arff = f"@relation r\n@attribute a real\n@attribute b real\n@attribute kind {{p,q}}\n@data\n{rows}".encode()
    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": str(k), "name": name, "data_type": kind, "is_target": str(name == "kind").lower(), **flags}
        for k, (name, kind) in enumerate({"a": "numeric", "b": "numeric", "kind": "nominal"}.items())
    ]
    number = 7 + (form == "ARFF")
    description = {"id": str(number), "name": "t", "version": "1", "status": "active", "format": form}
    description |= {"url": f"https://openml.invalid/data/t{number}.arff", "md5_checksum": md5(arff).hexdigest()}
    description |= {"description": "", "file_id": "1", "default_target_attribute": "kind"}
    answers = {
        f"features/{number}": json.dumps({"data_features": {"feature": features}}).encode(),
        f"qualities/{number}": json.dumps({"data_qualities": {"quality": []}}).encode(),
        f"data/{number}": json.dumps({"data_set_description": description}).encode(),
        ".arff": arff,
    }

    class Answer(io.BytesIO):
        def info(self):
            return {}

    def urlopen(request, *arguments, **options):
        return Answer(next(body for ending, body in answers.items() if request.full_url.endswith(ending)))

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(Path.cwd()))
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen)
    dataset = metaselect.load(f"openml:{number}")
    assert (dataset.X.to_dict("list"), dataset.y.tolist()) == ({"a": [1.5, 0, 3], "b": [0, 2, 0]}, list("pqq"))


@needs_reference_data
def test_files_as_their_publishers_saved_them():
    options = {
        "breast-cancer-wisconsin.data": {"ignore": 1},
        "clean1.data": {"bag": 1},
        "calc_case_description_test_set.csv": {"group": "patient_id", "target": "pathology"},
    }
    for file in pd.read_csv(REFERENCE_DATA / "files-index.csv").itertuples():
        dataset = metaselect.load(REFERENCE_DATA / "files" / file.file, **options.get(file.file, {}))
        assert (*dataset.X.shape, len(dataset.classes)) == (file.rows, file.features, file.classes), file.file
