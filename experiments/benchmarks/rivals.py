"""Train one rival on halved tables, and keep its probabilities and its processor time beside them.

Usage: python rivals.py RIVAL FOLDER... It imports only that rival, so that each can have an environment of its own.
"""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd


def read_half(folder: Path, side: str) -> tuple:
    frame = pd.read_parquet(folder / f"{side}.parquet")
    y, groups = frame.pop("=class").to_numpy(), frame.pop("=group").to_numpy() if "=group" in frame else None
    return frame, y, groups


def processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def keep(folder: Path, method: str, classes, probabilities, seconds: float, **facts) -> None:
    np.savez(folder / f"{method}.npz", classes=classes, probabilities=probabilities, seconds=seconds, **facts)


def autogluon(X, y, groups, test, name):
    """Two LightGBMs, CatBoost, XGBoost, forests and a linear model, bagged over five folds, for log loss."""
    from autogluon.tabular import TabularPredictor

    models = {"GBM": [{}, {"extra_trees": True}], "CAT": {}, "XGB": {}, "RF": {}, "XT": {}, "LR": {}}
    with tempfile.TemporaryDirectory() as scratch:
        kind = "binary" if len(set(y)) == 2 else "multiclass"
        predictor = TabularPredictor(
            "=class", kind, "log_loss", scratch, verbosity=0, learner_kwargs={"label_count_threshold": 1}
        )
        start = processor_seconds()
        predictor.fit(
            X.assign(**{"=class": y}),
            hyperparameters=models,
            num_bag_folds=5,
            time_limit=60,
            num_cpus=1,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        seconds, probabilities = processor_seconds() - start, predictor.predict_proba(test)
    return probabilities.columns.to_numpy(dtype=int), probabilities.to_numpy(), seconds


def skrub(X, y, groups, test, name):
    from skrub import tabular_pipeline

    def as_read(frame):  # Declared categories would bypass its text encoder, unlike those of a CSV file.
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))

    model = tabular_pipeline("classifier")
    model[-1].set_params(random_state=0)
    return _fitted(model, as_read(X), y, as_read(test))


def release(X, y, groups, test, name):
    """Run this with the earlier release first on the path."""
    import metaselect
    from metaselect.studies.knowledge import shipped

    problems = shipped().problems
    knowledge = shipped().take(~problems["family"].isin(problems.loc[problems["source"] == name, "family"]))
    dates = dict.fromkeys(X.select_dtypes(["datetime", "datetimetz", "timedelta"]), "str")
    model = metaselect.MetaSelectClassifier(knowledge=knowledge)
    return _fitted(model, X.astype(dates), y, test.astype(dates), groups=groups)


def _fitted(model, X, y, test, **options):
    start = processor_seconds()
    model.fit(X, y, **options)
    seconds = processor_seconds() - start
    return model.classes_, model.predict_proba(test), seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rival = sys.argv[1]
    waiting = [folder for folder in map(Path, sys.argv[2:]) if not (folder / f"{rival}.npz").exists()]
    for folder in waiting[:1] + waiting:  # The first table runs twice, so that imports are not timed.
        try:
            outcome = globals()[rival](*read_half(folder, "train"), read_half(folder, "test")[0], folder.name)
        except Exception as error:
            print(f"{rival} failed on {folder.name}: {error!r}", file=sys.stderr)
        else:
            keep(folder, rival, *outcome)
