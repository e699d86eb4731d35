import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import metaselect

ROOT = Path(__file__).parents[1]
REFERENCE_DATA = Path(os.environ.get("METASELECT_DATA", "/nonexistent"))
needs_reference_data = pytest.mark.skipif(not REFERENCE_DATA.is_dir(), reason="METASELECT_DATA is not set")
METASELECT = [sys.executable, "-m", "metaselect"]


def blobs(rows=120, columns=4, classes=2, gap=2.0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    centres = gap * np.eye(max(classes, columns))[:classes, :columns]
    return rng.normal(size=(rows, columns)) + centres[y], y


def messy(rows=60, classes=3, seed=0):
    """A frame with numbers, gaps, text and a constant column."""
    rng = np.random.default_rng(seed)
    X, y = blobs(rows, 3, classes, 1.5, seed)
    frame = pd.DataFrame(X, columns=list("abc")).mask(rng.random(X.shape) < 0.04)
    colour = rng.choice(np.array(["red", "green", "blue", None]), rows, p=[0.5, 0.3, 0.1, 0.1])
    return frame.assign(colour=colour, same=7.0), y


def witness_bags(count=60, seed=0):
    """Bags of noise, in which a positive one has a single member far out on the first column."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % 2
    bags = [rng.normal(size=(rng.integers(4, 25), 3)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        bag[0, 0] += 7 * label
    return bags, y


def load(content, **options):
    """Read bytes or text as a file."""
    Path("table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return metaselect.load("table.csv", **options)


def office_table(rows=300, seed=0):
    """A column of every kind. The class shows in the note's words and in the weekend."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    monday = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * rng.integers(50, size=rows), "D")
    filler = np.array(["the", "parcel", "came", "on", "time", "and", "we", "opened", "it", "today", "box", "note"])
    frame = pd.DataFrame(
        {
            "order_id": [f"A{seed}-{k}" for k in range(rows)],
            "visit": monday + pd.to_timedelta(np.where(y, rng.integers(5, 7, rows), rng.integers(5, size=rows)), "D"),
            "wait": pd.to_timedelta(rng.integers(1, 2000, rows), "min"),
            "note": [" ".join([*rng.choice(filler, 6), ["lovely", "awful"][label]]) for label in y],
            "shop": [f"s{k}" for k in rng.integers(90, size=rows)],
            "plan": rng.choice(["01", "02", "pro"], rows),
            "income": [str(k) if k % 7 else "refused" for k in rng.integers(1000, size=rows)],
            "place": rng.random((rows, 2)).round(3).tolist(),
            "member": rng.random(rows) < 0.5,
            "size": rng.normal(size=rows),
        }
    )
    return frame, y


def write_spec(name="spec.yaml", **keys):
    small = {
        "study": "classifier_selection",
        "datasets": [{"sample": "iris"}, {"sample": "pima"}],
        "measures": ["F1", "N3"],
        "classifiers": ["knn", "naive_bayes"],
        "meta_learners": ["knn"],
        "folds": 3,
    }
    Path(name).write_text(yaml.safe_dump(small | keys, sort_keys=False), encoding="utf-8")
    return name


def stored_tables(folder):
    """A result's CSV files as text, without the timings."""
    return {path.name: path.read_text() for path in Path(folder).glob("*.csv") if path.stem != "fit_seconds"}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def started(arguments, **environment):
    """A process in a group of its own, all of which is killed at the end."""
    process = subprocess.Popen(
        list(map(str, arguments)),
        env=os.environ | environment,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs inherit ignoring it.
    )
    try:
        yield process
    finally:
        kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def install_plugin(folder, name, source):
    """Lay out what pip would, so that the plugin is found by entry point once `folder` is on the path."""
    (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / name / "__init__.py").write_text(source)
    info = folder / f"{name}-1.0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[metaselect]\n{name} = {name}\n")
    return str(folder)
