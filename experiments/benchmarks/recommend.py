"""`recommend` on the real tables of the corpus, each with its whole family left out of the knowledge base.

A table of at most 2,400 rows is halved, with identical rows on one side. Every method chooses and trains on one half,
on one core, and is tested on the other.
"""

import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

import metaselect
from common import data_folder, machine, markdown
from metaselect.data import splitting
from metaselect.evaluation.validation import Validation
from metaselect.registry.lookup import installed
from metaselect.studies.knowledge import shipped
from metaselect.studies.selection.scores import filled

SEED = 0  # The defaults were chosen on seeds 1 and 2, without the families set aside.
FLAML_TABLES = 40
FULL, SINGLE, DEFAULT, ZERO = "5-fold CV of all", "single best", "`recommend`", "`recommend`, budget 0"


def halves(name: str) -> tuple:
    dataset = metaselect.load(data_folder() / f"corpus/{name}.csv.gz").in_canonical_order()
    dataset = splitting.sample(dataset, 2400, SEED)
    side = splitting.assign_folds(dataset.labels, splitting.units(dataset), 2, SEED)
    return dataset.take(side == 0), dataset.take(side == 1)


def timed(function, *arguments, **options) -> tuple:
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def knowledge_without(family: str) -> metaselect.MetaDataset:
    warnings.simplefilter("ignore")
    if not hasattr(knowledge_without, "warm"):
        knowledge_without.warm = metaselect.recommend(metaselect.load("sample:iris"))
    return shipped().take(shipped().problems["family"] != family)


def best_three(errors: pd.DataFrame) -> list[str]:
    """Each is the one that most lowers the mean of the best error so far."""
    chosen: list[str] = []
    for _ in range(3):
        chosen.append(min(errors, key=lambda name: errors[[*chosen, name]].min(axis=1).mean()))
    return chosen


def trial(name: str, family: str) -> pd.DataFrame:
    (train, test), knowledge = halves(name), knowledge_without(family)
    known, validation = filled(knowledge.errors), Validation(train, 5, 0)
    portfolio = {
        each.label: each for each in installed().choose_all(metaselect.Classifier, knowledge.recipe["classifiers"])
    }
    tried = {label: timed(validation, portfolio[label]) for label in known.mean().sort_values().index}

    def by_validation(labels) -> tuple:
        return min(labels, key=lambda label: tried[label][0].error), sum(tried[label][1] for label in labels)

    picks = {"always a random forest": ("random_forest", 0), SINGLE: (known.mean().idxmin(), 0)}
    picks["a fixed three, then CV"] = by_validation(best_three(known))
    picks[FULL], results = by_validation(list(tried)), {}
    for method, options in {
        "the paper's 1-NN": {"budget": 0, "meta_learner": "knn"},
        ZERO: {"budget": 0},
        DEFAULT: {},
    }.items():
        # A new copy of the base, so that each call pays for fitting its meta-learner.
        results[method], seconds = timed(metaselect.recommend, train, knowledge=knowledge.take(slice(None)), **options)
        picks[method] = results[method].best, seconds

    winners = {label for label, _ in picks.values()}
    errors = {label: 1 - portfolio[label].build().fit(train.X, train.y).score(test.X, test.y) for label in winners}
    table = pd.DataFrame(
        [(errors[label], seconds) for label, seconds in picks.values()], list(picks), ["error", "seconds"]
    )
    for method in (ZERO, DEFAULT):
        result, error = results[method], table.loc[method, "error"]
        table.loc[method, ["miss", "covered"]] = (
            abs(result.expected_error - error),
            float(result.interval[0] <= error <= result.interval[1]),
        )
    return table.assign(table=name, family=family).reset_index(names="method")


def beside_flaml(name: str, family: str) -> pd.DataFrame:
    from flaml import AutoML

    (train, test), knowledge = halves(name), knowledge_without(family)
    ours, our_seconds = timed(metaselect.MetaSelectClassifier(knowledge=knowledge).fit, train.X, train.y)
    theirs = AutoML(task="classification", metric="accuracy", time_budget=10, n_jobs=1, verbose=0, seed=SEED)
    _, their_seconds = timed(theirs.fit, train.X, train.y)
    errors = [np.mean(np.asarray(model.predict(test.X)) != test.y.to_numpy()) for model in (ours, theirs)]
    methods = ["`MetaSelectClassifier`", "FLAML, 10 s"]
    return pd.DataFrame(
        {"method": methods, "error": errors, "seconds": [our_seconds, their_seconds], "table": name, "family": family}
    )


def against(trials: pd.DataFrame, baseline: str) -> str:
    """Means over tables, with paired 95% intervals from resampling families."""
    errors = 100 * trials.pivot(index=["family", "table"], columns="method", values="error")
    by_family = errors.sub(errors[baseline], axis=0).groupby("family")
    count = by_family.ngroups
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 5000)
    draws = pd.DataFrame(
        weights @ by_family.sum().to_numpy() / (weights @ by_family.size().to_numpy())[:, None], columns=errors.columns
    )
    seconds, rows = trials.groupby("method", sort=False)["seconds"].mean(), []
    for method in seconds.index:
        (low, high), mean = draws[method].quantile([0.025, 0.975]), errors[method].mean()
        row = {"method": method, "test error": f"{mean:.2f}%"}
        row["difference (95% interval)"] = f"{mean - errors[baseline].mean():+.2f} ({low:+.2f} to {high:+.2f})" * (
            method != baseline
        )
        if SINGLE in errors:
            low, high = (draws[SINGLE] - draws[method]).quantile([0.025, 0.975])
            gain = f"{errors[SINGLE].mean() - mean:+.2f} ({low:+.2f} to {high:+.2f})"
            row["gain over the single best"] = gain * (method != SINGLE)
        rows.append(row | {"time": f"{seconds[method]:.2f} s, {seconds[method] / seconds[baseline]:.1%}"})
    return f"{len(errors)} tables of {count} families\n\n{markdown(rows)}"


def forecasts(trials: pd.DataFrame) -> str:
    means = trials.dropna().groupby("method")[["miss", "covered"]].mean()
    return markdown(
        [
            {"method": name, "mean miss": f"{100 * miss:.2f}", "covered": f"{covered:.1%}"}
            for name, miss, covered in means.itertuples()
        ]
    )


if __name__ == "__main__":
    real = pd.read_csv(data_folder() / "corpus-index.csv").query("synthetic == 'no'")
    families = np.sort(real["family"].unique())
    set_aside = np.random.default_rng(0).permutation(families)[: len(families) // 3]
    print(machine("flaml"))
    with parallel_config("loky", n_jobs=-1, inner_max_num_threads=1):
        trials = pd.concat(Parallel()(delayed(trial)(*row) for row in real[["name", "family"]].to_numpy()))
        for title, part in {"All": trials, "Set aside": trials[trials["family"].isin(set_aside)]}.items():
            print(title, against(part, FULL), forecasts(part), sep="\n", flush=True)
        drawn = real.sample(FLAML_TABLES, random_state=SEED)[["name", "family"]].to_numpy()
        print(against(pd.concat(Parallel()(delayed(beside_flaml)(*row) for row in drawn)), "FLAML, 10 s"))
