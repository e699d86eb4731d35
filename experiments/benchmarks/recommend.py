"""`MetaSelectClassifier` beside its rivals, with each table's whole family left out of the knowledge base.

Usage: python recommend.py AUTOGLUON_PYTHON RELEASE_FOLDER, where the first is an interpreter that has AutoGluon and
pyarrow, and the second is a checkout of release 0.2.0. Every method trains on one half of a table, on one core, and is
tested on the other. Outcomes are kept in the work folder, so a second run only does what is missing.
"""

import os
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

import metaselect
from common import machine, markdown
from halves import SMALL_ROWS, halve, large_tables, real_tables
from metaselect.studies.knowledge import shipped
from metaselect.studies.recommendation import forecast, plan
from rivals import keep, processor_seconds, read_half

SEED = 0  # The settings were chosen on seed 1, without the families that are set aside.
AUTOGLUON_TABLES = 40
FLOOR = 1e-6
"""Probabilities are raised to this before the log loss is taken, so that one impossible row does not decide."""
FIXED_BLEND = dict.fromkeys(["additive_flexible", "kernel_tight", "forest_smooth", "linear_smooth", "forest_extra"], 1)
"""The best blend of as many members that swapping one at a time found on the tables that were not set aside."""
SHARE_WITH_TIME_SAVED = 0.46
"""With this share of the work, a fixed prior also spends on classifiers the time that it saves on the measures."""
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def knowledge_without(name: str) -> metaselect.MetaDataset:
    problems = shipped().problems
    return shipped().take(~problems["family"].isin(problems.loc[problems["source"] == name, "family"]))


def with_fixed_prior(share, knowledge, X, y, groups):
    """The same procedure where every problem had the mean weights. The time for measuring and for fitting the
    meta-learner is not counted.
    """
    flat = replace(knowledge, weights=knowledge.weights * 0 + knowledge.weights.mean())
    unused = []

    def timed(function):
        def call(*arguments):
            start = processor_seconds()
            result = function(*arguments)
            unused.append(processor_seconds() - start)
            return result

        return call

    with (
        mock.patch.object(plan, "_measured", timed(plan._measured)),
        mock.patch.object(plan, "default_forecaster", timed(plan.default_forecaster)),
        mock.patch.object(plan, "SHARE_OF_WORK", share),
    ):
        return metaselect.MetaSelectClassifier(knowledge=flat).fit(X, y, groups), sum(unused)


METHODS = {
    "default": lambda knowledge, *data: (metaselect.MetaSelectClassifier(knowledge=knowledge).fit(*data), 0),
    "budget 0": lambda knowledge, *data: (metaselect.MetaSelectClassifier(0, knowledge=knowledge).fit(*data), 0),
    "fixed prior": partial(with_fixed_prior, plan.SHARE_OF_WORK),
    "fixed prior, more work": partial(with_fixed_prior, SHARE_WITH_TIME_SAVED),
    "fixed blend": lambda knowledge, *data: (metaselect.BlendClassifier(FIXED_BLEND).fit(*data), 0),
}


