"""BagClassifier against the bag mean on the 11 real sets, and the leak check on musk2 with shuffled labels."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import metaselect
from common import data_folder, machine, markdown
from metaselect.evaluation.cases import Cases

SEEDS = range(5)  # The defaults were chosen on seeds 100 and 101.
CLASSICS = ["musk1", "musk2", "elephant", "fox", "tiger"]
METHODS = {
    "bag mean": {"transformations": ["average"]},
    "`BagClassifier`": {},
}


def accuracies(name: str, seed: int) -> dict:
    cases = Cases(metaselect.load(data_folder() / f"bags/{name}.csv.gz", bag="bag"))
    bags, folds = cases.inputs.to_frames(), StratifiedKFold(10, shuffle=True, random_state=seed)
    row = {"set": name}
    for method, options in METHODS.items():
        model = metaselect.BagClassifier(random_state=seed, **options)
        row[method] = 100 * np.mean(cross_val_predict(model, bags, cases.labels, cv=folds) == cases.labels)
    return row


def accuracy() -> str:
    names = pd.read_csv(data_folder() / "bags-index.csv")["name"]
    rows = Parallel(-1)(delayed(accuracies)(name, seed) for name in names for seed in SEEDS)
    table = pd.DataFrame(rows).groupby("set").mean()
    means = pd.DataFrame({"**all 11**": table.mean(), "**the five classics**": table.loc[CLASSICS].mean()}).T
    return markdown(pd.concat([table, means]).round(1).reset_index(names="set").to_dict("records"))


def shuffled(dataset, seed: int) -> pd.DataFrame:
    labels = np.random.default_rng(seed).permutation(Cases(dataset).labels)[dataset.groups]
    ranking = metaselect.rank_transformations(
        replace(dataset, labels=labels), measures=["N1"], classifiers=["knn"], seed=seed
    )
    table = ranking.table
    return pd.DataFrame(
        {
            "balanced accuracy of 1-NN": 1 - table["knn balanced error"],
            "lowest plain N1": table.index == table["N1"].idxmin(),
            "ranked first": table.index == ranking.best,
        }
    )


def leaks() -> str:
    dataset = metaselect.load(data_folder() / "bags/musk2.csv.gz", bag="bag")
    tables = Parallel(-1)(delayed(shuffled)(dataset, seed) for seed in range(200))
    return markdown(pd.concat(tables).groupby(level=0).mean().map("{:.1%}".format).reset_index().to_dict("records"))


if __name__ == "__main__":
    print(machine())
    for part in (accuracy, leaks):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            print(part(), flush=True)
