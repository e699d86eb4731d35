"""One component of each kind. docs/plugins.md walks through them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

import metaselect


def hubness(problem: metaselect.Problem) -> float:
    """The share of nearest-neighbour votes that the most popular tenth of the rows cast."""
    nearest = problem.neighbours.nearest
    votes = np.sort(np.bincount(nearest[nearest >= 0], minlength=len(problem)))
    return votes[-max(1, len(votes) // 10) :].sum() / votes.sum()


class Median(metaselect.BagTransformer):
    """Each column's median over the bag, which one odd member cannot move."""

    def learn(self, bags: metaselect.Bags, y: Any) -> None:
        self.encoding_ = metaselect.Encoding(bags.members, "none")

    def summarise(self, bags: metaselect.Bags) -> metaselect.Table:
        medians = pd.DataFrame(self.encoding_(bags.members)).groupby(bags.owner).median()
        return metaselect.Table(medians.to_numpy(), self.encoding_.names)


def random_features(components: int = 300) -> metaselect.EncodedClassifier:
    """Close to an RBF SVM, in time linear in the rows."""
    features = RBFSampler(gamma="scale", n_components=components)
    return metaselect.EncodedClassifier(make_pipeline(features, RidgeClassifier()))


class AverageRank:
    """Ignores the measures, and so shows what they add."""

    def fit(self, complexity: pd.DataFrame, errors: pd.DataFrame) -> Self:
        self.ranks_ = errors.rank(axis=1).mean().to_numpy()
        return self

    def predict(self, complexity: pd.DataFrame) -> np.ndarray:
        return np.tile(self.ranks_, (len(complexity), 1))


@metaselect.hookimpl
def register_measures(register: Callable[..., None]) -> None:
    register(metaselect.Measure("hubness", hubness, "How much a few rows dominate as neighbours"))


@metaselect.hookimpl
def register_transformations(register: Callable[..., None]) -> None:
    register(metaselect.Transformation("median", Median, "The median of each column"))


@metaselect.hookimpl
def register_classifiers(register: Callable[..., None]) -> None:
    register(metaselect.Classifier("random_features", random_features, "Ridge on random Fourier features"))


@metaselect.hookimpl
def register_meta_learners(register: Callable[..., None]) -> None:
    register(metaselect.MetaLearner("average_rank", AverageRank, "The classifier with the best mean rank"))
