"""`predict` reads a long file in pieces, and large input of each kind has a limit."""

import io
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import metaselect
from helpers import blobs, office_table
from metaselect import BlendClassifier, InputError, limits
from metaselect.data.load import load_in_pieces
from metaselect.data.reading import files, grid

WRITERS = {
    "later.csv": lambda frame, name: frame.to_csv(name, index=False),
    "later.csv.gz": lambda frame, name: frame.to_csv(name, index=False),
    "marked.csv": lambda frame, name: frame.to_csv(name, index=False, encoding="utf-8-sig"),
    "european.csv": lambda frame, name: frame.to_csv(name, index=False, encoding="utf-16", sep=";", decimal=","),
    "later.parquet": lambda frame, name: frame.to_parquet(name),
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(grid, "CHUNK_CELLS", 500)
    for module in (grid, files):
        monkeypatch.setattr(module, "PIECE_CELLS", 1000)


@pytest.fixture
def model():
    fitted = BlendClassifier({"ridge": 1}).fit(*office_table())
    fitted.save("m.model")
    return fitted


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_in_pieces_is_predicted_like_the_whole_frame(name, model, command):
    later = office_table(700, seed=1)[0]
    WRITERS[name](later, name)
    assert len(list(load_in_pieces(name, model))) > 3
    command(f"predict m.model {name} --save out.csv")
    assert Path("out.csv").read_bytes().count("\N{BYTE ORDER MARK}".encode()) <= 1
    for table in (pd.read_csv("out.csv"), pd.read_csv(io.StringIO(command(f"predict m.model {name}").stdout))):
        assert table["order_id"].tolist() == later["order_id"].tolist()
        np.testing.assert_allclose(table.iloc[:, 2:], model.predict_proba(later), atol=1e-9)


def test_a_fault_late_in_the_file_names_its_row_and_leaves_the_earlier_output(model, command):
    office_table(700, seed=1)[0].to_csv("later.csv", index=False)
    Path("later.csv").write_text(Path("later.csv").read_text() + "A,2024-01-01,1,x,s,01,3\n" * 30)
    Path("out.csv").write_text("earlier")
    assert "Row 702 " in command("predict m.model later.csv --save out.csv", 2).stderr
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["later.csv", "m.model", "out.csv"]


def test_the_memory_for_pieces_does_not_grow_with_the_file(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 10_000)
    monkeypatch.setattr("metaselect.data.reading.delimited.SNIFFED_CHARACTERS", 10_000)
    model, peaks = BlendClassifier({"ridge": 1}).fit(*blobs()), []
    for rows in (2000, 2000, 20_000):  # The first pays for imports.
        pd.DataFrame(blobs(rows)[0]).add_prefix("c").to_csv("later.csv", index=False)
        tracemalloc.start()
        assert sum(len(piece.table) for piece in load_in_pieces("later.csv", model)) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def lowered(monkeypatch, name, most):
    monkeypatch.setattr(limits, name, getattr(limits, name)._replace(most=most))
    return pytest.raises(InputError, match=f"past the limit of {most:,}")


def test_text_vectors_and_sparse_tables_past_their_limits_are_refused(monkeypatch):
    frame, y = office_table()
    with pytest.raises(InputError, match="limit of 20,000 numbers"):
        metaselect.profile(pd.DataFrame({"embedding": [np.zeros(20_001)] * 10}), y[:10])
    with lowered(monkeypatch, "STORED_VALUES", 299):
        metaselect.profile(sparse.eye_array(300).tocsr(), y)
    with lowered(monkeypatch, "TEXT_BYTES", 1000):
        metaselect.profile(frame, y)


def test_a_model_past_the_limit_is_neither_written_nor_unpacked(model, monkeypatch):
    size = sum(part.file_size for part in zipfile.ZipFile("m.model").infolist())
    with lowered(monkeypatch, "MODEL_BYTES", size // 2):
        metaselect.load_model("m.model")
    with lowered(monkeypatch, "MODEL_BYTES", size // 2):
        model.save("other.model")
    assert not Path("other.model").exists()
