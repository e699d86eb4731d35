"""The sections of the performance page on ten times the input, and on input past a limit."""

import json
import sys
import zipfile
from pathlib import Path

from common import markdown
from costs import METASELECT, Cost, call, command, process, run_spec
from inputs import saved

CAP_GB = 3
GROWN = [
    ("The 22 measures", "measures", "10,000 x 20", "100,000 x 20"),
    ("The 22 measures", "measures", "5,000 x 50", "5,000 x 500"),
    ("The 22 measures", "measures", "200 x 2,000", "200 x 20,000"),
    ("The 22 measures", "measures", "4,000 x 20 x 20", "4,000 x 20 x 200"),
    ("All measures", "all_measures", "2,000 x 20", "20,000 x 20"),
    ("`profile` with its report", "profile", "5,000 x 20", "50,000 x 20"),
    ("`compare`", "compare", "5,000 x 20", "50,000 x 20"),
    ("`transform`", "transform", "2,000 x 20", "20,000 x 20"),
    ("`transform`", "transform_bags", "300 bags", "3,000 bags"),
    ("`BagClassifier`", "bag_classifier", "300 bags", "3,000 bags"),
    ("`MetaSelectClassifier`", "estimator", "5,000 x 20", "50,000 x 20"),
    *(
        ("`MetaSelectClassifier`", "estimator", f"3,000 rows of {kind}", f"30,000 rows of {kind}")
        for kind in ("dated visits", "text", "vectors", "sparse counts")
    ),
]


def grown(job: str, inputs: str, small: Cost, large: Cost) -> dict:
    time = f"{small} to {large}, {large.seconds / small.seconds:.0f} x"
    return {"job": job, "input": inputs, "time": time, "memory": f"{small.megabytes:,.0f} to {large.megabytes:,.0f} MB"}


def growth() -> str:
    """At ten times the size

    A third number counts the classes. Ten times the rows or classes make a hundred times the pairs, which exact
    measures must visit. The linear measures grow with the square of the columns, until those outnumber the rows.
    """
    rows = [
        grown(job, f"{small} to {large}", call(name, small), call(name, large)) for job, name, small, large in GROWN
    ]
    command("recommend", saved("1,000 x 20"), "--save", "saved.model")
    header, body = saved("100,000 x 20").read_text().split("\n", 1)
    costs = []
    for copies in (3, 30):
        Path("long.csv").write_text(f"{header}\n{body * copies}")
        costs.append(command("predict", "saved.model", "long.csv", "--save", "scores.csv"))
    rows.append(grown("The command `predict`", "300,000 x 20 to 3,000,000 x 20", *costs))
    grids = [[{"name": "knn", "grid": {"n_neighbors": list(range(1, count + 1))}}] for count in (10, 100)]
    costs = [run_spec("classifier_selection", "sample:iris", "sample:pima", classifiers=grid) for grid in grids]
    return markdown([*rows, grown("A spec with a grid", "10 to 100 settings", *costs)])


def _files_past_limits() -> dict[str, list]:
    """What is too large, and the command that meets it."""
    levels = zip("abcdefghi", "bcdefghij", strict=True)
    grid = {"name": "svm", "grid": {"C": list(range(1, 1001)), "gamma": list(range(1, 1001))}}
    texts = {
        "rows.csv": "a,class\n" + "1,x\n2,y\n" * 10_000_001,
        "columns.csv": ("1," * 200_001 + "x\n") * 20,
        "classes.csv": "a,class\n" + "".join(f"{k % 7},c{k % 1001}\n" for k in range(50_000)),
        "vectors.csv": "a,class\n" + "".join(f'"[{"1," * 20_000}{k}]",c{k % 2}\n' for k in range(100)),
        "text.csv": "a,class\n" + "".join(f"{k}{' many words' * 500},c{k % 2}\n" for k in range(100_000)),
        "pairs.csv": "a,class\n" + "".join(f"{k % 7},c{k % 400}\n" for k in range(50_000)),
        "pairs.yaml": "study: classifier_selection\ndatasets: [pairs.csv]\n",
        "grid.yaml": json.dumps({"study": "classifier_selection", "datasets": ["sample:iris"], "classifiers": [grid]}),
        "aliases.yaml": "a: &a [x]\n" + "".join(f"{b}: &{b} [{', '.join(['*' + a] * 9)}]\n" for a, b in levels),
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    with zipfile.ZipFile("large.model", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.skops", bytes(1_100_000_000))
    wide = "import metaselect, scipy.sparse as s; metaselect.profile(s.eye_array(100, 10**9), [0, 1] * 50)"
    return {
        "20,000,002 rows": [METASELECT, "profile", "rows.csv"],
        "200,002 columns": [METASELECT, "profile", "columns.csv"],
        "1,001 classes": [METASELECT, "profile", "classes.csv"],
        "Vectors of 20,001 numbers": [METASELECT, "profile", "vectors.csv"],
        "550 MB of text": [METASELECT, "profile", "text.csv"],
        "A sparse matrix of a billion columns": [sys.executable, "-c", wide],
        "A model of 1.1 GB": [METASELECT, "predict", "large.model", "sample:iris"],
        "79,800 pairs of classes": [METASELECT, "run", "pairs.yaml"],
        "A grid of a million settings": [METASELECT, "run", "grid.yaml"],
        "A spec whose aliases make 387 million values": [METASELECT, "run", "aliases.yaml"],
    }


def refusals() -> str:
    """Input past a limit

    Each gets a message that names the [limit](limits.md), under a cap of 3 GB of address space and 60 s.
    """
    rows = []
    for name, arguments in _files_past_limits().items():
        cost, status, printed = process(["timeout", 60, *arguments], cap_gb=CAP_GB)
        assert status and "past the limit" in printed, (name, printed)
        rows.append({"input": name, "refused after": cost.with_memory})
    return markdown(rows)


SECTIONS = [growth, refusals]
