"""Synthetic bags shaped like the mammography paper's private data. They say nothing about real patients."""

from typing import Any

import numpy as np
import pandas as pd

SHAPES = ["area", "roughness", "compactness", "elongation", "feret_elongation"]


def microcalcifications(bags: int = 216, mean_size: float = 9, seed: int = 0) -> pd.DataFrame:
    """A long table of specks with 23 features. Malignant bags have slightly smaller, more irregular specks."""
    rng = np.random.default_rng(seed)
    malignant = rng.random(bags) < 0.44
    bag = np.repeat(np.arange(bags), rng.geometric(1 / mean_size, bags))
    # Three hidden traits (size, irregularity, stretch) vary between bags, and more between the specks of a bag.
    of_bag = rng.normal(0, 0.6, (bags, 3)) + np.outer(malignant, [-0.4, 0.7, 0.3])
    traits = of_bag[bag] + rng.normal(size=(len(bag), 3))
    loadings: Any = np.vstack(
        [[[1, 0, 0], [0, 1, 0], [0.2, 0.8, 0.3], [0, 0.2, 1], [0, 0.1, 1]], rng.normal(0, 0.5, (17, 3))]
    )
    values = np.exp(0.3 * (traits @ loadings.T + rng.normal(0, 0.5, (len(bag), len(loadings)))))
    frame = pd.DataFrame(values.round(5), columns=SHAPES + [f"shape_{k}" for k in range(1, 18)])
    frame.insert(0, "bag", bag + 1)
    frame["holes"] = rng.poisson(np.exp(-1.2 + 0.5 * traits[:, 1]))
    frame["class"] = np.where(malignant[bag], "malignant", "benign")
    return frame