def run_method(method: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    if not hasattr(run_method, "is_warm"):
        pima, everything = metaselect.load("sample:pima"), list(shipped().errors)
        run_method.is_warm = metaselect.MetaSelectClassifier(also=everything).fit(pima)
    knowledge, train = knowledge_without(folder.name), read_half(folder, "train")
    forecast._fitted.clear()  # Each call pays for fitting its meta-learner.
    start = processor_seconds()
    model, unused = METHODS[method](knowledge, *train)
    seconds, facts = processor_seconds() - start - unused, {}
    if hasattr(model, "recommendation_"):
        facts = {"expected": [model.recommendation_.expected_error, *model.recommendation_.interval]}
    keep(folder, method, model.classes_, model.predict_proba(read_half(folder, "test")[0]), seconds, **facts)


def run_ours(methods, folders: list[Path]) -> None:
    waiting = [(method, each) for each in folders for method in methods if not (each / f"{method}.npz").exists()]
    with parallel_config("loky", n_jobs=-1, inner_max_num_threads=1):
        Parallel()(delayed(run_method)(*job) for job in waiting)


def run_rival(rival: str, folders: list[Path], python: str = sys.executable, path: str = "") -> None:
    script, environment = Path(__file__).with_name("rivals.py"), os.environ | ONE_THREAD | {"PYTHONPATH": path}
    subprocess.run([python, script, rival, *folders], env=environment, check=True)


def outcomes(folders: list[Path], tables: pd.DataFrame) -> pd.DataFrame:
    """A row for each method that finished each table."""
    rows = []
    for folder in folders:
        y = pd.read_parquet(folder / "test.parquet", columns=["=class"])["=class"].to_numpy()
        for file in folder.glob("*.npz"):
            kept = np.load(file)
            classes, probabilities = kept["classes"], kept["probabilities"]
            of_truth = (probabilities * (y[:, None] == classes)).sum(axis=1)
            error = 100 * np.mean(classes[probabilities.argmax(axis=1)] != y)
            row = {"table": folder.name, "method": file.stem, "error": error, "seconds": float(kept["seconds"])}
            if "expected" in kept:
                expected, low, high = 100 * kept["expected"]
                row |= {"miss": abs(expected - error), "covered": float(low - 1e-9 <= error <= high + 1e-9)}
            rows.append(row | {"log loss": -np.log(np.maximum(of_truth, FLOOR)).mean()})
    return pd.DataFrame(rows).join(tables[["family", "set_aside"]], on="table")


def paired(found: pd.DataFrame, method: str, rival: str) -> dict[str, str]:
    """Means over the tables that both finished, with 95% intervals from resampling families."""
    both = found[found["method"].isin([method, rival])]
    wide = both.pivot(index=["family", "table"], columns="method", values=["error", "log loss", "seconds"]).dropna()
    row = {"method": method, "against": rival, "tables": str(len(wide))}
    for figure, digits in (("error", 2), ("log loss", 4)):
        ours, theirs = wide[figure, method], wide[figure, rival]
        by_family = (ours - theirs).groupby("family")
        count = by_family.ngroups
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 5000)
        low, high = np.quantile(draws @ by_family.sum() / (draws @ by_family.size()), [0.025, 0.975])
        row[figure] = f"{ours.mean():.{digits}f} v {theirs.mean():.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})"
    return row | {"seconds": f"{wide['seconds', method].mean():.2f} v {wide['seconds', rival].mean():.2f}"}


def honesty(found: pd.DataFrame) -> str:
    means = found[found["method"].isin(["default", "budget 0"])].groupby("method")[["miss", "covered"]].mean()
    rows = means.itertuples()
    return markdown([{"method": name, "miss": f"{miss:.2f}", "covered": f"{share:.1%}"} for name, miss, share in rows])


def beside_skrub(found: pd.DataFrame) -> str:
    ours, theirs = (found[found["method"] == name].set_index("table") for name in ("default", "skrub"))
    change, cost = ours["log loss"] / theirs["log loss"] - 1, ours["seconds"] / theirs["seconds"]
    rows = [
        {
            "table": name + "*" * bool(ours["set_aside"][name]),
            "error": f"{ours['error'][name]:.2f} v {theirs['error'][name]:.2f}",
            "log loss": f"{ours['log loss'][name]:.4f} v {theirs['log loss'][name]:.4f}",
            "change": f"{change[name]:+.1%}",
            "seconds": f"{ours['seconds'][name]:.1f} v {theirs['seconds'][name]:.1f}",
        }
        for name in ours.index
    ]
    return (
        f"{markdown(rows)}\n\nChange in log loss: mean {change.mean():+.1%}, median {change.median():+.1%}, "
        f"of the means {ours['log loss'].mean() / theirs['log loss'].mean() - 1:+.1%}. "
        f"Time: mean ratio {cost.mean():.1f}, ratio of the sums {ours['seconds'].sum() / theirs['seconds'].sum():.1f}."
    )


def report(small: pd.DataFrame, large: pd.DataFrame) -> None:
    rivals = ["release", "autogluon", "skrub", "fixed prior", "fixed prior, more work"]
    pairs = [*(("default", rival) for rival in rivals), ("budget 0", "fixed blend")]
    for title, part in {"All small tables": small, "Set aside": small[small["set_aside"]]}.items():
        with_rivals = [pair for pair in pairs if set(pair) <= set(part["method"])]
        if with_rivals:
            print(title, markdown([paired(part, *pair) for pair in with_rivals]), honesty(part), sep="\n\n")
    print("Large tables", beside_skrub(large), honesty(large), sep="\n\n")


if __name__ == "__main__":
    autogluon_python, release = sys.argv[1], Path(sys.argv[2]).resolve()
    os.environ.update(ONE_THREAD)
    tables, large = real_tables(), large_tables()
    small_halves, large_halves = halve(tables, "small", SEED, SMALL_ROWS), halve(large, "large", SEED)
    drawn = tables.query("set_aside").sample(AUTOGLUON_TABLES, random_state=SEED).index
    run_rival("autogluon", [each for each in small_halves if each.name in drawn], autogluon_python)
    run_rival("release", small_halves, path=os.pathsep.join([str(release), str(release / "plugins")]))
    run_rival("skrub", small_halves + large_halves)
    run_ours(METHODS, small_halves)
    run_ours(["default"], large_halves)
    print(machine("skrub"))
    report(outcomes(small_halves, tables), outcomes(large_halves, large))
