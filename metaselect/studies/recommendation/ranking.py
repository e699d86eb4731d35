"""The table of single classifiers, as they were tested or else forecast."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from metaselect.evaluation.assessment import mean_and_error
from metaselect.evaluation.scores import ACCURACY, BALANCED_ACCURACY, Score
from metaselect.studies.recommendation.evidence import Evidence, Single
from metaselect.studies.recommendation.plan import Plan

ONE_IN_FOUR = 0.674
"""The normal quantile within which a classifier has one chance in four of being the better."""
COLUMNS = [
    *("classifier", "weight", "expected_error", "low", "high", "status", "folds"),
    *("cv_error", "cv_balanced_error", "cv_log_loss", "forecast_error", "forecast_weight", "tied_with_best"),
]


def best_tested(evidence: Evidence) -> str:
    """By log loss, which tells classifiers apart with fewer rows than any other score."""
    finalists = {name: each for name, each in evidence.singles.items() if each.rows == evidence.rows}
    return min(finalists, key=lambda name: finalists[name].assessment.log_loss)


def tested_ranking(plan: Plan, blend: Mapping[str, float], evidence: Evidence, error: Score) -> pd.DataFrame:
    best = evidence.singles[best_tested(evidence)]
    rows = {name: _tested_row(single, best, error) for name, single in evidence.singles.items()}
    tested = pd.DataFrame.from_dict(rows, "index").sort_values(["rows", "cv_log_loss"], ascending=[False, True])
    untested = plan.errors.drop(tested.index).sort_values(kind="stable").to_frame("expected_error")
    untested = untested.assign(status="predicted", folds=0, tied_with_best=False)
    return _completed(pd.concat([tested, untested]) if len(untested) else tested, plan, blend)


def _tested_row(single: Single, best: Single, error: Score) -> dict[str, Any]:
    assessment, is_finalist = single.assessment, single.rows == best.rows
    row: dict[str, Any] = dict(zip(("expected_error", "low", "high"), assessment.expected(error), strict=True))
    row |= {"status": "verified" if is_finalist else "stopped early", "folds": single.folds, "rows": single.rows}
    row |= {
        "cv_error": assessment.loss(Score(ACCURACY)),
        "cv_balanced_error": assessment.loss(Score(BALANCED_ACCURACY)),
    }
    gap, spread = np.inf, 0.0
    if is_finalist:
        gap, spread = mean_and_error(assessment.row_log_losses - best.assessment.row_log_losses, assessment.truth)
    return row | {"cv_log_loss": assessment.log_loss, "tied_with_best": gap <= ONE_IN_FOUR * spread}


def forecast_ranking(plan: Plan, blend: Mapping[str, float], rows: float) -> pd.DataFrame:
    """Here a tie is a classifier whose forecast error lies within a tenth of the best's interval."""
    table = plan.intervals(rows).rename(columns={"loss": "expected_error"})
    table = table.loc[plan.order.sort_values(kind="stable").index]
    best = table.iloc[0]
    is_tied = (table["expected_error"] - best["expected_error"]).abs() <= (best["high"] - best["low"]) / 10
    return _completed(table.assign(status="predicted", folds=0, tied_with_best=is_tied), plan, blend)


def _completed(table: pd.DataFrame, plan: Plan, blend: Mapping[str, float]) -> pd.DataFrame:
    weights = [blend.get(name, 0.0) for name in table.index]
    table = table.assign(weight=weights, forecast_error=plan.errors, forecast_weight=plan.weights)
    return table.reset_index(names="classifier").reindex(columns=COLUMNS)
