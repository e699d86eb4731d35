"""The paper's three meta-learners on winner labels, and others that learn from the whole error table."""

from collections.abc import Callable
from functools import partial

from metaselect import MetaLearner, hookimpl
lazy from metaselect_plugins.meta_learners import winner
lazy from metaselect_plugins.meta_learners.kernel_ridge import KernelRidge
lazy from metaselect_plugins.meta_learners.ranking import MeanRank, PairwiseRanking
lazy from metaselect_plugins.meta_learners.regression import RegretForest
lazy from metaselect_plugins.meta_learners.similarity import Similarity


@hookimpl
def register_meta_learners(register: Callable[[MetaLearner], None]) -> None:
    learner = partial(MetaLearner, default=True)
    register(learner("knn", winner.knn, "The winner on the nearest known problem"))
    register(learner("tree", winner.tree, "A pruned tree on winner labels"))
    register(learner("rbf_network", winner.rbf_network, "An RBF network on winner labels"))
    register(learner("regression", RegretForest, "Extra trees that predict every classifier's regret"))
    register(MetaLearner("kernel_ridge", KernelRidge, "Kernel ridge regression on the errors themselves"))
    register(MetaLearner("similarity", Similarity, "Kernel ridge regression on losses of any scale"))
    register(MetaLearner("pairwise_ranking", PairwiseRanking, "Extra trees that predict the winner of every pair"))
    register(MetaLearner("mean_rank", MeanRank, "The best average rank, whatever the measures"))
