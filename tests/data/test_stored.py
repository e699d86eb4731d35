import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaselect
from metaselect import InputError, MetaDataset
from metaselect.data import stored

FORMAT_1 = Path(__file__).parent / "format-1"


def test_a_result_in_format_1_opens_whole_and_serves_as_a_selector():
    meta = MetaDataset.load(FORMAT_1)
    assert meta.problems["source"].tolist() == ["iris"] * 3 + ["pima"]
    for name in ("complexity", "errors", "balanced_errors", "fit_seconds"):
        written = pd.read_csv(FORMAT_1 / f"{name}.csv", index_col="problem").drop(columns="seed")
        np.testing.assert_allclose(getattr(meta, name), written)
    result = metaselect.recommend(metaselect.load("sample:iris"), knowledge=FORMAT_1)
    assert set(result.ranking["classifier"]) == {"3-NN", "naive_bayes"}


def test_a_newer_format_or_a_cut_table_is_refused():
    folder = Path(shutil.copytree(FORMAT_1, "copy"))
    (folder / "errors.csv").write_text("".join((folder / "errors.csv").read_text().splitlines(True)[:-1]))
    with pytest.raises(InputError, match="cut off"):
        MetaDataset.load(folder)
    (folder / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade metaselect"):
        MetaDataset.load(folder)


def test_text_comes_back_as_it_was_and_never_as_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", "'=x", "NA", "007", "-3", "a,\nb"], "value": [1, np.inf, np.nan, -2, 0, 1]})
    stored.write_table(table, Path("t.csv"))
    assert not any(line[0] == "=" for line in Path("t.csv").read_text().splitlines())
    pd.testing.assert_frame_equal(
        stored.read_table(Path("t.csv"), 1), table, check_dtype=False, check_column_type=False
    )


def test_a_format_1_base_gets_the_present_name_of_a_renamed_measure():
    folder = Path(shutil.copytree(FORMAT_1, "copy"))
    for name, old in (("complexity.csv", "N3"), ("manifest.json", '"N3"')):
        (folder / name).write_text((folder / name).read_text().replace(old, old.replace("N3", "bayes_error")))
    meta = MetaDataset.load(folder)
    assert meta.complexity["naive_bayes_error"].tolist() == MetaDataset.load(FORMAT_1).complexity["N3"].tolist()
    result = metaselect.recommend(metaselect.load("sample:iris"), knowledge=folder, budget=0)
    assert result.measures["naive_bayes_error"] < 0.2


def test_a_result_in_format_2_opens_whole():
    folder = FORMAT_1.with_name("format-2")
    meta = MetaDataset.load(folder)
    assert meta.recipe["scoring"] == "roc_auc"
    np.testing.assert_allclose(meta.losses, pd.read_csv(folder / "losses.csv").iloc[:, 2:])
