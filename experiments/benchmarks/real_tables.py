"""Real tables as they are: each beside its numeric twin, and each predicted from a later file.

A table's twin has its rows and labels, already encoded as the plain numbers that a classifier gets. Name sections
(large, corpus, later) to run only those.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import metaselect
from common import data_folder, machine, markdown
from costs import command, process
from metaselect.data.expansion import Expansion

STUDIES = {"profile": lambda X, y: metaselect.profile(X, y).to_dict(), "recommend": metaselect.recommend}
REPEAT_SECONDS = 0.3


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path, low_memory=False)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def write_twin(path: Path, folder: Path) -> tuple[Path, int]:
    dataset = metaselect.load(path, target=read(path)[1].name)
    plain = Expansion().fit_transform(dataset.table, dataset.labels)
    encoded = pd.DataFrame(metaselect.Encoding(plain)(plain)).add_prefix("c").round(5)
    encoded.assign(**{"class": dataset.y}).to_csv(folder / "twin.csv", index=False)
    return folder / "twin.csv", encoded.shape[1]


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


def from_frame(study: str, path: Path):
    """In a process of its own, for its peak memory."""
    cost, status, printed = process([sys.executable, __file__, "one", study, path])
    assert status == 0, printed
    return cost._replace(seconds=float(printed.split()[-1]))


def large(folder: Path) -> str:
    rows = []
    for path in sorted((data_folder() / "large").glob("*.csv.gz")):
        twin, width = write_twin(path, folder)
        for study in STUDIES:
            row = {"table": f"{path.name[:-7]}, {len(read(path)[1]):,} x {width}", "study": f"`{study}`"}
            for door, run in {"frame": from_frame, "command": command}.items():
                ours, twins = run(study, path), run(study, twin)
                row |= {door: ours.with_memory, f"{door} against twin": f"{ours.seconds / twins.seconds:.1f} x"}
            rows.append(row)
    return markdown(rows)


def corpus(folder: Path) -> str:
    """A table of numbers alone is its own twin."""
    warm_up()
    records = []
    for path in sorted((data_folder() / "corpus").glob("*.csv.gz")):
        twin = write_twin(path, folder)[0] if metaselect.load(path).table.schema.fields else None
        for study in STUDIES:
            for door, run in {"frame": frame_seconds, "command": lambda *call: command(*call).seconds}.items():
                seconds = run(study, path)
                records.append((study, door, path.name[:-7], seconds, seconds / run(study, twin) if twin else np.nan))
    table = pd.DataFrame(records, columns=["study", "door", "table", "seconds", "ratio"])
    return markdown(
        [
            {
                "study": f"`{study}`",
                "from a": door,
                "tables": len(part),
                "median": f"{part['seconds'].median():.2g} s",
                "slowest": f"{part['seconds'].max():.3g} s ({part.loc[part['seconds'].idxmax(), 'table']})",
                "with a twin": part["ratio"].count(),
                "median against twin": f"{part['ratio'].median():.1f} x",
                "worst against twin": f"{part['ratio'].max():.1f} x ({part.loc[part['ratio'].idxmax(), 'table']})",
            }
            for (study, door), part in table.groupby(["study", "door"])
        ]
    )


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
    if sys.argv[1:2] == ["one"]:
        warm_up()
        print(frame_seconds(sys.argv[2], Path(sys.argv[3])))
        sys.exit()
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for section in (large, corpus, later):
            if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print(section(Path(scratch)), flush=True)
