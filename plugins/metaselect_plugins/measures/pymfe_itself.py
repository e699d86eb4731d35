"""pymfe itself, if it is installed, for its other groups and for its exact numbers."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

lazy from pymfe.mfe import MFE

from metaselect import Encoding, Measure, Problem


def pymfe(problem: Problem, groups: Sequence[str] | str = "default", **options: Any) -> dict[str, float]:
    """`groups` and the options are those of `pymfe.mfe.MFE`. It gets the unscaled table with its gaps filled."""
    table = problem.dataset.table.take(problem.order)
    numeric = table.select(table.numeric.tolist())
    X = table.values.astype(object)
    X[:, table.numeric] = Encoding(numeric, "none")(numeric)
    for j in table.categories:
        X[:, j] = table.codes(j).astype(str)
    extractor = MFE(groups=groups, **{"random_state": problem.seed, **options})
    extractor.fit(
        X if table.categories else X.astype(float),
        problem.y.copy(),
        cat_cols=list(table.categories) or None,
        suppress_warnings=True,
    )
    names, values = extractor.extract(suppress_warnings=True)
    return {name: float(value) for name, value in zip(names, values, strict=True)}


MEASURES = [Measure("pymfe", pymfe, "The values that pymfe itself gives", family="pymfe")] if find_spec("pymfe") else []
