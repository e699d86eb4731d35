"""The arcsine scale, on which an error rate's noise does not depend on its size."""

import numpy as np

from metaselect.arrays import Floats


def angle(error: Floats) -> Floats:
    """Error rates on the arcsine scale."""
    return np.arcsin(np.sqrt(np.clip(error, 0, 1)))


def error_at(angles: Floats) -> Floats:
    """The inverse of `angle`."""
    return np.sin(np.clip(angles, 0, np.pi / 2)) ** 2
