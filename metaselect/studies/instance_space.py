"""An instance space (Smith-Miles and Muñoz 2023): a plane of problems, with each classifier's footprint on it."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtri

from metaselect.arrays import Bools, Floats

FEWEST_PROBLEMS = 12
RIDGE = 0.05
VOTERS, GRID = 7, 90
REACH = 0.95
"""The map ends as far from the known problems as this share of them are from their second nearest."""


class InstanceSpace:
    """The plane in which the measures and the classifiers' regrets vary most linearly.

    Parameters
    ----------
    measures, losses : DataFrame
        With a row for each problem, or for each row of one table. Lower losses are better, and NaN is a failure.
    tolerance : float
        A classifier is good where its loss is within this of the best.

    Attributes
    ----------
    points : DataFrame
        The two coordinates of each problem.
    projection : DataFrame
        Each measure's weight in them, after its ranks are turned into normal scores.
    is_good : DataFrame
    """

    def __init__(self, measures: pd.DataFrame, losses: pd.DataFrame, tolerance: float = 0.01) -> None:
        self.tolerance, self._known = tolerance, measures
        regrets = losses.sub(losses.min(axis=1), axis=0)
        self.is_good = regrets <= tolerance + 1e-12
        features = self._normal_scores(measures)
        outcomes = ndtri((regrets.fillna(np.inf).rank().to_numpy() - 0.5) / len(regrets))
        # Reduced-rank regression (Izenman 1975) solves the problem of PILOT exactly. Both blocks count alike.
        targets = np.hstack([(each - each.mean(axis=0)) / np.sqrt(each.shape[1]) for each in (features, outcomes)])
        scatter = features.T @ features + RIDGE * len(features) * np.eye(features.shape[1])
        coefficients = np.linalg.solve(scatter, features.T @ targets)
        weights = coefficients @ np.linalg.svd(features @ coefficients, full_matrices=False)[2][:2].T
        weights *= np.where(weights[np.abs(weights).argmax(axis=0), [0, 1]] < 0, -1, 1)  # A direction has no sign.
        self.projection = pd.DataFrame(weights, measures.columns, ["z1", "z2"])
        self.points = self.place(measures)

    def _normal_scores(self, measures: pd.DataFrame) -> Floats:
        """An undefined value gets the middle rank."""
        scores = np.zeros((len(measures), self._known.shape[1]))
        for j, (name, known) in enumerate(self._known.items()):
            ordered, values = np.sort(known.dropna().to_numpy()), measures[name].to_numpy(dtype=float)
            ranks = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") + 1) / 2
            scores[:, j] = np.where(np.isnan(values), 0, ndtri(ranks / (len(ordered) + 1)))
        return scores

    def place(self, measures: pd.DataFrame) -> pd.DataFrame:
        """The coordinates of any problems with the same measures."""
        return pd.DataFrame(self._normal_scores(measures), measures.index, self.projection.index) @ self.projection

    @property
    def leading_measures(self) -> list[list[str]]:
        """For each axis, the two measures that go with it most. Weights would mislead, since measures are alike."""
        scores = pd.DataFrame(self._normal_scores(self._known), columns=self._known.columns)
        covariances = scores.T @ (self.points - self.points.mean()).to_numpy()
        return [list(column.abs().nlargest(2).index) for _, column in covariances.items()]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points.to_numpy())

    def _is_favoured(self, nearest: Floats) -> Bools:
        """For each classifier, whether it is good on most of these neighbours."""
        return self.is_good.to_numpy()[nearest].mean(axis=1) > 0.5

    @cached_property
    def grid(self) -> tuple[Floats, Bools, Bools]:
        """Points across the plane, which of them are on the map, and which are in each classifier's footprint."""
        points = self.points.to_numpy()
        reach = np.quantile(self._tree.query(points, [3])[0], REACH)
        sides = np.linspace(points.min(axis=0) - reach, points.max(axis=0) + reach, GRID).T
        places = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
        distances, nearest = self._tree.query(places, min(VOTERS, len(points)))
        is_mapped = distances[:, 0] <= reach
        return places, is_mapped, self._is_favoured(nearest) & is_mapped[:, None]

    @cached_property
    def footprints(self) -> pd.DataFrame:
        """A footprint is where a classifier is good on most of the seven nearest problems.

        `area` is its share of the map, and `density` its problems per area against the whole map's. `purity` is the
        share of its problems on which the classifier is good, each judged without its own vote.
        """
        (_, is_mapped, is_inside), count = self.grid, len(self.points)
        nearest = self._tree.query(self.points.to_numpy(), min(VOTERS + 1, count))[1]
        others = np.take_along_axis(nearest, np.argsort(nearest == np.arange(count)[:, None], kind="stable"), axis=1)
        holds = pd.DataFrame(self._is_favoured(others[:, :-1]), self.is_good.index, self.is_good.columns)
        area = pd.Series(is_inside.sum(axis=0) / max(1, int(is_mapped.sum())), holds.columns)
        table = {"good": self.is_good.mean(), "area": area, "density": holds.mean() / area.where(area > 0)}
        table["purity"] = (holds & self.is_good).sum() / holds.sum()
        return pd.DataFrame(table).sort_values("area", ascending=False, kind="stable").rename_axis("classifier")
