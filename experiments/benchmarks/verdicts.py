"""The verdict, the suspects and the leaks of `profile` on the real tables of the corpus.

Run recommend.py first. Its outcomes on the test halves give each table's held-out AUC and the error that it expects.
"""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

import metaselect
from common import machine
from halves import SMALL_ROWS, halve, real_tables
from metaselect.data.dataset import Dataset
from metaselect.studies.leaks import SingleColumns
from rivals import read_half

SEED = 0  # The thresholds were chosen on seed 1, without the families that are set aside.
FLIPPED, LEAK_NOISE = 0.05, 0.03


def whole(folder: Path) -> tuple:
    (X, y, groups), (more, labels, others) = read_half(folder, "train"), read_half(folder, "test")
    groups = None if groups is None else np.concatenate([groups, others])
    return pd.concat([X, more], ignore_index=True), np.concatenate([y, labels]), groups


def flip(y: np.ndarray, share: float, rng) -> np.ndarray:
    rows, noisy = rng.choice(len(y), max(1, round(share * len(y))), replace=False), y.copy()
    noisy[rows] = (y[rows] + rng.integers(1, y.max() + 1, len(rows))) % (y.max() + 1)
    return noisy


def verdicts(folder: Path, rng) -> dict:
    (X, y, groups), truth, model = (
        read_half(folder, "train"),
        read_half(folder, "test")[1],
        np.load(folder / "default.npz"),
    )
    real, shuffled = (metaselect.profile(X, labels, "N3", groups=groups) for labels in (y, rng.permutation(y)))
    columns = zip(model["classes"], model["probabilities"].T, strict=True)
    auc = np.mean([roc_auc_score(truth == code, column) for code, column in columns if code in truth])
    X, labels, groups = whole(folder)
    is_silent = metaselect.profile(X, labels, "N3", groups=groups).judgement.grade == "No clear signal"
    return {
        "missed signal": is_silent if len(y) + len(truth) >= 200 and auc >= 0.65 else np.nan,
        "silent on shuffled": shuffled.judgement.grade == "No clear signal",
        "gap to recommend": abs(real.expected_error - model["expected"][0]),
    }


def by_cleanlab(X, y) -> tuple:
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores
    from sklearn.model_selection import KFold

    table = metaselect.Table.of(X)
    rows, probabilities = metaselect.Encoding(table, "none")(table), np.zeros((len(y), y.max() + 1))
    for train, test in KFold(5, shuffle=True, random_state=0).split(rows):
        model = HistGradientBoostingClassifier(random_state=0).fit(rows[train], y[train])
        probabilities[np.ix_(test, model.classes_)] = model.predict_proba(rows[test])[:, : len(model.classes_)]
    return -get_label_quality_scores(y, probabilities), find_label_issues(y, probabilities, n_jobs=1)


def suspects(folder: Path, rng, with_cleanlab: bool) -> dict:
    X, y, groups = whole(folder)
    clean, counts = metaselect.profile(X, y, "N3", groups=groups), np.bincount(y)
    listed = np.bincount(y[clean.suspects["row"] - 1], minlength=len(counts))
    facts = {"listed untouched": listed.sum() / len(y), "over a quarter": (listed > counts / 4)[counts >= 20].any()}
    noisy, start = flip(y, FLIPPED, rng), time.process_time()
    found, is_wrong = metaselect.profile(X, noisy, "N3", groups=groups), noisy != y
    rows, middle = found.suspects["row"] - 1, time.process_time()
    facts |= {"seconds": middle - start, "average precision": average_precision_score(is_wrong, found.rows["hardness"])}
    facts |= {"wrong": is_wrong.sum(), "listed": len(rows), "hits": is_wrong[rows].sum()}
    if with_cleanlab:
        ranking, flagged = by_cleanlab(X, noisy)
        facts |= {"cleanlab seconds": time.process_time() - middle}
        facts |= {"cleanlab average precision": average_precision_score(is_wrong, ranking)}
        facts |= {"cleanlab listed": flagged.sum(), "cleanlab hits": is_wrong[flagged].sum()}
    return facts


def leaks(folder: Path, rng) -> dict:
    X, y, groups = whole(folder)
    noisy, marked = flip(y, LEAK_NOISE, rng), np.argsort(-np.bincount(y), kind="stable")[1]
    planted = {
        "exact value": y + rng.uniform(0, 0.5, len(y)),
        "noisy value": noisy + rng.uniform(0, 0.5, len(y)),
        "exact gap": np.where(y == marked, np.nan, rng.normal(size=len(y))),
        "noisy gap": np.where(noisy == marked, np.nan, rng.normal(size=len(y))),
    }

    def named(table: pd.DataFrame) -> list[str]:
        return [each.column for each in SingleColumns(Dataset.of(table, y, groups).in_canonical_order(), 0).leaks]

    model, truth = np.load(folder / "default.npz"), read_half(folder, "test")[1]
    error = np.mean(model["classes"][model["probabilities"].argmax(axis=1)] != truth)
    found = {f"leak by {kind}": "planted" in named(X.assign(planted=column)) for kind, column in planted.items()}
    return found | {"named untouched": ", ".join(named(X)), "has room": error >= 0.1}


def trial(folder: Path, is_set_aside: bool) -> dict:
    """cleanlab is slow, so it runs only on the tables that are set aside."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(SEED)
    return verdicts(folder, rng) | suspects(folder, rng, is_set_aside) | leaks(folder, rng)


def report(found: pd.DataFrame) -> None:
    means = found.drop(columns="named untouched").astype(float).mean()
    print(f"{len(found)} tables", means.round(4).to_string(), sep="\n")
    for who in ("", "cleanlab ") if "cleanlab hits" in found else ("",):
        hits = means[f"{who}hits"]
        print(f"{who}list: precision {hits / means[f'{who}listed']:.1%}, recall {hits / means['wrong']:.1%}")
    with_room = found[found["has room"]].filter(like="leak by")
    print(f"On the {len(with_room)} tables with an error of 10% or more:", with_room.mean().round(3).to_dict())
    print("Missed:", list(found.index[found["missed signal"] == 1]))
    print("Named:", found["named untouched"][found["named untouched"] != ""].to_dict())


def added_seconds(rows: int) -> float:
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(rows, 20))
    measured = metaselect.profile(X, X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=rows) > 0)
    start = time.perf_counter()
    _ = measured.verdict, measured.features, measured.suspects
    return time.perf_counter() - start


if __name__ == "__main__":
    tables = real_tables()
    jobs = zip(halve(tables, "small", SEED, SMALL_ROWS), tables["set_aside"], strict=True)
    with parallel_config("loky", n_jobs=-1, inner_max_num_threads=1):
        outcomes = Parallel()(delayed(trial)(*job) for job in jobs)
    print(machine("cleanlab"))
    found = pd.DataFrame(outcomes, tables.index)
    report(found.drop(columns=list(found.filter(like="cleanlab"))))
    report(found[tables["set_aside"]])
    added_seconds(1000)
    print({rows: f"{added_seconds(rows):.2f} s" for rows in (1000, 100_000)})
