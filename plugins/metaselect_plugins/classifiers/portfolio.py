"""Strong classifiers in settings that complement each other."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from metaselect import Classifier
from metaselect_plugins.classifiers.blend import Blend
from metaselect_plugins.classifiers.factory import COVARIANCE, FOREST, KERNEL, NEIGHBOURS, PASSES, Factory
from metaselect_plugins.classifiers.logistic import logistic
from metaselect_plugins.classifiers.resampled import Resampled
from metaselect_plugins.classifiers.simple import NearestNeighbours

CLASSIFIERS = [
    Classifier("logistic", Factory(logistic, "standard", C=3, max_iter=200), "Logistic regression", guard=PASSES),
    Classifier(
        "logistic_smooth",
        Factory(logistic, "standard", C=0.1, max_iter=200),
        "Strongly regularised logistic regression",
        guard=PASSES,
    ),
    Classifier(
        "logistic_balanced",
        Factory(logistic, "standard", C=0.5, class_weight="balanced", max_iter=200),
        "Logistic regression with classes weighted equally",
        guard=PASSES,
    ),
    Classifier(
        "lda",
        Factory(LinearDiscriminantAnalysis, "standard", solver="lsqr", shrinkage="auto"),
        "Linear discriminant with shrinkage",
        guard=COVARIANCE,
    ),
    Classifier("svm", Factory(SVC, "standard", break_ties=True), "RBF support vector machine", guard=KERNEL),
    Classifier(
        "svm_tight", Factory(SVC, "standard", C=16, break_ties=True), "RBF SVM with a hard margin", guard=KERNEL
    ),
    Classifier(
        "svm_balanced",
        Factory(SVC, "standard", class_weight="balanced", break_ties=True),
        "RBF SVM with classes weighted equally",
        guard=KERNEL,
    ),
    Classifier(
        "knn_smooth",
        Factory(NearestNeighbours, "standard", n_neighbors=15, weights="distance"),
        "15 neighbours, weighted by distance",
        guard=NEIGHBOURS,
    ),
    Classifier("random_forest", Factory(RandomForestClassifier, "standard"), "Random forest", guard=FOREST),
    Classifier(
        "random_forest_balanced",
        Factory(RandomForestClassifier, "standard", min_samples_leaf=5, class_weight="balanced"),
        "Smoothed random forest with classes weighted equally",
        guard=FOREST,
    ),
    Classifier("extra_trees", Factory(ExtraTreesClassifier, "standard"), "Extremely randomised trees", guard=FOREST),
    Classifier(
        "boosting",
        Factory(
            HistGradientBoostingClassifier,
            "none",
            max_leaf_nodes=16,
            min_samples_leaf=10,
            l2_regularization=1.0,
            max_features=0.5,
            early_stopping=False,
        ),
        "Histogram gradient boosting",
        guard=PASSES,
    ),
    Classifier(
        "boosting_shallow",
        Factory(
            HistGradientBoostingClassifier,
            "none",
            max_depth=2,
            max_iter=60,
            min_samples_leaf=5,
            l2_regularization=1.0,
            early_stopping=False,
        ),
        "Boosted trees of depth 2",
        guard=PASSES,
    ),
    Classifier(
        "mlp",
        Factory(
            MLPClassifier,
            "standard",
            hidden_layer_sizes=(64,),
            alpha=0.1,
            learning_rate_init=0.005,
            max_iter=150,
            tol=1e-3,
        ),
        "Neural network with one small hidden layer",
        guard=PASSES,
    ),
    Classifier(
        "resampled", Factory(Resampled, "range"), "Any `classifier`, trained after any `sampler`", guard=NEIGHBOURS
    ),
    Classifier("blend", Factory(Blend, "standard"), "Mean of logistic, trees, SVM and boosting", guard=KERNEL),
    Classifier(
        "blend_light",
        Factory(Blend, "standard", members=("logistic", "trees")),
        "Mean of logistic regression and extra trees",
        guard=FOREST,
    ),
]
