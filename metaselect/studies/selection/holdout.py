"""Cross-validating meta-learners, and judging their picks beside baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Bools, Floats, Ints
from metaselect.evaluation.folds import deal, held_out
from metaselect.execution.task import Record, Work
from metaselect.registry.choice import Choice
from metaselect.registry.components import MetaLearner
from metaselect.studies.meta_dataset import MetaDataset
from metaselect.studies.selection.scores import MOST_FREQUENT, SINGLE_BEST, TIE, lowest, with_failures_last

HELD_OUT = "source_held_out"
GIVEN = "given_folds"
MOST_HELD_OUT_SINGLY = 20
REPLACEMENTS = 3
"""How often each measure is replaced by noise to find its importance (Breiman 2001)."""
SHUFFLED_PICKS, MOST_SHUFFLES = 500, 5
"""The measures are shuffled among the problems until there are this many picks, so a small study is shuffled more."""


def protocols(problems: pd.DataFrame, folds: int, seed: int) -> dict[str, Ints]:
    """Each problem's fold under every protocol that these problems allow."""
    if "fold" in problems:
        return {GIVEN: pd.factorize(problems["fold"], sort=True)[0]}
    found = {f"{folds}_fold": deal(np.arange(len(problems)), folds, seed)}
    family = pd.factorize(problems["family"], sort=True)[0]
    found[HELD_OUT] = family if family.max() < MOST_HELD_OUT_SINGLY else deal(family, MOST_HELD_OUT_SINGLY, seed)
    return {name: fold for name, fold in found.items() if fold.max() > 0}


def protocol_name(protocol: str) -> str:
    """What pages and charts call it."""
    named = {HELD_OUT: "each family held out", GIVEN: "the scenario's folds"}
    return named.get(protocol, f"{protocol.replace('_', '-')} cross-validation")


def predict(learner: Any, complexity: pd.DataFrame, classifiers: pd.Index) -> Floats:
    """A fitted meta-learner's scores, checked, with columns in the order of `classifiers`."""
    scores = learner.predict(complexity)
    values = np.asarray(scores[classifiers] if isinstance(scores, pd.DataFrame) else scores, dtype=float)
    if values.shape != (len(complexity), len(classifiers)) or np.isnan(values).any():
        raise ValueError("predict must return a score that is not NaN for every problem and classifier.")
    return values


@dataclass(frozen=True)
class Picks(Record):
    """The classifiers that a meta-learner chose for held-out problems, as column numbers."""

    chosen: Ints
    with_shuffled_measures: Ints
    """A row for each shuffle. It shows what the meta-learner reaches when the measures say nothing."""
    importance: Floats
    """For each measure, the rise in regret when it is replaced by noise."""


class MetaValidation(Work[Picks]):
    """One protocol's folds. Called with a meta-learner, it gives its picks."""

    kind = "meta-learner"

    def __init__(self, meta: MetaDataset, fold: Sequence[int], seed: int) -> None:
        self.complexity, self.errors = meta.complexity, with_failures_last(meta.errors)
        self.fold, self.seed = np.array(fold), seed

    def __call__(self, choice: Choice[MetaLearner]) -> Picks:
        (count, measures), rng = self.complexity.shape, np.random.default_rng(self.seed)
        picks = self._picks(choice, self.complexity, REPLACEMENTS)
        mean_error = self.errors.to_numpy()[np.arange(count), picks].mean(axis=1)
        importance = mean_error[1:].reshape(measures, REPLACEMENTS).mean(axis=1) - mean_error[0]
        shuffles = [
            self._picks(choice, self.complexity.iloc[rng.permutation(count)].set_axis(self.complexity.index), 0)[0]
            for _ in range(min(MOST_SHUFFLES, -(-SHUFFLED_PICKS // count)))
        ]
        return Picks(picks[0], np.array(shuffles), importance)

    def _picks(self, choice: Choice[MetaLearner], complexity: pd.DataFrame, replacements: int) -> Ints:
        """A first row of picks for the problems as they are, and one more for each replacement of each measure."""
        picks = np.empty((1 + complexity.shape[1] * replacements, len(complexity)), dtype=np.int64)
        for test in held_out(self.fold):
            model = choice.build(self.seed)
            model.fit(complexity[~test], self.errors[~test])
            scores = predict(model, self._with_replacements(complexity, test, replacements), self.errors.columns)
            picks[:, test] = lowest(scores, self.errors[~test]).reshape(len(picks), -1)
        return picks

    def _with_replacements(self, complexity: pd.DataFrame, test: Bools, replacements: int) -> pd.DataFrame:
        """The test problems as they are, then with each measure in turn drawn from the training problems' values."""
        values, rng = complexity.to_numpy(), np.random.default_rng(self.seed)
        copies = np.tile(values[test], (1 + values.shape[1] * replacements, 1, 1))
        for number, copy in enumerate(copies[1:]):
            measure = number // replacements
            copy[:, measure] = rng.choice(values[~test, measure], len(copy))
        return pd.DataFrame(np.concatenate(copies), columns=complexity.columns)


def judge(meta: MetaDataset, fold: Ints, picks: Mapping[str, Picks]) -> pd.DataFrame:
    """A row for each selector and problem.

    The single best is the best fixed classifier over all scored problems. Chosen from the training folds, it would flip
    to the worse of two close leaders whenever the other's problems are held out. Any constant would seem to beat it.
    """
    table = with_failures_last(meta.errors)
    errors, rows, classifiers = table.to_numpy(), np.arange(len(table)), table.shape[1]
    regret = errors - errors.min(axis=1, keepdims=True)
    winner, most_frequent = np.empty((2, len(table)), dtype=np.int64)
    for test in held_out(fold):
        training = table[~test]
        winner[test] = lowest(errors[test], training)
        wins = np.bincount(lowest(errors[~test], training), minlength=classifiers)
        most_frequent[test] = lowest(-wins[None].astype(float), training)[0]
    single_best = np.repeat(lowest(np.zeros((1, classifiers)), table), len(table))

    chosen_by = {label: (found.chosen, found.with_shuffled_measures) for label, found in picks.items()}
    chosen_by |= {SINGLE_BEST: (single_best, single_best[None]), MOST_FREQUENT: (most_frequent, most_frequent[None])}
    frames = []
    for selector, (chosen, shuffled) in chosen_by.items():
        columns = {
            "selector": selector,
            "problem": table.index,
            "chosen": table.columns[chosen],
            "winner": table.columns[winner],
            "is_winner": winner == chosen,
            "is_tied_winner": regret[rows, chosen] <= TIE,
            "regret": regret[rows, chosen],
            "shuffled_regret": regret[rows, shuffled].mean(axis=0),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames)
