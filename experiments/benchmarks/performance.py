"""Time everything that users call, beside the peers, and write docs/performance.md. Linux only.

Name sections as arguments to print only those.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

import inputs
from common import ROOT, machine, markdown
from costs import HERE, MEMORY_GB, METASELECT, Cost, call, command, process, speed_up

SHAPES = ["150 x 4", "500,000 x 3", "200 x 20,000", "10,000 x 768", *inputs.SHAPES]


def beside_peers(shape: str, patience: float) -> dict:
    ours = call("metaselect", shape)
    limit, matrix_gb = max(patience, 11 * ours.seconds), 8 * len(inputs.table(shape)[1]) ** 2 / 1e9
    if matrix_gb > MEMORY_GB:
        first = second = Cost(float("inf"), 0, f"not run: {matrix_gb:,.0f} GB of distances")
    else:
        first = call("pymfe", shape, limit)
        second = call("problexity", shape, min(limit, first.seconds + 1))
    costs = {"metaselect": ours, "pymfe": first, "problexity": second}
    shown = {name: cost.with_memory for name, cost in costs.items()}
    return {"table": shape, **shown, "speed-up": speed_up(ours, first, second)}


def saved(shape: str) -> str:
    name = "".join(filter(str.isalnum, shape)) + ".csv"
    if not Path(name).exists():
        X, y = inputs.table(shape)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(name, index=False, float_format="%.5g")
    return name


def spec(study: str, dataset: str) -> str:
    Path("spec.yaml").write_text(f"study: {study}\ndatasets: [{dataset}]\n")
    return "spec.yaml"


def sizes() -> str:
    """All 22 measures, by size

    Exact values; above 20,000 rows ClsCoef and Hubs are estimates. problexity is stopped once it is the slower peer.
    """
    shapes = ["200 x 20", "2,000 x 20", "5,000 x 20", "10,000 x 20", "100,000 x 20"]
    return markdown([beside_peers(shape, 150) for shape in shapes])


def shapes() -> str:
    """All 22 measures, by shape

    The peers get text as 0/1 columns, and 40 s or 11 times our time, whichever is longer. Our default measures the
    500,000 rows on samples.
    """
    return markdown([beside_peers(shape, 40) for shape in SHAPES])


def growth() -> str:
    """All 22 measures, at ten times the size

    A third number counts the classes. Ten times the rows or classes make a hundred times the pairs of them. The
    linear measures grow with the square of the columns, until those outnumber the rows.
    Memory is counted above that of a tiny table.
    """
    rows, floor = [], call("metaselect", "150 x 4").megabytes
    for grown, *sizes in [
        ("rows", "10,000 x 20", "100,000 x 20"),
        ("columns", "5,000 x 50", "5,000 x 500"),
        ("columns", "200 x 2,000", "200 x 20,000"),
        ("classes", "4,000 x 20 x 20", "4,000 x 20 x 200"),
    ]:
        small, large = (call("metaselect", size) for size in sizes)
        time = f"{small} to {large}, {large.seconds / small.seconds:.0f} x"
        memory = f"{small.megabytes - floor:,.0f} to {large.megabytes - floor:,.0f} MB"
        rows.append({"ten times the": grown, "table": " to ".join(sizes), "time": time, "memory": memory})
    return markdown(rows)


def commands() -> str:
    """Whole commands, by shape

    From a CSV file to the printed answer. On large tables most of `recommend` is scikit-learn's fitting, which
    `--budget` bounds, and most of `transform` is cross-validation, which `--no-errors` skips.
    """
    studies = {"`profile`": "profile", "`recommend`": "recommend", "`transform`": "transform"}
    return markdown(
        [
            {"table": shape, **{name: command(study, saved(shape)).with_memory for name, study in studies.items()}}
            for shape in SHAPES
        ]
    )


def doors() -> str:
    """Each feature through each interface

    Commands include start-up and reading a CSV file. Specs also include the worker, the report and logging to a new
    MLflow database. `profile` here includes the verdict and the diagnosis. The last column is what a user would do
    otherwise, as a Python call with a time limit: pymfe's measures, or `cross_val_score` on the same 19 classifiers.
    """
    rows, peers = [], {"profile": "pymfe", "recommend": "peer_recommend"}
    for shape in ("1,000 x 20", "10,000 x 20"):
        file = saved(shape)
        for feature, name, *arguments in [
            ("`profile`", "profile", "profile"),
            ("`profile` with a report", "report", "profile", "--report", "report.html"),
            ("`recommend`, budget 0", "forecast", "recommend", "--budget", 0),
            ("`recommend`", "recommend", "recommend"),
        ]:
            costs = {"Python": call(name, shape).with_memory, "command": command(*arguments, file).with_memory}
            if name == "report":
                costs["spec"] = command("run", spec("profile", file), "--output", file + "-runs")
            if name in peers:
                costs["otherwise"] = call(peers[name], shape, 150 if name == "profile" else 60).with_memory
            rows.append({"feature": feature, "input": shape, **costs})
        rows.append(
            {"feature": "`MetaSelectClassifier`", "input": shape, "Python": call("estimator", shape).with_memory}
        )
    for count in (200, 2000):
        inputs.bags(count).to_csv("bags.csv", index=False)
        costs = {
            "Python": call("transform", count).with_memory,
            "command": command("transform", "bags.csv", "--bag", "bag").with_memory,
            "spec": command("run", spec("transformation_selection", "{path: bags.csv, bag: bag}"), "--output", count),
        }
        size = f"{count:,} synthetic bags"
        rows.append({"feature": "`transform`", "input": size, **costs})
        rows.append({"feature": "`BagClassifier`", "input": size, "Python": call("bag_classifier", count).with_memory})
    columns = dict.fromkeys(("feature", "input", "Python", "command", "spec", "otherwise"), "")
    return markdown([columns | row for row in sorted(rows, key=lambda row: row["feature"])])


def ranking() -> str:
    """Ranking the mammography paper's ten transformations

    By complexity alone. Ours includes the 200 label shuffles that find ties.
    """
    rows = []
    for count in (200, 2000):
        ours = call("rank_ten", count)
        peer = call("peer_rank_ten", count, max(60, 15 * ours.seconds))
        size = f"{count:,} bags, {len(inputs.bags(count)):,} rows"
        rows.append(
            {"synthetic input": size, "metaselect": ours, "pandas and pymfe": peer, "speed-up": speed_up(ours, peer)}
        )
    return markdown(rows)


def experiment() -> str:
    """The 752-problem experiment

    Ours is the whole command with meta-learners, report and MLflow. The script only measures and cross-validates.
    """
    arguments = ["run", ROOT / "experiments/classifier-selection.yaml", "--output", "experiment"]
    cold, warm, peer = command(*arguments), command(*arguments), call("peer_experiment", "", 1800)
    row = {
        "empty cache": cold,
        "run again": warm,
        "pymfe and `cross_val_score`": peer,
        "speed-up": speed_up(cold, peer),
    }
    return markdown([row])


def start_up() -> str:
    """Start-up, and a million rows

    The read-only install is a copy of the package in which no `__pycache__` can be made, with an empty cache folder
    for the user. Repeated commands give the best of five.
    """
    small, site = saved("150 x 4"), Path("site").resolve()
    for package in (ROOT / "metaselect", ROOT / "plugins/metaselect_plugins"):
        shutil.copytree(package, site / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(site.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    read_only = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(Path("user-cache").resolve())}
    costs = {
        "`metaselect --help`": command("--help", repeats=5),
        "`metaselect profile`, 150 x 4, first run after installing": command("profile", small, **read_only),
        "`metaselect profile`, 150 x 4, later runs if read-only": command("profile", small, repeats=5, **read_only),
        "`metaselect profile`, 150 x 4": command("profile", small, repeats=5),
        "a pymfe script, 150 x 4": min(process([sys.executable, HERE / "peers.py", small])[0] for _ in range(5)),
        "`metaselect profile`, 1,000,000 x 20, sampled": command("profile", saved("1,000,000 x 20")),
    }
    return markdown([{"command": name, "time and memory": cost.with_memory} for name, cost in costs.items()])


def refusals() -> str:
    """Input past a limit

    Under a cap of 3 GB on address space.
    """
    levels = zip("abcdefghi", "bcdefghij", strict=True)
    files = {
        "rows.csv": "a,class\n" + "1,x\n2,y\n" * 10_000_001,
        "columns.csv": ("1," * 200_001 + "x\n") * 20,
        "classes.csv": "a,class\n" + "".join(f"{k % 7},c{k % 1001}\n" for k in range(50_000)),
        "pairs.csv": "a,class\n" + "".join(f"{k % 7},c{k % 400}\n" for k in range(50_000)),
        "pairs.yaml": "study: classifier_selection\ndatasets: [pairs.csv]\n",
        "aliases.yaml": "a: &a [x]\n" + "".join(f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in levels),
    }
    rows = []
    for name, text in files.items():
        Path(name).write_text(text)
        if name != "pairs.csv":
            cost, status, printed = process([METASELECT, "run" if "yaml" in name else "profile", name], cap_gb=3)
            assert status == 2 and "past the limit" in printed, printed
            rows.append({"too many": Path(name).stem, "refused after": cost.with_memory})
    return markdown(rows)


def main() -> None:
    page = [
        "# Performance\n",
        "Written by `python experiments/benchmarks/performance.py` in one run on\n"
        f"{machine('pymfe', 'problexity')}.\n"
        "Each cell is a new process. Python calls are timed after a small warm-up, as the best of those that\n"
        f"fit in 1.5 s. Memory is the whole process's peak, imports included, under a cap of {MEMORY_GB} GB.\n",
    ]
    sections = [sizes, shapes, growth, ranking, experiment, start_up, doors, commands, refusals]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for study in ("profile", "transform"):  # to compile
            command(study, "sample:pima")
        for section in (each for each in sections if each.__name__ in sys.argv or not sys.argv[1:]):
            title = "\n".join(line.strip() for line in section.__doc__.strip().splitlines())
            page += [f"## {title}\n", section()]
            print(*page[-2:], sep="\n", flush=True)
    if not sys.argv[1:]:
        (ROOT / "docs/performance.md").write_text("\n".join(page))


if __name__ == "__main__":
    main()
