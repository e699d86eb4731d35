"""The sections of the performance page that time whole jobs, through each interface."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from common import markdown
from costs import HERE, call, command, process, release, run_spec, speed_up
from inputs import bags, saved

REAL_TABLES = [
    "flights, 80,000 x 7",
    "diamonds, 53,940 x 9",
    "health_panel, 19,609 x 16",
    "bird_strikes, 19,302 x 16",
    "food_reviews, 4,000 x 2",
    "tate, 1,949 x 3",
    "statlog_shuttle, 43,500 x 9",
    "hiva, 3,845 x 1,617",
    "plant_shape, 1,600 x 64, 100 classes",
]
REAL_BAGS = [
    "mutagenesis1, 10,486 x 7",
    "birds_winter_wren, 10,232 x 38",
    "musk2, 6,598 x 166",
    "ucsb_breast_cancer, 2,002 x 708",
    "cbis_ddsm_calc, 1,872 x 7",
]


def halves(shape: str) -> list[str]:
    frame = pd.read_csv(saved(shape), dtype=str, keep_default_na=False)
    frame[::2].to_csv("first.csv", index=False)
    frame[1::2].to_csv("second.csv", index=False)
    return ["first.csv", "second.csv"]


def earlier() -> str:
    """Beside release 0.2.0

    Today's commands do more: `profile` fits models for its verdict, `recommend` fits a blend, and `transform` has two
    more candidates. A first run starts with no compiled code.
    """
    small = saved("150 x 4")
    jobs = {
        "The 22 measures in Python, 10,000 x 768": lambda **env: call("measures", "10,000 x 768", **env),
        "`transform`, 10,000 x 768": lambda **env: command("transform", saved("10,000 x 768"), **env),
        "`recommend`, 4,000 x 20, 200 classes": lambda **env: command("recommend", saved("4,000 x 20 x 200"), **env),
        "`profile`, 1,000,000 x 20, on samples": lambda **env: command("profile", saved("1,000,000 x 20"), **env),
        "`profile`, 150 x 4, first run": lambda **env: command(
            "profile", small, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=Path.cwd()), **env
        ),
        "`profile`, 150 x 4, best of five": lambda **env: command("profile", small, repeats=5, **env),
    }
    rows = []
    for name, job in jobs.items():
        ours, before = job(), job(**release())
        costs = {"today": ours.with_memory, "release 0.2.0": before.with_memory}
        rows.append({"job": name, **costs, "speed-up": speed_up(ours, before)})
    peer = min(process([sys.executable, HERE / "peers.py", small])[0] for _ in range(5))
    alone = command(
        "profile", small, "--measures", "feature,linear,neighbourhood,network,dimensionality,balance", repeats=5
    )
    return (
        f"{markdown(rows)}\n"
        f"The 22 measures alone take {alone} as a command on 150 x 4, against {peer} for a pymfe script.\n"
        f"`metaselect --help` takes {command('--help', repeats=5)}.\n"
    )


def real_tables() -> str:
    """Commands on real tables

    These are the six large tables, and the longest, the widest and the most many-classed of the corpus. `profile`
    writes its report, `compare` gets the odd and the even rows, and `recommend` also trains and saves the model that
    `predict` applies to all rows.
    """
    rows = []
    for shape in REAL_TABLES:
        file = saved(shape)
        costs = {
            "`profile`": command("profile", file, "--report", "report.html"),
            "`compare`": command("compare", *halves(shape)),
            "`recommend`": command("recommend", file, "--save", "saved.model"),
            "`predict`": command("predict", "saved.model", file, "--save", "scores.csv"),
            "`transform`": command("transform", file),
        }
        rows.append({"table": shape, **{name: cost.with_memory for name, cost in costs.items()}})
    return markdown(rows)


def real_bags() -> str:
    """Real bags

    `BagClassifier` is fitted and applied in Python. The other columns are commands.
    """
    rows = []
    for shape in REAL_BAGS:
        file = saved(shape)
        costs = {
            "`transform`": command("transform", file, "--bag", "bag"),
            "`recommend`": command("recommend", file, "--bag", "bag", "--save", "saved.model"),
            "`predict`": command("predict", "saved.model", file, "--save", "scores.csv"),
            "`BagClassifier`": call("bag_classifier", shape),
        }
        label = f"{shape}, {bags(shape)['bag'].nunique()} bags"
        rows.append({"set": label, **{name: cost.with_memory for name, cost in costs.items()}})
    return markdown(rows)


def interfaces() -> str:
    """Each job through each interface

    A spec also starts workers, writes a report and logs to a new MLflow database. `profile` always writes one.
    """
    rows = []
    for shape in ("pima, 768 x 8", "health_panel, 19,609 x 16"):
        file, pair = saved(shape), halves(shape)
        for job, study, files, options in [
            ("profile", "profile", [file], ["--report", "report.html"]),
            ("compare", "compare", pair, []),
            ("recommend", "recommend", [file], []),
            ("transform", "transformation_selection", [file], []),
        ]:
            costs = {
                "Python": call(job, shape),
                "command": command(job, *files, *options),
                "spec": run_spec(study, *files),
            }
            rows.append({"job": f"`{job}`", "table": shape, **costs})
        rows.append(
            {"job": "`MetaSelectClassifier`, fit and predict", "table": shape, "Python": call("estimator", shape)}
        )
    shape = "musk2, 6,598 x 166"
    costs = {
        "Python": call("transform_bags", shape),
        "command": command("transform", saved(shape), "--bag", "bag"),
        "spec": run_spec("transformation_selection", {"path": saved(shape), "bag": "bag"}),
    }
    return markdown([*rows, {"job": "`transform` of bags", "table": shape, **costs}])


SECTIONS = [earlier, real_tables, real_bags, interfaces]
