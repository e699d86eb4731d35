"""The classical, overlap and hardness families against SciPy, scikit-learn and literal statements of them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import eigh
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import metaselect
from helpers import blobs
from metaselect_plugins.measures import hardness_models

X, Y = blobs(70, 3, classes=3, gap=1.5)
X, Y = np.exp(X / 2), np.minimum(Y, np.where(np.arange(70) < 20, 1, 2))
N, COUNTS = len(Y), np.bincount(Y)
SCALED = (X - X.min(axis=0)) / np.ptp(X, axis=0)
D = cdist(SCALED, SCALED) + np.diag(np.full(N, np.inf))
NEAREST, SAME = D.argsort(axis=1), Y[:, None] == Y
ENEMY = np.where(SAME, np.inf, D).min(axis=1)
INSIDE = ENEMY[:, None] > D


def measured(family):
    return metaselect.profile(X, Y, family)


def check(result, expected):
    for name, value in expected.items():
        found = result.vectors[name] if name in result.vectors else result[name]
        np.testing.assert_allclose(found, value, rtol=1e-6, atol=1e-9, err_msg=name)


def test_general_counts_by_hand():
    frame = pd.DataFrame({"a": [1.5, 2, 3, np.nan], "b": [0, 1, 0, 1], "c": list("xyzx")})
    counts = {
        "nr_inst": 4,
        "nr_attr": 3,
        "nr_class": 2,
        "nr_cat": 1,
        "nr_num": 2,
        "nr_bin": 1,
        "freq_class": [0.75, 0.25],
    }
    ratios = {"attr_to_inst": 0.75, "inst_to_attr": 4 / 3, "cat_to_num": 0.5, "num_to_cat": 2}
    check(metaselect.profile(frame, [0, 0, 0, 1], "general"), counts | ratios)


def test_statistics_are_scipys():
    means, pairs = np.array([X[code == Y].mean(axis=0) for code in range(3)]), np.tril_indices(3, -1)
    within = [np.cov(X[code == Y].T) for code in range(3)]
    pooled = np.tensordot(COUNTS - 1, within, 1)
    roots = eigh(np.cov(X.T) * (N - 1) - pooled, pooled, eigvals_only=True)[:0:-1]
    box = (N - 3) * np.log(np.linalg.det(pooled / (N - 3))) - (COUNTS - 1) @ np.log(np.linalg.det(within))
    box *= 1 - 26 / 48 * ((1 / (COUNTS - 1)).sum() - 1 / (N - 3))
    low, high = np.quantile(X, [0.25, 0.75], axis=0)
    simple = {
        "mean": np.mean,
        "median": np.median,
        "min": np.min,
        "max": np.max,
        "range": np.ptp,
        "iq_range": stats.iqr,
    }
    expected = {
        name: each(X, axis=0) for name, each in (simple | {"g_mean": stats.gmean, "h_mean": stats.hmean}).items()
    }
    expected |= {
        "t_mean": stats.trim_mean(X, 0.2),
        "mad": 1.4826 * stats.median_abs_deviation(X),
        "sd": stats.tstd(X),
        "var": stats.tvar(X),
        "attr_skewness": stats.skew(X) * (1 - 1 / N) ** 1.5,
        "kurtosis": stats.kurtosis(X, fisher=False) * (1 - 1 / N) ** 2 - 3,
        "sparsity": [0, 0, 0],
        "nr_norm": (stats.shapiro(X, axis=0).pvalue > 0.05).sum(),
        "nr_outliers": (np.abs(X - (low + high) / 2) > 2 * (high - low)).any(axis=0).sum(),
        "cor": np.abs(np.corrcoef(X.T))[pairs],
        "nr_cor_attr": np.mean(np.abs(np.corrcoef(X.T))[pairs] >= 0.5),
        "cov": np.abs(np.cov(X.T))[pairs],
        "eigenvalues": np.linalg.eigvalsh(np.cov(X.T)),
        "gravity": np.linalg.norm(means[COUNTS.argmax()] - means[COUNTS.argmin()]),
        "can_cor": np.sqrt(roots / (1 + roots)),
        "nr_disc": 2,
        "w_lambda": np.prod(1 / (1 + roots)),
        "p_trace": np.sum(roots / (1 + roots)),
        "lh_trace": roots.sum(),
        "roy_root": roots[0],
        "sd_ratio": np.exp(box / (3 * (N - 3))),
    }
    assert len(expected) == 29
    check(measured("statistical"), expected)


def test_entropies_are_scikit_learns():
    def tau(first, second):
        joint = pd.crosstab(first, second, normalize=True)
        return 1 - (1 - (joint**2 / joint.sum()).sum().sum()) / (1 - (joint.sum(axis=1) ** 2).sum())

    bins = [pd.qcut(column, 4, labels=False) for column in X.T]
    information = np.array([mutual_info_score(each, Y) for each in bins]) / np.log(2)
    entropies, of_class = (
        np.array([stats.entropy(np.bincount(each), base=2) for each in bins]),
        stats.entropy(COUNTS, base=2),
    )
    expected = {
        "class_ent": of_class,
        "attr_ent": entropies,
        "mut_inf": information,
        "class_conc": [tau(each, Y) for each in bins],
    }
    expected |= {"joint_ent": entropies + of_class - information, "eq_num_attr": of_class / information.mean()}
    expected |= {"ns_ratio": entropies.sum() / information.sum() - 1}
    check(
        measured("info_theory"),
        expected | {"attr_conc": [each for a, b in combinations(bins, 2) for each in (tau(a, b), tau(b, a))]},
    )


def test_overlap_among_neighbours_as_it_is_defined():
    agrees, pairs = Y[NEAREST[:, :5]] == Y[:, None], list(combinations(range(3), 2))
    enemies, closeness = 5 - agrees.sum(axis=1), agrees * (1 - np.minimum(np.sort(D)[:, :5], 1))

    def invaded(own, other):
        return (
            np.mean((Y[NEAREST[own == Y, :5]] == other).sum(axis=1) > 2) * COUNTS[other] / (COUNTS[own] + COUNTS[other])
        )

    def noisy(own, other):
        return (X[own == Y] > X[other == Y].min(axis=0)) & (X[own == Y] < X[other == Y].max(axis=0))

    expected = {
        "R_value": np.mean([invaded(a, b) + invaded(b, a) for a, b in pairs]),
        "D3": np.bincount(Y[enemies > 2]),
        "CM": np.mean(enemies > 2),
        "SI": agrees[:, 0].mean(),
        "borderline": np.mean((enemies == 2) | (enemies == 3)),
        "deg_overlap": np.mean(enemies > 0),
        "input_noise": np.mean([np.vstack([noisy(a, b), noisy(b, a)]).mean() for a, b in pairs]),
        "case_C1": 1 - np.mean([agrees[:, :k].mean() for k in range(1, 6)]),
        "case_C2": 1 - np.mean([closeness[:, :k].mean() for k in range(1, 6)]),
    }
    check(measured("overlap"), expected)


def test_balls_by_hand():
    """Three balls, around 0, 7 and 13, cover 3, 2 and 1 rows. They reach 7, 5 and 5 to their nearest enemies."""
    result = metaselect.profile(np.array([[0.0], [1], [2], [7], [8], [13]]), list("aaabba"), "overlap")
    densities = [3 / 2, 2 / (2 * 5 / 7), 1 / (2 * 5 / 7)]
    check(result, {"Clust": 1 / 2, "ONB": (2 / 4 + 1 / 2) / 2, "NSG": 2, "DBC": 1, "ICSV": np.std(densities)})


def test_grids_as_they_are_defined():
    purities, separabilities = [], []
    for parts in range(1, 33):
        cells = [
            np.array(rows)
            for rows in pd.DataFrame(np.maximum(np.ceil(SCALED * parts), 1)).groupby([0, 1, 2]).groups.values()
        ]
        shares = [np.bincount(Y[rows], minlength=3) / len(rows) for rows in cells]
        purities.append(
            sum(
                len(rows) * np.sqrt(1.5 * ((each - 1 / 3) ** 2).sum()) for rows, each in zip(cells, shares, strict=True)
            )
            / N
        )
        areas = []
        for rows in cells:
            for row in rows:
                friends = SAME[row, rows[D[row, rows].argsort()[:-1]]]
                curve = [friends[: k + 1].mean() for k in range(min(11, friends.sum()))]
                areas.append(np.trapezoid(curve) / len(curve) if len(curve) > 1 else sum(curve) + (len(rows) == 1))
        separabilities.append(np.mean(areas))
    purity, separability = (np.array(each) / 2.0 ** np.arange(32) for each in (purities, separabilities))
    expected = {"purity": np.trapezoid((purity - purity.min()) / np.ptp(purity)) / 31 / 0.702}
    check(measured("overlap"), expected | {"neighbourhood_separability": np.trapezoid(separability) / 31})


def test_mrca_by_hand():
    """Three rows at 0 have a lead of 1/3, 1/3 and -1/3 at every radius, and two at 1 a lead of 1."""
    check(metaselect.profile(np.array([[0.0], [0], [0], [1], [1]]), list("aabbb"), "MRCA"), {"MRCA": [0, 2 / 9, 4 / 9]})


def test_each_rows_hardness_as_it_is_defined():
    rows, sizes = measured("hardness").rows, COUNTS[Y]
    tree = minimum_spanning_tree(np.where(np.isinf(D), 0, D)).toarray() > 0
    tree, friend = tree | tree.T, np.where(SAME, D, np.inf).min(axis=1)
    inside, central = np.zeros((2, *X.shape))
    for row, other in ((row, other) for row in range(N) for other in range(3) if other != Y[row]):
        low = np.maximum(X[other == Y].min(axis=0), X[SAME[row]].min(axis=0))
        high = np.minimum(X[other == Y].max(axis=0), X[SAME[row]].max(axis=0))
        inside[row] += ((low <= X[row]) & (X[row] <= high)) / 2
        central[row] += 1 / (1 + np.abs(0.5 - (high - X[row]) / (high - low))) / 2
    expected = {
        "kDN": (Y[NEAREST[:, :10]] != Y[:, None]).mean(axis=1),
        "MV": 1 - sizes / COUNTS.max(),
        "CB": (1 - (sizes / N - 1 / 3)) * 3 / 4,
        "N1": (tree & ~SAME).sum(axis=1) / tree.sum(axis=1),
        "N2": 1 - 1 / (1 + friend / ENEMY),
        "LSC": 1 - (1 + INSIDE.sum(axis=1)) / sizes,
        "LSR": 1 - np.minimum(1, ENEMY / np.where(SAME & np.isfinite(D), D, 0).max(axis=1)),
        "Harmfulness": np.bincount(np.where(SAME, np.inf, D).argmin(axis=1), minlength=N) / (N - sizes),
        "Usefulness": 1 - INSIDE.sum(axis=0) / sizes,
        **{"F1": inside.mean(axis=1), "F2": central.min(axis=1), "F3": central.mean(axis=1), "F4": central.max(axis=1)},
    }
    for name, values in expected.items():
        np.testing.assert_allclose(rows[f"IH_{name}"], values, atol=1e-9, err_msg=name)
    likelihood = GaussianNB(priors=[1 / 3] * 3).fit(X, Y).predict_proba(X)[np.arange(N), Y]
    assert (
        np.corrcoef(rows["IH_CL"], likelihood)[0, 1] < -0.85 and np.corrcoef(rows["IH_CL"], rows["IH_CLD"])[0, 1] > 0.9
    )


def test_hardness_by_trees_by_hand():
    """One cut parts the classes but for row 50. The full tree isolates it by two more, and the pruned does not."""
    y = (np.arange(200) >= 100) | (np.arange(200) == 50)
    rows = metaselect.profile(np.arange(200.0)[:, None], y, "hardness").rows.iloc[[50, 150]]
    assert list(rows["IH_DS"]) == [1, 0] and list(rows["IH_TD_U"]) == pytest.approx([1, 1 / 3])
    assert list(rows["IH_DCP"]) == pytest.approx([0.99, 0]) and list(rows["IH_TD_P"]) == [1, 1]


def test_pruning_at_every_penalty_at_once_is_scikit_learns_one_by_one():
    (train, labels), (test, truth) = blobs(200, gap=1), blobs(200, gap=1, seed=1)
    found = hardness_models._errors_by_penalty(DecisionTreeClassifier(random_state=0).fit(train, labels), test, truth)
    for k in range(1, 40, 4):
        pruned = DecisionTreeClassifier(ccp_alpha=hardness_models.PENALTIES[k] + 1e-12, random_state=0).fit(
            train, labels
        )
        assert found[k] == (pruned.predict(test) != truth).sum()


def test_values_per_class_average_to_the_measure():
    result = metaselect.profile(*blobs(100, gap=1), ["N1", "N3", "N4", "L2", "L3", "T1", "F1", "CM"])
    assert "F1" not in result.per_class
    assert dict(result.per_class.mean()) == pytest.approx({name: result[name] for name in result.per_class})
