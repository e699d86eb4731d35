"""One timed call in a process of its own: `python calls.py NAME INPUT LIMIT` prints its seconds."""

import signal
import sys
import time
import warnings

import inputs
import peers
from common import ROOT

REPEAT_SECONDS = 1.5


def product():
    import metaselect

    return metaselect


def rank_ten(frame):
    extremes = [("min_member", "area"), *(("max_member", column) for column in peers.COLUMNS)]
    ten = ["average", "centroid", "random_member", "all_members"]
    ten += [{"name": name, "params": {"column": column}} for name, column in extremes]
    product().rank_transformations(
        frame.drop(columns="class"), frame["class"], "bag", transformations=ten, classifiers=[]
    )


def bag_classifier(frame):
    rows = frame.drop(columns="class")
    product().BagClassifier(bag="bag").fit(rows, frame["class"]).predict(rows)


def compare(X, y):
    half = len(y) // 2
    product().compare((X[:half], y[:half]), (X[half:], y[half:])).to_dict()


ON_TABLES = {
    "measures": lambda X, y: product().profile(X, y),
    "pymfe": peers.pymfe,
    "problexity": peers.problexity,
    "all_measures": lambda X, y: product().profile(X, y, measures="all"),
    "profile": lambda X, y: product().profile(X, y).report("report.html"),
    "compare": compare,
    "recommend": lambda X, y: product().recommend(X, y),
    "estimator": lambda X, y: product().MetaSelectClassifier().fit(X, y).predict(X),
    "transform": lambda X, y: product().rank_transformations(X, y),
}
ON_BAGS = {
    "rank_ten": rank_ten,
    "peer_rank_ten": peers.rank_ten,
    "transform_bags": lambda frame: product().rank_transformations(frame.drop(columns="class"), frame["class"], "bag"),
    "bag_classifier": bag_classifier,
}


def seconds(name: str, shape: str, limit: str) -> float:
    """The best of as many calls as fit in 1.5 s, after one on a small input."""
    if name == "peer_experiment":
        call, arguments = peers.selection_experiment, [ROOT / "metaselect/data/samples"]
    elif name in ON_BAGS:
        call, arguments = ON_BAGS[name], [inputs.bags(shape)]
        call(inputs.bags("30 bags"))
    else:
        call, arguments = ON_TABLES[name], inputs.table(shape)
        call(*inputs.numbers(100, 3))
    signal.alarm(int(limit))
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        call(*arguments)
        times.append(time.perf_counter() - start)
        signal.alarm(0)
    return min(times)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(seconds(*sys.argv[1:]))
