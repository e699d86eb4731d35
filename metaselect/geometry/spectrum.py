"""Eigenvalues of a scatter matrix, through whichever side of the table is shorter."""

import numpy as np

from metaselect.arrays import Floats

NEGLIGIBLE = 1e-12


def scatter_spectrum(rows: Floats) -> Floats:
    """The eigenvalues of rows.T @ rows, largest first."""
    return np.maximum(np.linalg.eigvalsh(_shorter_product(rows))[::-1], 0)


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of rows.T @ rows that are not zero, largest first, and their unit vectors as columns."""
    values, vectors = np.linalg.eigh(_shorter_product(rows))
    kept = np.flatnonzero(values > NEGLIGIBLE * values.max(initial=0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors if len(rows) >= rows.shape[1] else rows.T @ (vectors / np.sqrt(values))


def _shorter_product(rows: Floats) -> Floats:
    return rows.T @ rows if len(rows) >= rows.shape[1] else rows @ rows.T
