"""Stand-ins for the five Weka classifiers of Hernández-Reyes et al. (2005)."""

from functools import partial

from metaselect import Classifier
from metaselect_plugins.classifiers.pruned_tree import PrunedTree
from metaselect_plugins.classifiers.rbf_network import RBFNetwork
from metaselect_plugins.classifiers.recipe import COVARIANCE, NEIGHBOURS, PASSES, Recipe
from metaselect_plugins.classifiers.simple import LeastSquares, NaiveBayes, NearestNeighbours

_classifier = partial(Classifier, default=True)
CLASSIFIERS = [
    _classifier("knn", Recipe(NearestNeighbours, "range"), "k nearest neighbours; k is 1", guard=NEIGHBOURS),
    _classifier("naive_bayes", Recipe(NaiveBayes, "none"), "Naive Bayes with normal densities"),
    _classifier(
        "linear_regression", Recipe(LeastSquares, "standard"), "Regression on class indicators", guard=COVARIANCE
    ),
    _classifier("rbf_network", Recipe(RBFNetwork, "standard"), "Normalised Gaussian RBF network", guard=PASSES),
    _classifier("tree", Recipe(PrunedTree, "standard"), "Pruned entropy tree, in place of J48", guard=PASSES),
]
