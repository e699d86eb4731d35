"""Eigenvalues of a scatter matrix, through whichever side of the table is shorter."""

import numpy as np

from metaselect.arrays import Floats, Ints

NEGLIGIBLE = 1e-12
MANY_CATEGORIES = 64


def scatter_spectrum(rows: Floats) -> Floats:
    """The eigenvalues of rows.T @ rows, largest first."""
    return np.maximum(np.linalg.eigvalsh(_shorter_product(rows))[::-1], 0)


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of rows.T @ rows that are not zero, largest first, and their unit vectors as columns."""
    values, vectors = np.linalg.eigh(_shorter_product(rows))
    kept = np.flatnonzero(values > NEGLIGIBLE * values.max(initial=0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors if len(rows) >= rows.shape[1] else rows.T @ (vectors / np.sqrt(values))


def condense(X: Floats, column_of: Ints) -> tuple[Floats, Floats]:
    """Centred columns with the principal components of `X`, and the eigenvalues of any components left out.

    Among categories that have equally many rows, every contrast that no other column sees is a component with that
    number as its eigenvalue. Leaving those out turns the thousands of columns of a text column into hundreds.
    """
    widths = np.bincount(column_of)
    if widths.max(initial=0) <= MANY_CATEGORIES:
        return X - X.mean(axis=0), np.empty(0)
    start = np.searchsorted(column_of, widths.argmax())
    flags, others = X[:, start : start + widths.max()], X[:, column_of != widths.argmax()]
    seen = flags.T @ np.column_stack([others, np.ones(len(X))])
    parts, left_out, sizes, category = [others], [], seen[:, -1], flags.argmax(axis=1)
    for size in np.unique(sizes):
        alike = seen[sizes == size]
        contrasts = np.zeros((len(sizes), min(alike.shape)))
        contrasts[sizes == size] = np.linalg.qr(alike)[0] if len(alike) > alike.shape[1] else np.eye(len(alike))
        parts.append(contrasts[category])
        left_out += [size] * (len(alike) - contrasts.shape[1])
    kept = np.hstack(parts)
    return kept - kept.mean(axis=0), np.array(left_out)


def _shorter_product(rows: Floats) -> Floats:
    return rows.T @ rows if len(rows) >= rows.shape[1] else rows @ rows.T
