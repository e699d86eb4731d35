"""How well single features, or one direction, tell the classes apart (Lorena et al. 2019, section 2.1)."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from metaselect import Measure, Pair, Problem, kernel, subroutine

INSIDE, STALE = 4, 5
"""The rows of `tally` that count the rows inside each column's overlap, and that list the columns to survey."""


def fisher_ratios(problem: Problem) -> NDArray:
    """Each column's scatter between the classes over its scatter within them."""
    return _ratio(*problem.scatter)


def _ratio(signal: NDArray, noise: NDArray) -> NDArray:
    return np.divide(signal, noise, out=np.where(signal > 0, np.inf, 0.0), where=noise > 0)


def f1(problem: Problem) -> float:
    return 1 / (1 + fisher_ratios(problem).max(initial=0))


def _f1_raw(pair: Pair) -> float:
    return _ratio((pair.a.mean - pair.b.mean) ** 2, pair.a.variance + pair.b.variance).max(initial=0)


def _f1v(pair: Pair) -> float:
    """Through least squares on the class, which needs no inverse.

    With rows weighted as in the pooled covariance, the squared error is 1 / (ratio + 1 / a's total + 1 / b's total).
    """
    counts = len(pair.a.X), len(pair.b.X)
    totals = [count**2 / max(count - 1, 1) / pair.size for count in counts]
    weight = np.array([totals[0] / counts[0], totals[1] / counts[1]]).repeat(counts)
    error = weight @ pair.residuals(weight) ** 2 / 4
    return 0.0 if error < 1e-14 else 1 / (1 + max(0.0, 1 / error - 1 / totals[0] - 1 / totals[1]))


def _f2(pair: Pair) -> float:
    (low, high), span = pair.overlap, pair.span
    return float((np.maximum(high - low, 0)[span > 0] / span[span > 0]).prod())


def _unseparated(pair: Pair, most_columns: int) -> NDArray:
    """The rows still in the overlap after using up to this many columns, best first."""
    varying, width = pair.varying, len(pair.a.mean)
    left, limits, tally = np.ones(pair.size, np.bool_), np.zeros((4, width)), np.zeros((6, width), np.int64)
    _narrow(pair.a.X, pair.b.X, varying, min(most_columns, int(np.count_nonzero(varying))), left, limits, tally)
    return left


@kernel
def _narrow(
    a: NDArray, b: NDArray, unused: NDArray, most_columns: int, left: NDArray, limits: NDArray, tally: NDArray
) -> None:
    """A column's overlap changes only when the last row on one of its limits leaves, so only then is it surveyed."""
    remaining = len(left)
    for _ in range(most_columns):
        _survey(a, b, left, unused, limits, tally)
        best = -1
        for j in range(len(unused)):
            if unused[j] and (best < 0 or tally[INSIDE, j] < tally[INSIDE, best]):
                best = j
        if tally[INSIDE, best] == remaining:
            break
        low, high, unused[best] = max(limits[0, best], limits[1, best]), min(limits[2, best], limits[3, best]), False
        for i in range(len(left)):
            row, side = (a[i], 0) if i < len(a) else (b[i - len(a)], 1)
            if left[i] and not low <= row[best] <= high:
                left[i], remaining = False, remaining - 1
                for j in range(len(unused)):
                    _tally(row[j], side, j, -1, limits, tally)


@subroutine
def _survey(a: NDArray, b: NDArray, left: NDArray, unused: NDArray, limits: NDArray, tally: NDArray) -> None:
    """`limits` holds the least of a and b, then their greatest; `tally` the rows on each limit, and those inside."""
    count = 0
    for j in range(len(unused)):
        if unused[j] and not (tally[0, j] and tally[1, j] and tally[2, j] and tally[3, j]):
            tally[STALE, count], count = j, count + 1
            for k in range(4):
                limits[k, j], tally[k, j] = np.inf if k < 2 else -np.inf, 0
            tally[INSIDE, j] = 0
    for knows_limits in range(2 if count else 0):
        for i in range(len(left)):
            row, side = (a[i], 0) if i < len(a) else (b[i - len(a)], 1)
            for place in range(count * left[i]):
                j = tally[STALE, place]
                if knows_limits:
                    _tally(row[j], side, j, 1, limits, tally)
                else:
                    limits[side, j] = min(limits[side, j], row[j])
                    limits[2 + side, j] = max(limits[2 + side, j], row[j])


@subroutine
def _tally(value: float, side: int, j: int, change: int, limits: NDArray, tally: NDArray) -> None:
    tally[side, j] += change * (value == limits[side, j])
    tally[2 + side, j] += change * (value == limits[2 + side, j])
    tally[INSIDE, j] += change * ((value >= limits[1 - side, j]) & (value <= limits[3 - side, j]))


def _overlapping(problem: Problem, most_columns: int | None) -> dict[Pair, NDArray]:
    """For each pair, the rows that no column, or none of its best few, can separate."""
    return {pair: _unseparated(pair, most_columns or len(pair.a.mean)) for pair in problem.pairs}


def _overlap_share(problem: Problem, most_columns: int | None) -> float:
    rows = problem.shared(_overlapping, most_columns)
    return problem.mean_over_pairs(lambda pair: np.count_nonzero(rows[pair]) / pair.size)


def _overlap_rows(problem: Problem, most_columns: int | None) -> NDArray:
    rows = problem.shared(_overlapping, most_columns)
    return problem.rows_over_pairs(lambda pair: rows[pair])


def f1_raw(problem: Problem) -> float:
    return problem.mean_over_pairs(_f1_raw)


def f1v(problem: Problem) -> float:
    return problem.mean_over_pairs(_f1v)


def f2(problem: Problem) -> float:
    return problem.mean_over_pairs(_f2)


def f3(problem: Problem) -> float:
    return _overlap_share(problem, 1)


def f3_raw(problem: Problem) -> float:
    return 1 - f3(problem)


def f4(problem: Problem) -> float:
    return _overlap_share(problem, None)


_measure = partial(Measure, family="feature", default=True, is_normalised=True)
_raw = partial(Measure, family="feature", default=True, higher_is_harder=False)
MEASURES = [
    _measure("F1", f1, "Overlap on the best single feature"),
    _measure("F1v", f1v, "Overlap along the best direction"),
    _measure("F2", f2, "Volume of the box that classes share"),
    _measure("F3", f3, "Rows the best feature cannot separate", per_row=partial(_overlap_rows, most_columns=1)),
    _measure("F4", f4, "Rows no feature in turn can separate", per_row=partial(_overlap_rows, most_columns=None)),
    _raw("F1_raw", f1_raw, "Fisher's ratio of the best feature"),
    _raw("F3_raw", f3_raw, "Rows the best feature separates"),
]
