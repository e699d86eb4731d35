"""An estimator, its settings and its scaling, as a factory."""

from collections.abc import Callable
from typing import Any, Literal

from metaselect import EncodedClassifier, Shape


class Factory:
    """Calling it builds the classifier. Keyword arguments override the settings; `scale` overrides the scaling."""

    def __init__(
        self, estimator: Callable[..., Any], scale: Literal["standard", "range", "none"], **settings: Any
    ) -> None:
        self.estimator, self.scale, self.settings = estimator, scale, settings

    def __call__(self, **params: Any) -> EncodedClassifier:
        scale = params.pop("scale", self.scale)
        return EncodedClassifier(self.estimator(**self.settings | params), scale)


class Ceiling:
    """A guard that refuses tables whose cost, by a rough formula, means hours on one core."""

    def __init__(self, cost: Callable[[Shape], float], most: float) -> None:
        self.cost, self.most = cost, most

    def __call__(self, shape: Shape) -> str | None:
        if self.cost(shape) <= self.most:
            return None
        return f"too slow for {shape.rows:,} rows, {shape.columns:,} columns and {shape.classes} classes"


def _all_pairs(shape: Shape) -> float:
    return shape.rows**2 * (shape.columns + 20)


def _cubic(shape: Shape) -> float:
    return shape.columns**2 * (shape.rows + shape.columns * shape.classes)


def _per_class(shape: Shape) -> float:
    return shape.rows * (shape.columns + 20) * (shape.classes if shape.classes > 2 else 1)


def _per_split(shape: Shape) -> float:
    return shape.rows * (shape.columns**0.5 + shape.classes / 4)


KERNEL = Ceiling(_all_pairs, 4e11)
NEIGHBOURS = Ceiling(_all_pairs, 4e13)
COVARIANCE = Ceiling(_cubic, 2e12)
PASSES = Ceiling(_per_class, 5e9)
FOREST = Ceiling(_per_split, 2e7)
