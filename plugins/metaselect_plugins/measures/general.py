"""Counts of rows, columns and classes (Michie et al. 1994), under pymfe's names."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Problem


def distinct_counts(problem: Problem) -> NDArray:
    """Of each of the table's columns. Gaps are no value."""
    return 1 + (np.diff(np.sort(problem.table.values.T), axis=1) > 0).sum(axis=1)


def _rows(problem: Problem) -> float:
    return float(problem.full_counts.sum())


def _categorical(problem: Problem) -> int:
    return len(problem.table.categories)


def _numeric(problem: Problem) -> int:
    return problem.features - _categorical(problem)


def _ratio(above: int, below: int) -> float:
    return above / below if below else np.nan


_measure = partial(Measure, family="general")
MEASURES = [
    _measure("nr_inst", _rows, "Number of rows", higher_is_harder=False),
    _measure("nr_attr", lambda problem: problem.features, "Number of columns"),
    _measure("nr_class", lambda problem: len(problem.counts), "Number of classes"),
    _measure("nr_cat", _categorical, "Number of categorical columns"),
    _measure("nr_num", _numeric, "Number of numeric columns"),
    _measure(
        "nr_bin", lambda problem: (problem.shared(distinct_counts) == 2).sum(), "Number of columns with two values"
    ),
    _measure("attr_to_inst", lambda problem: problem.features / _rows(problem), "Columns per row"),
    _measure(
        "inst_to_attr", lambda problem: _rows(problem) / problem.features, "Rows per column", higher_is_harder=False
    ),
    _measure(
        "cat_to_num", lambda problem: _ratio(_categorical(problem), _numeric(problem)), "Categorical per numeric column"
    ),
    _measure(
        "num_to_cat", lambda problem: _ratio(_numeric(problem), _categorical(problem)), "Numeric per categorical column"
    ),
    _measure("freq_class", lambda problem: problem.full_counts / _rows(problem), "Each class's share of the rows"),
]
