"""Quick classifiers that err in unlike ways, from which `recommend` makes its blends."""

from metaselect import Classifier
from metaselect_plugins.classifiers.additive import AdditiveLogistic
from metaselect_plugins.classifiers.boosted_trees import BoostedTrees
from metaselect_plugins.classifiers.factory import COVARIANCE, PASSES, Factory
from metaselect_plugins.classifiers.forest import Forest
from metaselect_plugins.classifiers.kernel_ridge import KernelRidgeClassifier

CLASSIFIERS = [
    Classifier(
        "linear_smooth",
        Factory(AdditiveLogistic, "standard", inputs="clipped", C=0.03),
        "Strongly regularised logistic regression that outliers cannot pull far",
        guard=PASSES,
    ),
    Classifier(
        "additive",
        Factory(AdditiveLogistic, "standard"),
        "Logistic regression with a bent line for each column",
        guard=PASSES,
    ),
    Classifier(
        "additive_flexible",
        Factory(AdditiveLogistic, "standard", C=3),
        "Logistic regression with a freely bent line for each column",
        guard=PASSES,
    ),
    Classifier(
        "ridge",
        Factory(KernelRidgeClassifier, "standard", kernel="linear", ridge=0.3),
        "Linear least squares on the classes",
        guard=COVARIANCE,
    ),
    Classifier(
        "kernel_tight",
        Factory(KernelRidgeClassifier, "standard", kernel="gaussian", width=0.7, ridge=0.02),
        "Kernel ridge that follows the nearest rows closely",
        guard=PASSES,
    ),
    Classifier(
        "kernel_smooth",
        Factory(KernelRidgeClassifier, "standard", kernel="gaussian", width=2.5, ridge=0.003),
        "Kernel ridge with a gently curved boundary",
        guard=PASSES,
    ),
    Classifier(
        "kernel_ranks",
        Factory(KernelRidgeClassifier, "standard", inputs="ranks"),
        "Kernel ridge on the ranks of each column",
        guard=PASSES,
    ),
    Classifier(
        "kernel_adaptive",
        Factory(KernelRidgeClassifier, "standard", reweightings=2),
        "Kernel ridge that learns which columns matter",
        guard=PASSES,
    ),
    Classifier("forest", Factory(Forest, "none", max_features=0.2), "Random forest of deep trees", guard=PASSES),
    Classifier(
        "forest_smooth",
        Factory(Forest, "none", min_samples_leaf=3),
        "Random forest with three rows or more in a leaf",
        guard=PASSES,
    ),
    Classifier(
        "forest_extra",
        Factory(Forest, "none", splitter="random", max_features=0.6),
        "Forest of trees with random cuts",
        guard=PASSES,
    ),
    Classifier(
        "kernel_ranks_gaussian",
        Factory(KernelRidgeClassifier, "standard", kernel="gaussian", inputs="ranks", ridge=0.05),
        "Kernel ridge on the ranks, with a smoother kernel",
        guard=PASSES,
    ),
    Classifier(
        "forest_coarse",
        Factory(Forest, "none", max_features=0.2, min_samples_leaf=8),
        "Random forest with eight rows or more in a leaf",
        guard=PASSES,
    ),
    Classifier(
        "forest_extra_light",
        Factory(Forest, "none", splitter="random", max_features=0.2),
        "Forest with random cuts among few columns",
        guard=PASSES,
    ),
    Classifier("boosted_trees", Factory(BoostedTrees, "none"), "Boosted trees of depth 6", guard=PASSES),
    Classifier(
        "boosted_shallow",
        Factory(BoostedTrees, "none", max_depth=3, patience=3, learning_rate=0.15, max_iter=150),
        "Boosted trees of depth 3",
        guard=PASSES,
    ),
]
