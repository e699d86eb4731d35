"""How often a selector seems to gain when the measures are noise and two classifiers are nearly tied."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from common import markdown
from metaselect import MetaDataset
from metaselect.evaluation.evaluator import Evaluator
from metaselect.execution.executor import Executor
from metaselect.studies.selection.study import Settings, compare_selectors

STUDIES = 200
MEAN_ERRORS = {"leader": 0.2, "runner_up": 0.201, "third": 0.24, "last": 0.3}


def study(seed: int) -> pd.DataFrame:
    """5 to 20 families of 2 to 6 problems, which resemble each other in their errors and in their measures."""
    rng = np.random.default_rng(seed)
    family = np.repeat(np.arange(count := rng.integers(5, 21)), rng.integers(2, 7, count))

    def by_family(columns: int) -> np.ndarray:
        return rng.normal(size=(count, columns))[family] + 0.5 * rng.normal(size=(len(family), columns))

    index = pd.Index([f"problem {k}" for k in range(len(family))], name="problem")
    problems = pd.DataFrame({"source": family.astype(str), "family": family.astype(str)}, index)
    errors = pd.DataFrame(np.array([*MEAN_ERRORS.values()]) + 0.02 * by_family(4), index, list(MEAN_ERRORS))
    meta = MetaDataset(problems, pd.DataFrame(by_family(5), index).add_prefix("noise "), errors)
    scores = compare_selectors({0: meta}, Settings(meta_folds=2), Evaluator(Executor())).scores
    return scores.query("protocol == 'source_held_out'").assign(study=seed, gains=scores["gap_closed_low"] > 0)


if __name__ == "__main__":
    scores = pd.concat(Parallel(-1)(delayed(study)(seed) for seed in range(STUDIES)))
    shares = {**scores.groupby("selector")["gains"].mean(), "any": scores.groupby("study")["gains"].any().mean()}
    print(markdown([{"selector": name, "studies with a gain": f"{share:.1%}"} for name, share in shares.items()]))
