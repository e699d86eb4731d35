"""The measures as docs/measures.md defines them, written literally, with the whole distance matrix."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.svm import SVC

TIE = 1e-12


def flags(column):
    counts = column.value_counts()
    if len(counts) > 64:
        common = sorted(counts.index[counts >= 10], key=lambda value: (-counts[value], value))[:63]
        column = column.where(column.isin(common), "(other)")
    return pd.get_dummies(column).loc[:, lambda frame: ~frame.all()]


class Reference:
    def __init__(self, frame, y, metric="euclidean", groups=None):
        frame = pd.DataFrame(frame)
        self.y, self.metric, self.n, self.d = np.asarray(y), metric, len(frame), frame.shape[1]
        self.groups = np.arange(self.n) if groups is None else np.asarray(groups)
        numbers, words = frame.select_dtypes("number"), frame.select_dtypes(exclude="number").fillna("(gap)")
        numbers = numbers.fillna(numbers.median())
        numbers, words = numbers.loc[:, numbers.nunique() > 1], words.loc[:, words.nunique() > 1]
        self.numbers, self.words = ((numbers - numbers.min()) / (numbers.max() - numbers.min())).to_numpy(), words
        self.X = np.column_stack([self.numbers, *(flags(words[name]) for name in words)]).astype(float)
        self.width = numbers.shape[1] + words.shape[1]
        self.D = np.array([self.distances(self.numbers[i], words.to_numpy()[i]) for i in range(self.n)])
        self.D[self.groups[:, None] == self.groups] = np.inf
        self.same = self.y[:, None] == self.y
        self.enemy = np.where(self.same, np.inf, self.D).min(axis=1)

    def distances(self, numbers, words):
        gaps = np.hstack([np.abs(self.numbers - numbers), self.words.to_numpy() != words]).astype(float)
        return np.sqrt((gaps**2).sum(axis=1)) if self.metric == "euclidean" else gaps.mean(axis=1)

    def values(self, blend):
        """`blend` lists the random points of L3 and N4, each as (row, row, weight)."""
        pairs = [self.of_pair(a, b, blend) for a, b in combinations(np.unique(self.y), 2)]
        return {**pd.DataFrame(pairs).mean(), **self.neighbourhood(blend), **self.network(), **self.whole()}

    def of_pair(self, a, b, blend):
        rows = np.isin(self.y, (a, b))
        X = self.X[:, np.ptp(self.X[rows], axis=0) > 0]
        A, B, m = X[self.y == a], X[self.y == b], rows.sum()
        gap = A.mean(axis=0) - B.mean(axis=0)
        within = (len(A) * np.atleast_2d(np.cov(A.T)) + len(B) * np.atleast_2d(np.cov(B.T))) / m
        low, high = np.maximum(A.min(axis=0), B.min(axis=0)), np.minimum(A.max(axis=0), B.max(axis=0))
        f3 = ((X[rows] >= low) & (X[rows] <= high)).sum(axis=0).min() / m

        Z, t = (X - X[rows].mean(axis=0)) / X[rows].std(axis=0, ddof=1), np.where(self.y == a, 1, -1)
        f = SVC(kernel="linear", C=1, tol=1e-9).fit(Z[rows], t[rows]).decision_function
        margins = t[rows] * f(Z[rows])
        size = np.maximum(-margins, 0).mean()
        blended = [t[i] * f([u * Z[i] + (1 - u) * Z[j]])[0] for i, j, u in blend if rows[i]]
        return {
            "F1_raw": (gap**2 / (A.var(axis=0) + B.var(axis=0))).max(),
            "F1v": 1 / (1 + gap @ np.linalg.pinv(within, 1e-10) @ gap),
            "F2": np.prod(np.maximum(high - low, 0) / np.ptp(X[rows], axis=0)),
            "F3": f3,
            "F3_raw": 1 - f3,
            "F4": unseparated(A, B) / m,
            "L1": size / (1 + size),
            "L2": np.mean(margins < 0),
            "L3": np.mean(np.array(blended) < 0),
        }

    def wrong_share(self, distances, label):
        return np.mean(self.y[distances <= distances.min() + TIE] != label)

    def neighbourhood(self, blend):
        # scipy reads 0 as no edge, and adding 1 to every edge leaves the tree as it is.
        first, second = minimum_spanning_tree(np.where(np.isinf(self.D), 0, self.D + 1)).nonzero()
        mixed = self.y[first] != self.y[second]
        friend = np.where(self.same, self.D, np.inf).min(axis=1)
        ratio = friend[np.isfinite(friend)].sum() / self.enemy[np.isfinite(friend)].sum()
        n4 = []
        for i, j, u in blend:
            point = u * self.numbers[i] + (1 - u) * self.numbers[j]
            distances = self.distances(point, self.words.to_numpy()[i if u >= 0.5 else j])
            hidden = np.isin(self.groups, self.groups[[i, j]]) & ~np.isin(np.arange(self.n), (i, j))
            n4.append(self.wrong_share(np.where(hidden, np.inf, distances), self.y[i]))
        local_sets = (self.enemy[:, None] - TIE > self.D).sum(axis=1) + (self.enemy > TIE)
        return {
            "N1": len({*first[mixed], *second[mixed]}) / self.n,
            "N2": ratio / (1 + ratio),
            "N2_raw": ratio,
            "N3": np.mean([self.wrong_share(self.D[i], self.y[i]) for i in range(self.n)]),
            "N4": np.mean(n4),
            "T1": self.spheres() / self.n,
            "LSC": 1 - local_sets.sum() / self.n**2,
        }

    def spheres(self):
        e, radius = self.enemy, np.zeros(self.n)
        for i in np.argsort(e):
            enemies = np.flatnonzero(~self.same[i] & (self.D[i] <= e[i] + TIE))
            radius[i] = min(e[i] / 2 if abs(e[j] - e[i]) <= TIE else e[i] - radius[j] for j in enemies)
        covered, centres = np.zeros(self.n, dtype=bool), 0
        for i in sorted(range(self.n), key=lambda i: (-round(radius[i], 11), *self.X[i])):
            if not covered[i]:
                centres += 1
                covered |= self.same[i] & ((self.D[i] < radius[i] - TIE) | (self.D[i] == 0))
        return centres

    def network(self):
        scaled = self.D / np.sqrt(self.width) if self.metric == "euclidean" else self.D
        A = (self.same & (scaled < 0.15 - TIE)).astype(float)
        degree = A.sum(axis=1)
        closed = np.divide(np.diag(A @ A @ A), degree * (degree - 1), out=np.zeros(self.n), where=degree > 1)
        values, vectors = np.linalg.eigh(A @ A)
        top = vectors[:, values > values[-1] - 1e-9]
        hubs = top @ top.sum(axis=0)
        return {
            "Density": 1 - A.sum() / (self.n * (self.n - 1)),
            "ClsCoef": 1 - closed.mean(),
            "Hubs": 1 - (hubs / hubs.max()).mean() if A.any() else 1,
        }

    def whole(self):
        parts = [self.X[self.y == label] for label in np.unique(self.y)]
        between = sum(len(part) * (part.mean(axis=0) - self.X.mean(axis=0)) ** 2 for part in parts)
        within = sum(len(part) * part.var(axis=0) for part in parts)
        variances = np.linalg.svd(self.X - self.X.mean(axis=0), compute_uv=False) ** 2
        components = 1 + (np.cumsum(variances) < 0.95 * variances.sum()).sum()
        counts, k = np.array([len(part) for part in parts]), len(parts)
        return {
            "F1": 1 / (1 + (between / within).max()),
            "T2": self.d / self.n,
            "T2_raw": self.n / self.d,
            "T3": components / self.n,
            "T4": components / self.d,
            "C1": 1 + (counts / self.n * np.log(counts / self.n)).sum() / np.log(k),
            "C2": 1 - 1 / ((k - 1) / k * (counts / (self.n - counts)).sum()),
        }


def unseparated(A, B):
    unused = list(range(A.shape[1]))
    while unused and len(A) and len(B):
        low, high = np.maximum(A.min(axis=0), B.min(axis=0)), np.minimum(A.max(axis=0), B.max(axis=0))
        in_a, in_b = (low <= A) & (high >= A), (low <= B) & (high >= B)
        best = min(unused, key=lambda j: in_a[:, j].sum() + in_b[:, j].sum())
        A, B = A[in_a[:, best]], B[in_b[:, best]]
        unused.remove(best)
    return 0 if unused else len(A) + len(B)
