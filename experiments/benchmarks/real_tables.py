"""Real tables as they are: each beside its numeric twin, and each predicted from a later file.

A table's twin has its rows and labels, already encoded as the plain numbers that a classifier gets. Name sections
(large, corpus, later) to run only those.
"""

import sys
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import metaselect
from common import data_folder, machine, markdown
from costs import command
from metaselect.data.expansion import Expansion

STUDIES = {"profile": lambda X, y: metaselect.profile(X, y).to_dict(), "recommend": metaselect.recommend}
REPEAT_SECONDS = 0.3


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path, low_memory=False)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def write_twin(path: Path, folder: Path) -> Path:
    dataset = metaselect.load(path, target=read(path)[1].name)
    plain = Expansion().fit_transform(dataset.table, dataset.labels)
    encoded = pd.DataFrame(metaselect.Encoding(plain)(plain)).add_prefix("c").round(5)
    encoded.assign(**{"class": dataset.y}).to_csv(folder / "twin.csv", index=False)
    return folder / "twin.csv"


def frame_seconds(study: str, path: Path) -> float:
    (X, y), times = read(path), []
    while sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        STUDIES[study](X, y)
        times.append(time.perf_counter() - start)
    return min(times)


def warm_up() -> None:
    iris = metaselect.load("sample:iris")
    for study in STUDIES.values():
        study(iris.X.assign(note=[f"row {k} of the flower table" for k in range(150)]), iris.y)


def ratios(folder: Path, part: str, doors: dict) -> str:
    """A table of numbers alone is its own twin, and is left out."""
    records = []
    for path in sorted((data_folder() / part).glob("*.csv.gz")):
        if metaselect.load(path).table.schema.fields:
            twin = write_twin(path, folder)
            for study, (door, seconds) in product(STUDIES, doors.items()):
                records.append((study, door, path.name[:-7], seconds(study, path) / seconds(study, twin)))
    table = pd.DataFrame(records, columns=["study", "door", "table", "ratio"])
    return markdown(
        [
            {
                "tables": f"{len(rows)} of `{part}/`",
                "study": f"`{study}`",
                "from a": door,
                "median": f"{rows['ratio'].median():.1f} x",
                "worst": f"{rows['ratio'].max():.1f} x ({rows.loc[rows['ratio'].idxmax(), 'table']})",
            }
            for (study, door), rows in table.groupby(["study", "door"])
        ]
    )


def large(folder: Path) -> str:
    return ratios(folder, "large", {"frame": frame_seconds, "command": lambda *call: command(*call).seconds})


def corpus(folder: Path) -> str:
    return ratios(folder, "corpus", {"frame": frame_seconds})


def later(folder: Path) -> str:
    """Fit on one half. Predict the other from the frame, and from a file with reversed and extra columns."""
    paths, differing = [path for part in ("corpus", "large") for path in sorted(data_folder().glob(f"{part}/*.gz"))], []
    for path in paths:
        X, y = read(path)
        is_training = np.random.default_rng(0).random(len(y)) < 0.5
        model = metaselect.build_classifier("logistic").fit(X[is_training], y[is_training])
        X[~is_training].iloc[:, ::-1].assign(new_word="new", new_number=1.5).to_csv(folder / "later.csv", index=False)
        expected = model.predict_proba(X[~is_training])
        files = metaselect.load(folder / "later.csv", like=model), pd.read_csv(folder / "later.csv", low_memory=False)
        if not all(np.allclose(model.predict_proba(each), expected, atol=1e-9) for each in files):
            differing.append(path.name)
    return f"{len(paths) - len(differing)} of {len(paths)} tables give the same probabilities. {' '.join(differing)}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    warm_up()
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for section in (large, corpus, later):
            if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print(section(Path(scratch)), flush=True)
