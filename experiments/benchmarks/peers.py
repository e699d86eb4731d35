"""What a user would write without metaselect. `python peers.py FILE` profiles a CSV file with pymfe."""

import sys
import warnings
from itertools import combinations

import numpy as np
import pandas as pd

COLUMNS = ["roughness", "compactness", "elongation", "feret_elongation", "holes"]


def pymfe(X, y, features="all") -> dict:
    from pymfe.mfe import MFE

    with warnings.catch_warnings(action="ignore"):
        extractor = MFE(groups=["complexity"], features=features, summary=["mean"], random_state=0)
        extractor.fit(pd.get_dummies(pd.DataFrame(X)).to_numpy(float), np.asarray(y))
        values = dict(zip(*extractor.extract(), strict=True))
    assert not np.isnan(values.get("n1", 0)), "pymfe turns its failures into NaN"
    return values


def problexity(X, y) -> list:
    from problexity import ComplexityCalculator

    return ComplexityCalculator().fit(pd.get_dummies(pd.DataFrame(X)).to_numpy(float), y).complexity


def rank_ten(frame: pd.DataFrame) -> list[str]:
    """The ten transformations of the mammography paper, ordered by N1, with its six measures."""
    features, by_bag = frame.columns.drop(["bag", "class"]), frame.groupby("bag")
    scaled = (frame[features] - frame[features].min()) / (frame[features].max() - frame[features].min())
    off_centre = ((scaled - scaled.groupby(frame["bag"]).transform("mean")) ** 2).sum(axis=1)
    tables = {
        "average": by_bag[features].mean().join(by_bag["class"].first()),
        "centroid": frame.loc[off_centre.groupby(frame["bag"]).idxmin()],
        "random": by_bag.sample(1, random_state=0),
        "all": frame,
        "area": frame.loc[by_bag["area"].idxmin()],
        **{column: frame.loc[by_bag[column].idxmax()] for column in COLUMNS},
    }
    wanted = ["f1", "f2", "f3", "n1", "n2", "n4"]
    measured = {name: pymfe(table[features], table["class"], wanted) for name, table in tables.items()}
    return sorted(measured, key=lambda name: measured[name]["n1"])


def selection_experiment(samples) -> None:
    """The nine measures and five classifiers on the 752 problems, serially."""
    from sklearn.cluster import KMeans
    from sklearn.linear_model import LogisticRegression, RidgeClassifier
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler
    from sklearn.tree import DecisionTreeClassifier

    rbf_network = make_pipeline(KMeans(4, n_init=1), LogisticRegression())
    models = [KNeighborsClassifier(1), GaussianNB(), RidgeClassifier(), rbf_network, DecisionTreeClassifier()]
    for name in ("abalone", "iris", "letter", "pima", "yeast"):
        frame = pd.read_csv(samples / f"{name}.csv.gz")
        X, y = pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float), frame.iloc[:, -1].to_numpy()
        for pair in combinations(np.unique(y), 2):
            rows = np.isin(y, pair)
            scaled, labels = MinMaxScaler().fit_transform(X[rows]), y[rows] == pair[0]
            pymfe(scaled, labels, ["f1", "f2", "f3", "l2", "l3", "n2", "n3", "n4", "t2"])
            for model in models:
                try:
                    cross_val_score(model, scaled, labels, cv=KFold(min(10, len(labels)), shuffle=True))
                except ValueError:  # a pair of one-row classes
                    continue


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    print(pymfe(table.iloc[:, :-1], table.iloc[:, -1]))
