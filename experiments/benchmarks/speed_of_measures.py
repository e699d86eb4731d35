"""The sections of the performance page that set metaselect beside its peers."""

import inputs
from common import ROOT, markdown
from costs import MEMORY_GB, Cost, call, command, release, speed_up


def beside_peers(shape: str, patience: float) -> dict:
    ours = call("measures", shape)
    matrix_gb = 8 * len(inputs.table(shape)[1]) ** 2 / 1e9
    if matrix_gb > MEMORY_GB:
        first = second = Cost(float("inf"), 0, f"not run: {matrix_gb:,.0f} GB of distances")
    else:
        first = call("pymfe", shape, patience)
        second = call("problexity", shape, min(patience, first.seconds + 1))
    costs = {"metaselect": ours, "pymfe": first, "problexity": second}
    shown = {name: cost.with_memory for name, cost in costs.items()}
    return {"table": shape, **shown, "speed-up": speed_up(ours, first, second)}


def sizes() -> str:
    """The 22 measures, by size

    The values are exact, except that ClsCoef and Hubs are estimates above 20,000 rows. The speed-up is over the faster
    peer, and problexity is stopped once it is the slower one.
    """
    shapes = ["150 x 4", "200 x 20", "500 x 20", "2,000 x 20", "5,000 x 20", "10,000 x 20", "100,000 x 20"]
    return markdown([beside_peers(shape, 120) for shape in shapes])


def shapes() -> str:
    """The 22 measures, by shape

    The peers get categories as 0/1 columns, and are stopped after 45 s. We measure the 500,000 rows on samples.
    """
    real = [
        "iris, 150 x 4, 3 classes",
        "pima, 768 x 8",
        "yeast, 1,484 x 8, 10 classes",
        "letter, 20,000 x 16, 26 classes",
    ]
    generated = ["500,000 x 3", "200 x 20,000", "10,000 x 768", *inputs.SHAPES]
    return markdown([beside_peers(shape, 45) for shape in [*real, *generated]])


def ranking() -> str:
    """Ranking the mammography paper's ten transformations

    They are ranked by complexity alone. Our time includes the 200 label shuffles that find ties.
    """
    rows = []
    for shape in ("200 bags", "2,000 bags"):
        ours, peer = call("rank_ten", shape), call("peer_rank_ten", shape, 45)
        rows.append({"input": shape, "metaselect": ours, "pandas and pymfe": peer, "speed-up": speed_up(ours, peer)})
    return markdown(rows)


def experiment() -> str:
    """The 752-problem experiment

    Ours is the whole command on both cores, with meta-learners, report and MLflow. The script is serial, and only
    measures and cross-validates.
    """
    arguments = ["run", ROOT / "experiments/classifier-selection.yaml", "--output"]
    cold, warm = command(*arguments, "experiment"), command(*arguments, "experiment")
    earlier, peer = command(*arguments, "earlier", **release()), call("peer_experiment", "", 1800)
    row = {"empty cache": cold, "run again": warm, "release 0.2.0": earlier, "pymfe and `cross_val_score`": peer}
    return markdown([row | {"speed-up": speed_up(cold, peer)}])


SECTIONS = [sizes, shapes, ranking, experiment]
