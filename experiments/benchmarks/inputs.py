"""Real tables, and seeded inputs of many shapes. Nothing in the product was tuned on this seed."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from common import ROOT, data_folder

SEED = 20_270


def numbers(rows: int, columns: int, classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping classes of three clusters each."""
    rng = np.random.default_rng(SEED)
    cluster = np.arange(rows) % (3 * classes)
    centres = rng.normal(size=(3 * classes, columns)) * 2 / np.sqrt(min(columns, 100))
    return centres[cluster] + rng.normal(size=(rows, columns)), cluster % classes


def table(shape: str) -> tuple:
    """`X` and `y` of a real table, one of `SHAPES`, 'N rows of KIND', 'rows x columns' or that 'x classes'."""
    if path := real_file(shape):
        frame = pd.read_csv(path, low_memory=False)
        return frame.iloc[:, :-1], frame.iloc[:, -1]
    if shape in SHAPES:
        return SHAPES[shape]()
    if " rows of " in shape:
        rows, kind = shape.split(" rows of ")
        return KINDS[kind](int(rows.replace(",", "")))
    return numbers(*(int(size.replace(",", "")) for size in shape.split(" x ")))


def real_file(shape: str) -> Path | None:
    """A real table's name stands before the first comma."""
    name = f"{shape.split(',')[0]}.csv.gz"
    folders = [ROOT / "metaselect/data/samples", *(data_folder() / part for part in ("large", "corpus", "bags"))]
    return next((folder / name for folder in folders if (folder / name).exists()), None)


def saved(shape: str) -> Path:
    """The table as a file, which is written into the current folder if it is generated."""
    path = real_file(shape) or Path("".join(filter(str.isalnum, shape)) + ".csv")
    if not path.exists():
        X, y = table(shape)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False, float_format="%.5g")
    return path


def _categorical() -> tuple:
    X, y = numbers(3000, 15)
    return pd.DataFrame(np.array(list("abcde"), dtype=object)[np.digitize(X, [-1, -0.3, 0.3, 1])]), y


def _text() -> tuple:
    X, y = numbers(5000, 10)
    return pd.DataFrame(X).assign(town=[f"t{k}" for k in np.random.default_rng(SEED).integers(2500, size=5000)]), y


def _duplicates() -> tuple:
    X, y = numbers(250, 10)
    rows = np.random.default_rng(SEED).integers(250, size=5000)
    return X[rows], y[rows]


def _imbalanced() -> tuple:
    X, y = numbers(10_000, 20)
    rows = np.r_[np.flatnonzero(y == 0), np.flatnonzero(y == 1)[:5]]
    return X[rows], y[rows]


SHAPES = {
    "many classes, 4,000 x 20, 200 classes": lambda: numbers(4000, 20, 200),
    "categorical, 3,000 x 15": _categorical,
    "text column of 2,200 values, 5,000 x 11": _text,
    "duplicates, 5,000 x 10, 250 distinct": _duplicates,
    "imbalance 1:1000, 5,005 x 20": _imbalanced,
}


def _reviews(rows: int) -> tuple:
    """Forty words each, drawn by Zipf's law, of which one speaks of the class."""
    rng, y = np.random.default_rng(SEED), np.arange(rows) % 2
    words = rng.zipf(1.3, (rows, 40)) % 50_000
    words[:, 0] = 10 + y + rng.integers(3, size=rows)
    return pd.DataFrame({"review": [" ".join(f"w{word}" for word in row) for row in words]}), y


def _vectors(rows: int) -> tuple:
    X, y = numbers(rows, 128)
    return pd.DataFrame({"embedding": list(X)}), y


def _counts(rows: int) -> tuple:
    rng, y = np.random.default_rng(SEED), np.arange(rows) % 2
    columns = rng.zipf(1.3, (rows, 40)) % 50_000
    columns[:, 0] = 10 + y + rng.integers(3, size=rows)
    return sparse.csr_array((np.ones(columns.size), (np.arange(rows).repeat(40), columns.ravel())), (rows, 50_000)), y


def _visits(rows: int) -> tuple:
    rng, (X, y) = np.random.default_rng(SEED), numbers(rows, 8)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=rows), "D")
    people = [f"p{k}" for k in rng.integers(rows // 4, size=rows)]
    return pd.DataFrame(X).add_prefix("x").assign(patient_id=people, visit=dates.astype(str)), y


KINDS = {"text": _reviews, "vectors": _vectors, "sparse counts": _counts, "dated visits": _visits}


def bags(shape: str) -> pd.DataFrame:
    """A real set, or 'N bags' that are generated."""
    from metaselect.data.synthetic import microcalcifications

    if path := real_file(shape):
        return pd.read_csv(path)
    return microcalcifications(int(shape.split()[0].replace(",", "")), seed=SEED)
