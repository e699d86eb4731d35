"""Cross-validating meta-learners."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.splitting import assign_folds
from metaselect.registry.choice import Choice
from metaselect.registry.components import MetaLearner
from metaselect.studies.selection.metadata import MetaDataset
from metaselect.studies.selection.scores import MOST_FREQUENT, SINGLE_BEST, TIE, filled, lowest

HELD_OUT = "source_held_out"
GIVEN = "given_folds"
MOST_HELD_OUT_SINGLY = 20
REPLACEMENTS = 3


def protocols(problems: pd.DataFrame, folds: int, seed: int) -> dict[str, Ints]:
    """Each problem's fold under every protocol that these problems allow."""
    if "fold" in problems:
        return {GIVEN: pd.factorize(problems["fold"], sort=True)[0]}
    found = {f"{folds}_fold": deal(np.arange(len(problems)), folds, seed)}
    family = pd.factorize(problems["family"], sort=True)[0]
    found[HELD_OUT] = family if family.max() < MOST_HELD_OUT_SINGLY else deal(family, MOST_HELD_OUT_SINGLY, seed)
    return {name: fold for name, fold in found.items() if fold.max() > 0}


def deal(unit: Ints, folds: int, seed: int) -> Ints:
    return assign_folds(np.zeros(len(unit), dtype=np.int64), unit, folds, seed)


def held_out(fold: Ints) -> Iterator[Bools]:
    return (fold == number for number in range(fold.max() + 1))


def predict(learner: Any, complexity: pd.DataFrame, classifiers: pd.Index) -> Floats:
    """A fitted meta-learner's scores, checked, with columns in the order of `classifiers`."""
    scores = learner.predict(complexity)
    values = np.asarray(scores[classifiers] if isinstance(scores, pd.DataFrame) else scores, dtype=float)
    if values.shape != (len(complexity), len(classifiers)) or np.isnan(values).any():
        raise ValueError("predict must return a score that is not NaN for every problem and classifier.")
    return values


class MetaValidation:
    """One protocol's folds. Called with a meta-learner, it gives its picks and what each measure is worth to it."""

    def __init__(self, data: tuple[MetaDataset, Ints], protocol: str, folds: int, seed: int) -> None:
        meta, self.fold = data
        self.complexity, self.errors, self.seed = meta.complexity, filled(meta.errors), seed

    def __call__(self, learner: Choice[MetaLearner]) -> dict[str, Any]:
        errors, measures = self.errors.to_numpy(), self.complexity.shape[1]
        picks = np.empty((1 + measures * REPLACEMENTS, len(errors)), dtype=np.int64)
        for test in held_out(self.fold):
            model = learner.build(self.seed)
            model.fit(self.complexity[~test], self.errors[~test])
            scores = predict(model, self._with_replacements(test), self.errors.columns)
            picks[:, test] = lowest(scores, self.errors[~test]).reshape(len(picks), -1)
        error = errors[np.arange(len(errors)), picks].mean(axis=1)
        importance = error[1:].reshape(measures, REPLACEMENTS).mean(axis=1) - error[0]
        return {"picks": picks[0].tolist(), "importance": importance.tolist()}

    def _with_replacements(self, test: Bools) -> pd.DataFrame:
        """The test problems as they are, then with each measure in turn replaced by training problems' values."""
        values, rng = self.complexity.to_numpy(), np.random.default_rng(self.seed)
        copies = np.tile(values[test], (1 + values.shape[1] * REPLACEMENTS, 1, 1))
        for number, copy in enumerate(copies[1:]):
            copy[:, number // REPLACEMENTS] = rng.choice(values[~test, number // REPLACEMENTS], len(copy))
        return pd.DataFrame(np.concatenate(copies), columns=self.complexity.columns)


def judge(meta: MetaDataset, fold: Ints, picks: dict[str, Any]) -> pd.DataFrame:
    """A row for each selector and problem. Baselines and the rule for tied winners come from the training folds."""
    table = filled(meta.errors)
    errors, count = table.to_numpy(), len(table)
    winner, single_best, most_frequent = np.empty((3, count), dtype=np.int64)
    for test in held_out(fold):
        training = table[~test]
        winner[test] = lowest(errors[test], training)
        single_best[test] = lowest(np.zeros((1, errors.shape[1])), training)[0]
        wins = np.bincount(lowest(errors[~test], training), minlength=errors.shape[1])
        most_frequent[test] = lowest(-wins[None].astype(float), training)[0]
    frames = []
    for selector, chosen in {**picks, SINGLE_BEST: single_best, MOST_FREQUENT: most_frequent}.items():
        regret = errors[np.arange(count), chosen] - errors.min(axis=1)
        columns = {"chosen": table.columns[chosen], "winner": table.columns[winner], "is_winner": winner == chosen}
        frames.append(
            pd.DataFrame(
                {
                    "selector": selector,
                    "problem": table.index,
                    **columns,
                    "is_tied_winner": regret <= TIE,
                    "regret": regret,
                }
            )
        )
    return pd.concat(frames)
