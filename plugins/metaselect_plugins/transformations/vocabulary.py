"""Transformations that describe a bag by how its members relate to typical members of the training bags."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.cluster import KMeans

from metaselect import Bags, BagTransformer, Encoding, Table, principal_axes
from metaselect_plugins.distances import squared_distances

MOST_MEMBERS = 2000


class _Vocabulary(BagTransformer):
    def __init__(self, size: int, random_state: int | None) -> None:
        self.size = size
        self.random_state = random_state

    def _sample(self, bags: Bags) -> NDArray:
        """Distinct scaled members, taken from the bags in turn so that huge bags do not drown the rest."""
        self.encoding_ = Encoding(bags.members, "range")
        bags = bags.take(bags.content_order())
        luck = np.random.default_rng(self.random_state or 0).random(len(bags.members))
        turn = np.arange(len(luck)) - bags.starts[bags.owner]
        chosen = np.lexsort((luck, bags.owner))[np.lexsort((luck, turn))[:MOST_MEMBERS]]
        rows = self.encoding_(bags.members.take(chosen)) + 0.0  # -0.0 has other bytes
        return rows[list({row.tobytes(): k for k, row in enumerate(rows)}.values())]

    def _centres(self, rows: NDArray) -> NDArray:
        model = KMeans(
            min(self.size, len(rows)), init="random", n_init=1, max_iter=15, random_state=self.random_state or 0
        )
        return model.fit(rows).cluster_centers_


def _table(values: NDArray, stem: str) -> Table:
    return Table(values, [f"{stem} {k + 1}" for k in range(values.shape[1])])


class Prototypes(_Vocabulary):
    """The distance from each prototype to the bag's nearest member."""

    def __init__(self, size: int = 100, random_state: int | None = None) -> None:
        super().__init__(size, random_state)

    def learn(self, bags: Bags, y: Any) -> None:
        self.centres_ = self._centres(self._sample(bags))

    def summarise(self, bags: Bags) -> Table:
        squares = squared_distances(self.encoding_(bags.members), self.centres_)
        return _table(np.sqrt(np.maximum(bags.reduce(np.minimum, squares), 0).round(9)), "prototype")


class Histogram(Prototypes):
    """The square root of the share of members in each cluster, with a member shared among the clusters near it."""

    def __init__(self, size: int = 30, random_state: int | None = None) -> None:
        super().__init__(size, random_state)

    def learn(self, bags: Bags, y: Any) -> None:
        rows = self._sample(bags)
        self.centres_ = self._centres(rows)
        self.width_ = max(squared_distances(rows, self.centres_).min(axis=1).mean() / 4, 1e-3)

    def summarise(self, bags: Bags) -> Table:
        shares = softmax(-squared_distances(self.encoding_(bags.members), self.centres_) / self.width_, axis=1)
        return _table(np.sqrt(bags.mean(shares)).round(6), "cluster")


class FisherVector(_Vocabulary):
    """The gradient of a diagonal Gaussian mixture on the leading components, power- and length-normalised."""

    def __init__(self, size: int = 2, components: int = 50, random_state: int | None = None) -> None:
        super().__init__(size, random_state)
        self.components = components

    def learn(self, bags: Bags, y: Any) -> None:
        rows = self._sample(bags)
        axes = principal_axes(rows - rows.mean(axis=0))[1][:, : self.components]
        self.axes_ = axes if axes.size else np.eye(rows.shape[1], 1)
        rows = rows @ self.axes_
        cluster = squared_distances(rows, self._centres(rows)).argmin(axis=1)
        parts = [rows[cluster == k] for k in np.unique(cluster)]
        self.weights_ = np.array([len(part) / len(rows) for part in parts])
        self.means_ = np.array([part.mean(axis=0) for part in parts])
        self.spreads_ = np.sqrt([part.var(axis=0) + 0.1 * rows.var(axis=0) + 1e-9 for part in parts])

    def summarise(self, bags: Bags) -> Table:
        standard = ((self.encoding_(bags.members) @ self.axes_)[:, None] - self.means_) / self.spreads_
        log_density = np.log(self.weights_) - np.log(self.spreads_).sum(axis=1) - (standard**2).sum(axis=2) / 2
        share = (softmax(log_density, axis=1) / np.sqrt(self.weights_))[:, :, None]
        gradient = np.concatenate([share * standard, share * (standard**2 - 1) / np.sqrt(2)], axis=2)
        vector = bags.mean(gradient.reshape(len(gradient), -1)).round(10)
        vector = np.sign(vector) * np.sqrt(np.abs(vector))
        return _table(vector / np.maximum(np.linalg.norm(vector, axis=1, keepdims=True), 1e-12), "fisher")
