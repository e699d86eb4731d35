"""The measures of instance hardness that come from a decision tree or from Naive Bayes."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
lazy from sklearn.calibration import CalibratedClassifierCV
lazy from sklearn.naive_bayes import GaussianNB
lazy from sklearn.tree import DecisionTreeClassifier

from metaselect import Problem, Undefined

PENALTIES = np.linspace(0.001, 0.1, 100)
PRUNING_FOLDS, CALIBRATION_FOLDS = 5, 3


def _columns(problem: Problem) -> NDArray:
    return (problem.X if problem.X.size else np.zeros((len(problem), 1))).astype(np.float32, order="C")


def _splits(problem: Problem, count: int) -> list[tuple[NDArray, NDArray]]:
    """Stratified folds. The rows are sorted by class, so dealing out a shuffle within each class gives them."""
    dealt = np.lexsort((np.random.default_rng(problem.seed).random(len(problem)), problem.y))
    fold = np.argsort(dealt) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(fold.max() + 1)]


def _trees(problem: Problem) -> list[Any]:
    """A full tree on all rows, and then one without each fold. scikit-learn grows them outside Python's lock."""
    X = problem.shared(_columns)

    def grown(rows: Any) -> Any:
        return DecisionTreeClassifier(random_state=problem.seed).fit(X[rows], problem.y[rows], check_input=False)

    with ThreadPoolExecutor(min(numba.config.NUMBA_NUM_THREADS, 1 + PRUNING_FOLDS)) as pool:
        return list(pool.map(grown, [slice(None), *(train for train, _ in _splits(problem, PRUNING_FOLDS))]))


def _pruning(tree: Any, penalties: NDArray) -> list[tuple[NDArray, NDArray]]:
    """From the leaves up: each level's inner nodes, and under which penalties each is split (Breiman et al. 1984)."""
    costs = (tree.impurity * tree.n_node_samples / tree.n_node_samples[0])[:, None] + penalties
    depths, levels = tree.compute_node_depths(), []
    for level in range(depths.max() - 1, 0, -1):
        nodes = np.flatnonzero((depths == level) & (tree.children_left >= 0))
        if_split = costs[tree.children_left[nodes]] + costs[tree.children_right[nodes]]
        levels.append((nodes, if_split < costs[nodes]))
        costs[nodes] = np.minimum(if_split, costs[nodes])
    return levels


def _errors_by_penalty(model: Any, X: NDArray, y: NDArray) -> NDArray:
    """The test errors of a tree under every penalty at once."""
    tree, path = model.tree_, model.tree_.decision_path(X.astype(np.float32)).tocoo()
    is_wrong = model.classes_[tree.value[:, 0].argmax(axis=1)][path.col] != y[path.row]
    errors = np.tile(np.bincount(path.col, is_wrong, tree.node_count)[:, None], len(PENALTIES))
    for nodes, is_split in _pruning(tree, PENALTIES):
        if_split = errors[tree.children_left[nodes]] + errors[tree.children_right[nodes]]
        errors[nodes] = np.where(is_split, if_split, errors[nodes])
    return errors[0]


def _tree(problem: Problem, is_pruned: bool) -> tuple[NDArray, NDArray]:
    """Each row's leaf, and its depth. The penalty for pruning is chosen by cross-validation."""
    X, (whole, *of_folds) = problem.shared(_columns), problem.shared(_trees)
    tree = whole.tree_
    ends_in = np.arange(tree.node_count)
    if is_pruned:
        tests = [test for _, test in _splits(problem, PRUNING_FOLDS)]
        errors = sum(
            _errors_by_penalty(each, X[test], problem.y[test]) for each, test in zip(of_folds, tests, strict=True)
        )
        for nodes, is_split in reversed(_pruning(tree, PENALTIES[[np.argmin(errors)]])):
            cut = nodes[~is_split[:, 0] | (ends_in[nodes] != nodes)]
            ends_in[tree.children_left[cut]] = ends_in[tree.children_right[cut]] = ends_in[cut]
    leaves = ends_in[tree.apply(X)]
    return leaves, tree.compute_node_depths()[leaves] - 1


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
