"""The measures of instance hardness that come from a decision tree or from Naive Bayes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaselect import Problem, Undefined

PENALTIES = np.linspace(0.001, 0.1, 100)
PRUNING_FOLDS, CALIBRATION_FOLDS = 5, 3


def _columns(problem: Problem) -> NDArray:
    return problem.X.copy() if problem.X.size else np.zeros((len(problem), 1))


def _splits(problem: Problem, count: int) -> list[tuple[NDArray, NDArray]]:
    """Stratified folds. The rows are sorted by class, so dealing out a shuffle within each class gives them."""
    dealt = np.lexsort((np.random.default_rng(problem.seed).random(len(problem)), problem.y))
    fold = np.argsort(dealt) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]


def _grown(problem: Problem, rows: Any = slice(None), penalty: float = 0.0) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(ccp_alpha=penalty, random_state=problem.seed)
    return model.fit(problem.shared(_columns)[rows], problem.y[rows])


def _errors_by_penalty(model: Any, X: NDArray, y: NDArray) -> NDArray:
    """The test errors of a tree under every penalty at once, by one pass from its leaves up (Breiman et al. 1984)."""
    tree, path = model.tree_, model.decision_path(X).tocoo()
    is_wrong = model.classes_[tree.value[:, 0].argmax(axis=1)][path.col] != y[path.row]
    errors = np.tile(np.bincount(path.col, is_wrong, tree.node_count)[:, None], len(PENALTIES))
    costs = (tree.impurity * tree.n_node_samples / tree.n_node_samples[0])[:, None] + PENALTIES
    depths = tree.compute_node_depths()
    for level in range(depths.max() - 1, 0, -1):
        nodes = np.flatnonzero((depths == level) & (tree.children_left >= 0))
        left, right = tree.children_left[nodes], tree.children_right[nodes]
        is_split = costs[left] + costs[right] < costs[nodes]
        for table in (costs, errors):
            table[nodes] = np.where(is_split, table[left] + table[right], table[nodes])
    return errors[0]


def _tree(problem: Problem, is_pruned: bool) -> tuple[NDArray, NDArray]:
    """Each row's leaf, and its depth. The penalty for pruning is chosen by cross-validation."""
    X, penalty = problem.shared(_columns), 0.0
    if is_pruned:
        splits = _splits(problem, PRUNING_FOLDS)
        errors = sum(_errors_by_penalty(_grown(problem, train), X[test], problem.y[test]) for train, test in splits)
        penalty = PENALTIES[np.argmin(errors)]
    model = _grown(problem, penalty=penalty)
    leaves = model.apply(X)
    return leaves, model.tree_.compute_node_depths()[leaves] - 1


def depth(problem: Problem, is_pruned: bool) -> NDArray:
    depths = problem.shared(_tree, is_pruned)[1]
    return depths / max(1, depths.max())


def disjunct_size(problem: Problem) -> NDArray:
    leaves = problem.shared(_tree, False)[0]
    others = np.bincount(leaves)[leaves] - 1
    return 1 - others / max(1, others.max())


def disjunct_impurity(problem: Problem) -> NDArray:
    leaves = problem.shared(_tree, True)[0]
    cell = np.unique(leaves * len(problem.counts) + problem.y, return_inverse=True)[1]
    return 1 - np.bincount(cell)[cell] / np.bincount(leaves)[leaves]


def _likelihoods(problem: Problem) -> tuple[NDArray, NDArray]:
    """Of each row's own class and of the likeliest other, by calibrated Naive Bayes with equal priors."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.naive_bayes import GaussianNB

    if problem.counts.min() < 2 or not problem.X.size:
        raise Undefined("Naive Bayes needs a column that varies, and two rows of each class")
    bayes = GaussianNB(priors=np.full(len(problem.counts), 1 / len(problem.counts)))
    model = CalibratedClassifierCV(bayes, cv=_splits(problem, CALIBRATION_FOLDS), ensemble=False)
    probabilities = model.fit(problem.X, problem.y).predict_proba(problem.X)
    is_own = problem.y[:, None] == np.arange(len(problem.counts))
    return probabilities[is_own], np.where(is_own, 0, probabilities).max(axis=1)


def unlikelihood(problem: Problem) -> NDArray:
    return 1 - problem.shared(_likelihoods)[0]


def likelihood_gap(problem: Problem) -> NDArray:
    own, rival = problem.shared(_likelihoods)
    return (1 - own + rival) / 2
