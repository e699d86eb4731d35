"""Stand-ins for the five Weka classifiers of Hernández-Reyes et al. (2005)."""

from functools import partial

from metaselect import Classifier
from metaselect_plugins.classifiers.factory import COVARIANCE, NEIGHBOURS, PASSES, Factory
from metaselect_plugins.classifiers.pruned_tree import PrunedTree
from metaselect_plugins.classifiers.rbf_network import RBFNetwork
from metaselect_plugins.classifiers.simple import LeastSquares, NaiveBayes, NearestNeighbours

_classifier = partial(Classifier, default=True)
CLASSIFIERS = [
    _classifier("knn", Factory(NearestNeighbours, "range"), "k nearest neighbours; k is 1", guard=NEIGHBOURS),
    _classifier("naive_bayes", Factory(NaiveBayes, "none"), "Naive Bayes with normal densities"),
    _classifier(
        "linear_regression", Factory(LeastSquares, "standard"), "Regression on class indicators", guard=COVARIANCE
    ),
    _classifier("rbf_network", Factory(RBFNetwork, "standard"), "Normalised Gaussian RBF network", guard=PASSES),
    _classifier("tree", Factory(PrunedTree, "standard"), "Pruned entropy tree, in place of J48", guard=PASSES),
]
