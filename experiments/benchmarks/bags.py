"""BagClassifier against the bag mean on the 11 real sets, and the leak check on musk2 with shuffled labels."""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import metaselect
from common import data_folder, machine, markdown

SEEDS = range(5)  # The defaults were chosen on seeds 100 to 102.
CLASSICS = ["musk1", "musk2", "elephant", "fox", "tiger"]


def scores(name: str, seed: int) -> dict:
    """It also runs with release 0.2.0 first on the path, which gives that release's figures."""
    dataset = metaselect.load(data_folder() / f"bags/{name}.csv.gz", bag="bag")
    bags, y = [rows for _, rows in dataset.X.groupby(dataset.groups)], dataset.y.groupby(dataset.groups).first()
    y, folds, row = pd.factorize(y, sort=True)[0], StratifiedKFold(10, shuffle=True, random_state=seed), {"set": name}
    mean = make_pipeline(metaselect.build_transformation("average"), metaselect.build_classifier("svm_tight"))
    for method, model in {"bag mean": mean, "blend": metaselect.BagClassifier(random_state=seed)}.items():
        start = time.process_time()
        values = cross_val_predict(model, bags, y, cv=folds, method="decision_function")
        row |= {method: 100 * np.mean((values > 0) == y), f"{method}, AUC": 100 * roc_auc_score(y, values)}
    return row | {"seconds": time.process_time() - start}


def accuracy() -> str:
    names = pd.read_csv(data_folder() / "bags-index.csv")["name"]
    with parallel_config("loky", n_jobs=-1, inner_max_num_threads=1):
        rows = Parallel()(delayed(scores)(name, seed) for name in names for seed in SEEDS)
    table = (
        pd.DataFrame(rows)
        .groupby("set")
        .agg({name: "median" if name == "seconds" else "mean" for name in list(rows[0])[1:]})
    )
    means = pd.DataFrame({"**all 11**": table.mean(), "**the five classics**": table.loc[CLASSICS].mean()}).T
    return markdown(pd.concat([table, means]).round(1).reset_index(names="set").to_dict("records"))


def witnesses() -> str:
    """In each positive bag one member decides: it lies `distance` standard deviations out on two of ten columns."""
    rows = []
    for distance in (2.5, 4):
        found = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            y, bags = np.arange(400) % 2, [rng.normal(size=(rng.integers(3, 16), 10)) for _ in range(400)]
            places = [rng.integers(len(bag)) for bag in bags]
            for bag, place, label in zip(bags, places, y, strict=True):
                bag[place, :2] += distance * label
            explained = metaselect.BagClassifier().fit(bags[:200], y[:200]).explain(bags[201::2])
            found += [each.argmax() == place for each, place in zip(explained, places[201::2], strict=True)]
        rows.append({"distance": distance, "ranked first": f"{np.mean(found):.1%}"})
    return markdown(rows)


def shuffled(dataset, seed: int) -> pd.DataFrame:
    labels = np.random.default_rng(seed).permutation(dataset.y.groupby(dataset.groups).first().factorize(sort=True)[0])[
        dataset.groups
    ]
    ranking = metaselect.rank_transformations(
        replace(dataset, labels=labels), measures=["N1"], classifiers=["knn"], seed=seed
    )
    table = ranking.table
    return pd.DataFrame(
        {
            "balanced accuracy of 1-NN": 1 - table["knn balanced error"],
            "lowest plain N1": table.index == table["N1"].idxmin(),
            "ranked first": table.index == table.index[0],
        }
    )


def leaks() -> str:
    dataset = metaselect.load(data_folder() / "bags/musk2.csv.gz", bag="bag")
    tables = Parallel(-1)(delayed(shuffled)(dataset, seed) for seed in range(200))
    return markdown(pd.concat(tables).groupby(level=0).mean().map("{:.1%}".format).reset_index().to_dict("records"))


if __name__ == "__main__":
    print(machine())
    for part in (accuracy, witnesses, leaks):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            print(part(), flush=True)
