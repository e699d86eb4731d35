"""Statistics of the unscaled columns (Michie et al. 1994; Rivolli et al. 2022), under pymfe's names.

Gaps are filled, and a category is a 0/1 column for each of its values.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
lazy from scipy.stats import shapiro

from metaselect import Encoding, Measure, Problem, Undefined, principal_axes
from metaselect_plugins.measures.general import distinct_counts

MOST_PAIRED_COLUMNS = 3000
TRIMMED, WHISKER, NORMAL_MAD, CORRELATED = 0.2, 1.5, 1.4826, 0.5
MOST_TESTED_ROWS = 5000


def numbers(problem: Problem) -> NDArray:
    """A row for each column, and a column for each row."""
    return np.ascontiguousarray(Encoding(problem.table, "none")(problem.table).T)


def ordered(problem: Problem) -> NDArray:
    return np.sort(problem.shared(numbers))


def quantiles(in_order: NDArray, shares: NDArray | list[float]) -> NDArray:
    """Of sorted columns, by linear interpolation. It has a row for each share."""
    places = np.asarray(shares) * (in_order.shape[1] - 1)
    below, above = (in_order[:, rounded(places).astype(int)].T for rounded in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)[:, None]


def _quartiles(problem: Problem) -> NDArray:
    return quantiles(problem.shared(ordered), [0.25, 0.5, 0.75])


def _centred(problem: Problem) -> NDArray:
    values = problem.shared(numbers)
    # The mean of a constant column can differ from its value in the last digit.
    return (values - values.mean(axis=1, keepdims=True)) * (_range(problem) > 0)[:, None]


def _range(problem: Problem) -> NDArray:
    return problem.shared(ordered)[:, -1] - problem.shared(ordered)[:, 0]


def _variance(problem: Problem) -> NDArray:
    centred = problem.shared(_centred)
    return np.einsum("ij,ij->i", centred, centred) / (len(problem) - 1)


def _standardised(problem: Problem) -> NDArray:
    """NaN in a constant column."""
    spread = np.sqrt(_variance(problem))
    return problem.shared(_centred) / np.where(spread > 0, spread, np.nan)[:, None]


def _moment(problem: Problem, power: int) -> NDArray:
    standard = problem.shared(_standardised)
    squares = standard * standard
    return np.einsum("ij,ij->i", squares, standard if power == 3 else squares) / len(problem)


def _covariances(problem: Problem) -> NDArray:
    centred = problem.shared(_centred)
    if len(centred) > MOST_PAIRED_COLUMNS:
        raise Undefined(f"there are over {MOST_PAIRED_COLUMNS:,} columns, too many to pair")
    return centred @ centred.T / (len(problem) - 1)


def _of_pairs(matrix: NDArray) -> NDArray:
    return np.abs(matrix[np.tril_indices(len(matrix), -1)])


def cor(problem: Problem) -> NDArray:
    covariances = problem.shared(_covariances)
    spread = np.sqrt(np.where(covariances.diagonal() > 0, covariances.diagonal(), np.nan))
    return _of_pairs(covariances / np.outer(spread, spread))


def nr_cor_attr(problem: Problem) -> float:
    correlations = cor(problem)
    return float(np.mean(correlations.round(12) >= CORRELATED)) if len(correlations) else np.nan


def _mean_of_positive(problem: Problem, is_harmonic: bool) -> NDArray:
    """0 for a column with a zero, and NaN for one with a negative value."""
    least = problem.shared(ordered)[:, 0]
    means, positive = np.where(least < 0, np.nan, 0.0), problem.shared(numbers)[least > 0]
    means[least > 0] = 1 / (1 / positive).mean(axis=1) if is_harmonic else np.exp(np.log(positive).mean(axis=1))
    return means


def mad(problem: Problem) -> NDArray:
    deviations = np.abs(problem.shared(ordered) - _quartiles(problem)[1][:, None])
    return NORMAL_MAD * quantiles(np.sort(deviations), [0.5])[0]


def t_mean(problem: Problem) -> NDArray:
    cut = int(TRIMMED * len(problem))
    return problem.shared(ordered)[:, cut : len(problem) - cut].mean(axis=1)


def nr_outliers(problem: Problem) -> float:
    (low, _, high), in_order = _quartiles(problem), problem.shared(ordered)
    reach = WHISKER * (high - low)
    return np.sum((in_order[:, 0] < low - reach) | (in_order[:, -1] > high + reach))


def nr_norm(problem: Problem) -> float:
    if len(problem) < 3:
        raise Undefined("the Shapiro-Wilk test needs three rows")
    rows = np.random.default_rng(problem.seed).permutation(len(problem))[:MOST_TESTED_ROWS]
    columns = problem.shared(numbers)[:, rows]
    return sum(shapiro(column).pvalue > 0.05 for column in columns[np.ptp(columns, axis=1) > 0])


def gravity(problem: Problem) -> float:
    """Among classes of one size, the first is taken."""
    largest, *others = np.argsort(-problem.counts, kind="stable")
    smallest, values = min(others, key=lambda code: problem.counts[code]), problem.shared(numbers)
    first, second = (values[:, problem.y == code].mean(axis=1) for code in (largest, smallest))
    return float(np.linalg.norm(first - second))


def can_cor(problem: Problem) -> NDArray:
    """The canonical correlations are the cosines between the span of the columns and that of the classes."""
    if min(problem.X.shape) > MOST_PAIRED_COLUMNS:
        raise Undefined(f"there are over {MOST_PAIRED_COLUMNS:,} rows and columns")
    centred = problem.X - problem.X.mean(axis=0)
    variances, axes = principal_axes(centred)
    is_real = variances > 1e-12 * variances.max(initial=0)
    basis = centred @ axes[:, is_real]
    basis /= np.linalg.norm(basis, axis=0)
    by_class = np.add.reduceat(basis, np.cumsum(problem.counts) - problem.counts) / np.sqrt(problem.counts)[:, None]
    return np.minimum(np.linalg.svd(by_class, compute_uv=False)[: len(problem.counts) - 1], 1).round(12)


def _roots(problem: Problem) -> NDArray:
    """The eigenvalues of the scatter between the classes against that within them."""
    squares = problem.shared(can_cor) ** 2
    return np.divide(squares, 1 - squares, out=np.full(len(squares), np.inf), where=squares < 1)


def sd_ratio(problem: Problem) -> float:
    """From Box's M statistic. It is 1 where all classes have the same covariance."""
    columns, freedom = problem.X.shape[1], problem.counts - 1
    if not 0 < columns <= freedom.min():
        raise Undefined("a class has too few rows for its covariance")
    within = [np.atleast_2d(np.cov(part.X, rowvar=False)) for part in problem.classes]
    pooled = np.tensordot(freedom, within, 1) / freedom.sum()
    spectra = np.linalg.eigvalsh([pooled, *within])
    if (spectra[:, 0] <= 1e-12 * spectra[:, -1]).any():
        raise Undefined("a class's covariance is singular")
    of_pooled, *of_classes = np.log(spectra).sum(axis=1)
    scale = (2 * columns**2 + 3 * columns - 1) / (6 * (columns + 1) * (len(freedom) - 1))
    correction = 1 - scale * ((1 / freedom).sum() - 1 / freedom.sum())
    return float(np.exp(correction * (freedom.sum() * of_pooled - freedom @ of_classes) / (columns * freedom.sum())))


