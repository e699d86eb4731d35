"""The classical, overlap and hardness families beside pymfe, pycol and PyHard: their values, and then their times.

PyHard 2.2.4 needs pandas 2. Install it with `pip install --no-deps pyhard`, since only its measures are used.
"""

import os
import resource
import sys
import time
import warnings
from importlib.util import find_spec
from types import ModuleType

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification

import metaselect
from common import machine

CLASSICAL = ["general", "statistical", "info_theory"]
PYCOL = {"D3": "D3_value", "case_C1": "C1", "case_C2": "C2"}


def generated(rows: int, columns: int, classes: int = 2) -> tuple:
    return make_classification(
        rows, columns, n_informative=4, n_classes=classes, weights=[0.6, 0.25][: classes - 1], random_state=rows
    )


def pymfe(X, y) -> dict:
    from pymfe.mfe import MFE

    names, values = (
        MFE(["general", "statistical", "info-theory"], random_state=0).fit(X, y).extract(suppress_warnings=True)
    )
    return {name.replace("skewness", "attr_skewness"): value for name, value in zip(names, values, strict=True)}


def pycol(X, y) -> dict:
    from pycol_complexity.complexity import Complexity

    peer = Complexity(file_type="array", dataset={"X": X, "y": y, "meta": [0] * X.shape[1]})
    names = {name.partition(".")[0] for name in metaselect.profile(X[:30], y[:30] * 0 + np.arange(30) % 2, "overlap")}
    found = {name: np.mean(getattr(peer, PYCOL.get(name, name))()) for name in sorted(names)}
    return {name + ".mean" * (name in ("D3", "MRCA")): value for name, value in found.items()}


def pyhard(X, y) -> dict:
    if "pyhard" not in sys.modules:  # Its package would import a whole dashboard.
        package = ModuleType("pyhard")
        package.__path__, package.get_seed = find_spec("pyhard").submodule_search_locations, lambda: 0
        base = ModuleType("pyhard.base")
        base.Measures = object
        sys.modules.update({"pyhard": package, "pyhard.base": base})
    from pyhard.measures import ClassificationMeasures

    peer = ClassificationMeasures(pd.DataFrame(X).add_prefix("x").assign(y=y))
    return {f"IH_{name}": getattr(peer, method)().mean() for name, method in peer._measures_dict.items()}


PEERS = {pymfe: (CLASSICAL, "euclidean"), pycol: (["overlap"], "euclidean"), pyhard: (["hardness"], "gower")}


def values() -> None:
    """For each measure that differs anywhere, the peer's value and ours on each table."""
    wine, cancer = load_wine(return_X_y=True), load_breast_cancer(return_X_y=True)
    tables = [
        load_iris(return_X_y=True),
        wine,
        (cancer[0][::3, :10], cancer[1][::3]),
        generated(200, 6),
        generated(150, 8, 3),
    ]
    for peer, (families, metric) in PEERS.items():
        pairs = [(peer(X, y), metaselect.profile(X, y, families, metric)) for X, y in tables]
        for name in pairs[0][0]:
            both = np.array([(theirs[name], ours[name]) for theirs, ours in pairs], dtype=float)
            if not np.allclose(*both.T, rtol=1e-4, atol=1e-6, equal_nan=True):
                print(peer.__name__, name, *(f"{theirs:.4g}/{ours:.4g}" for theirs, ours in both))


def seconds(function, *arguments, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def times() -> None:
    shapes = {
        pymfe: [(200, 10), (5000, 20)],
        pycol: [(200, 10), (1000, 10)],
        pyhard: [(200, 10), (1000, 10), (5000, 20)],
    }
    for peer, (families, metric) in PEERS.items():
        peer(*generated(60, 6))  # so that no import is timed
        for shape in shapes[peer]:
            X, y = generated(*shape)
            ours, theirs = seconds(metaselect.profile, X, y, families, metric, repeats=5), seconds(peer, X, y)
            print(
                f"{peer.__name__} {shape}: {theirs:.2f} s against {ours:.3f} s, {theirs / ours:.0f} times", flush=True
            )


def memory() -> None:
    taken = seconds(metaselect.profile, *generated(50_000, 10), "overlap")
    print(f"overlap at 50,000 x 10: {taken:.0f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    print(machine("pymfe"))
    for part in (memory, values, times):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
