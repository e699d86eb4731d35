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
    bags = [rows for _, rows in frame.drop(columns=["bag", "class"]).groupby(frame["bag"])]
    product().BagClassifier().fit(bags, frame.groupby("bag")["class"].first()).predict(bags)


ON_TABLES = {
    "metaselect": lambda X, y: product().profile(X, y),
    "pymfe": peers.pymfe,
    "problexity": peers.problexity,
    "peer_recommend": peers.cross_validate_all,
    "profile": lambda X, y: product().profile(X, y).to_dict(),
    "report": lambda X, y: product().profile(X, y).report("report.html"),
    "recommend": lambda X, y: product().recommend(X, y),
    "forecast": lambda X, y: product().recommend(X, y, budget=0),
    "estimator": lambda X, y: product().MetaSelectClassifier().fit(X, y).predict(X),
}
ON_BAGS = {
    "rank_ten": rank_ten,
    "peer_rank_ten": peers.rank_ten,
    "transform": lambda frame: product().rank_transformations(frame.drop(columns="class"), frame["class"], "bag"),
    "bag_classifier": bag_classifier,
}


def seconds(name: str, size: str, limit: str) -> float:
    """The best of as many calls as fit in 1.5 s, after one on a small input."""
    if name == "peer_experiment":
        call, arguments = peers.selection_experiment, [ROOT / "metaselect/data/samples"]
    elif name in ON_BAGS:
        call, arguments = ON_BAGS[name], [inputs.bags(int(size))]
        call(inputs.bags(30))
    else:
        call, arguments = ON_TABLES[name], inputs.table(size)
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