_measure = partial(Measure, family="statistical")
_easier = partial(_measure, higher_is_harder=False)
MEASURES = [
    _measure("mean", lambda problem: problem.shared(numbers).mean(axis=1), "Each column's mean"),
    _measure("median", lambda problem: _quartiles(problem)[1], "Each column's median"),
    _measure("t_mean", t_mean, "Each column's mean without a fifth at each end"),
    _measure("g_mean", partial(_mean_of_positive, is_harmonic=False), "Each column's geometric mean"),
    _measure("h_mean", partial(_mean_of_positive, is_harmonic=True), "Each column's harmonic mean"),
    _measure("min", lambda problem: problem.shared(ordered)[:, 0], "Each column's minimum"),
    _measure("max", lambda problem: problem.shared(ordered)[:, -1], "Each column's maximum"),
    _measure("range", _range, "Each column's range"),
    _measure("iq_range", lambda problem: np.ptp(_quartiles(problem), axis=0), "Each column's interquartile range"),
    _measure("mad", mad, "Each column's median absolute deviation"),
    _measure("sd", lambda problem: np.sqrt(_variance(problem)), "Each column's standard deviation"),
    _measure("var", _variance, "Each column's variance"),
    _measure("attr_skewness", partial(_moment, power=3), "Each column's skewness"),
    _measure("kurtosis", lambda problem: _moment(problem, 4) - 3, "Each column's excess kurtosis"),
    _measure(
        "sparsity",
        lambda problem: (len(problem) / problem.shared(distinct_counts) - 1) / (len(problem) - 1),
        "How often each column repeats its values",
    ),
    _measure("nr_norm", nr_norm, "Columns that pass the Shapiro-Wilk test"),
    _measure("nr_outliers", nr_outliers, "Columns with a value beyond Tukey's fences"),
    _measure("cor", cor, "Absolute correlation of each pair of columns"),
    _measure(
        "cov", lambda problem: _of_pairs(problem.shared(_covariances)), "Absolute covariance of each pair of columns"
    ),
    _measure("nr_cor_attr", nr_cor_attr, "Share of pairs correlated by 0.5 or more"),
    _measure(
        "eigenvalues",
        lambda problem: np.linalg.eigvalsh(problem.shared(_covariances)),
        "Eigenvalues of the covariance matrix",
    ),
    _easier("gravity", gravity, "Distance between the largest and the smallest class"),
    _easier("can_cor", lambda problem: problem.shared(can_cor), "Canonical correlations with the classes"),
    _measure("nr_disc", lambda problem: len(problem.shared(can_cor)), "Number of discriminant functions"),
    _measure("w_lambda", lambda problem: np.prod(1 - problem.shared(can_cor) ** 2), "Wilks' lambda"),
    _easier("p_trace", lambda problem: np.sum(problem.shared(can_cor) ** 2), "Pillai's trace"),
    _easier("lh_trace", lambda problem: _roots(problem).sum(), "The Lawley-Hotelling trace"),
    _easier("roy_root", lambda problem: _roots(problem).max(initial=0), "Roy's largest root"),
    _measure("sd_ratio", sd_ratio, "How unlike the classes' covariances are"),
]
