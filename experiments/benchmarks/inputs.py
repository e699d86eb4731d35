"""Seeded inputs of many shapes. Nothing in the product was tuned on this seed."""

import numpy as np
import pandas as pd

SEED = 20_270


def numbers(rows: int, columns: int, classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping classes of three clusters each."""
    rng = np.random.default_rng(SEED)
    cluster = np.arange(rows) % (3 * classes)
    centres = rng.normal(size=(3 * classes, columns)) * 2 / np.sqrt(min(columns, 100))
    return centres[cluster] + rng.normal(size=(rows, columns)), cluster % classes


def table(shape: str) -> tuple:
    """One of `SHAPES`, or 'rows x columns', or 'rows x columns x classes'."""
    if shape[0].isdigit():
        return numbers(*(int(size.replace(",", "")) for size in shape.split(" x ")))
    return SHAPES[shape]()


def _letter() -> tuple:
    from common import ROOT

    frame = pd.read_csv(ROOT / "metaselect/data/samples/letter.csv.gz")
    return frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]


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
    "letter, 20,000 x 16, 26 classes": _letter,
    "many classes, 4,000 x 20, 200 classes": lambda: numbers(4000, 20, 200),
    "categorical, 3,000 x 15": _categorical,
    "text column of 2,200 values, 5,000 x 11": _text,
    "duplicates, 5,000 x 10, 250 distinct": _duplicates,
    "imbalance 1:1000, 5,005 x 20": _imbalanced,
}


def bags(count: int) -> pd.DataFrame:
    from metaselect.data.synthetic import microcalcifications

    return microcalcifications(count, seed=SEED)
