"""`least_complex_columns` and `least_complex_rows` beside their rivals, on 40 tables of the corpus.

Each is fitted on one half of a table and judged by k-NN on the other. Usage: python selectors_of_tables.py [SEED...]
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector, mutual_info_classif
from sklearn.neighbors import KNeighborsClassifier

import metaselect
from common import data_folder, machine
from halves import SMALL_ROWS, real_tables
from metaselect.data.sampling import sample
from metaselect.evaluation import folds

SEEDS = range(5)  # The settings were chosen on seed 100, and on tables that are not set aside.
TABLES, TIMED_TABLES = 40, 10


def halves(path: str, seed: int) -> tuple:
    """The encoded table, which half each row is in, and a copy whose rows are shuffled within each column."""
    dataset = sample(metaselect.load(data_folder() / path).in_canonical_order(), SMALL_ROWS, seed)
    table = metaselect.Problem(dataset).dataset.table
    X = metaselect.Encoding(table, "range")(table)
    is_train = folds.assign_folds(dataset.labels, folds.units(dataset), 2, seed) == 0
    return X, dataset.labels, is_train, np.random.default_rng(seed).permuted(X, axis=0)


def trial(path: str, seed: int, is_timed: bool) -> dict:
    warnings.simplefilter("ignore")
    X, y, train, noise = halves(path, seed)

    def error(rows, labels, test, neighbours: int) -> float:
        return 100 * (1 - KNeighborsClassifier(min(neighbours, len(rows))).fit(rows, labels).score(test, y[~train]))

    padded, found = np.hstack([X, noise]), {}
    selectors = {
        name: metaselect.build_transformation(name, seed=seed)
        for name in ("unchanged", "k_best", "least_complex_columns")
    }
    information = lambda rows, labels: mutual_info_classif(rows, labels, random_state=seed)  # noqa: E731
    selectors["mutual information"] = SelectKBest(information, k=min(20, X.shape[1]))
    if is_timed:
        selectors["sequential"] = SequentialFeatureSelector(KNeighborsClassifier())
        metaselect.build_transformation("least_complex_columns").fit(X, y)  # so that no import is timed
    for name, selector in selectors.items():
        start = time.process_time()
        selector.fit(padded[train], y[train])
        if is_timed:
            found[f"seconds of {name}"] = time.process_time() - start
        rows = np.asarray(selector.transform(padded))
        found[name] = error(rows[train], y[train], rows[~train], 5)
    kept, labels = metaselect.build_transformation("least_complex_rows").fit_resample(X[train], y[train])
    found |= {"1-NN on all rows": error(X[train], y[train], X[~train], 1), "share kept": len(kept) / train.sum()}
    return found | {"1-NN on least_complex_rows": error(kept, labels, X[~train], 1)}


def wins_on_noise(seed: int) -> pd.Series:
    """Which candidates come before the unchanged table when the labels are random, and whether clearly."""
    rng = np.random.default_rng(seed)
    candidates = ["unchanged", "k_best", "least_complex_columns", "least_complex_rows", "SMOTE", "RandomOverSampler"]
    X, y = rng.normal(size=(200, 10)), rng.permutation(200) < 50
    table = metaselect.rank_transformations(
        X, y, transformations=candidates, measures=["N1"], classifiers=[], seed=seed
    ).table
    is_ahead = table["score"] < table["score"]["unchanged"]
    return pd.concat(
        {"ahead": is_ahead, "clearly": is_ahead & ~table["tied_with_best"]["unchanged"] & table["tied_with_best"]}
    )


if __name__ == "__main__":
    seeds = list(map(int, sys.argv[1:])) or list(SEEDS)
    tables = real_tables().query("set_aside" if seeds[0] in SEEDS else "not set_aside").sample(TABLES, random_state=0)
    narrow = tables.query("features <= 15").index[:TIMED_TABLES]
    jobs = [
        (tables["path"][name], seed, seed == SEEDS[0] and name in narrow) for name in tables.index for seed in seeds
    ]
    with parallel_config("loky", n_jobs=-1, inner_max_num_threads=1):
        outcomes = pd.DataFrame(Parallel()(delayed(trial)(*job) for job in jobs))
        noise = pd.DataFrame(Parallel()(delayed(wins_on_noise)(seed) for seed in range(200)))
    print(machine(), outcomes.mean().round(3).to_string(), noise.mean().unstack(0), sep="\n")
