"""Ridge regression with exact left-out predictions from one factorisation.

With H the hat matrix, the residual of a row that was left out is its ordinary residual divided by its entry on the
diagonal of I - H (Allen 1974). For a group that is left out whole, its block of I - H takes that place.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack, solve_triangular

INTERCEPT = 10
"""The constant that is added to a kernel. It gives the fit an intercept that is hardly penalised."""


def left_out_residuals(
    residuals: NDArray, diagonal: NDArray, blocks: Callable[[NDArray], NDArray], groups: NDArray | None
) -> NDArray:
    """`blocks` gets a matrix whose rows list the members of equally large groups, and gives their blocks of I - H."""
    left_out = residuals / diagonal[:, None]
    if groups is not None:
        size_of = np.bincount(groups)[groups]
        by_unit = np.argsort(groups, kind="stable")
        for size in np.unique(size_of[size_of > 1]):
            members = by_unit[size_of[by_unit] == size].reshape(-1, size)
            left_out[members] = np.linalg.solve(blocks(members), residuals[members])
    return left_out


def fit_kernel(
    kernel: NDArray, targets: NDArray, ridge: NDArray | float, groups: NDArray | None = None, leave_out: bool = True
) -> tuple[NDArray, NDArray | None]:
    """The dual coefficients, and the left-out predictions if they are wanted. The kernel is overwritten."""
    kernel += INTERCEPT
    kernel[np.diag_indices_from(kernel)] += ridge
    factor = _cholesky(kernel)
    coefficients = lapack.dpotrs(factor, targets, lower=True)[0]
    if not leave_out:
        return coefficients, None
    # The inverse is root.T @ root. Up to each row's ridge it is I - H, as the coefficients are the residuals.
    root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T

    def blocks(members: NDArray) -> NDArray:
        return root[members] @ root[members].swapaxes(1, 2)

    return coefficients, targets - left_out_residuals(coefficients, np.einsum("ij,ij->i", root, root), blocks, groups)


def fit_features(
    features: NDArray,
    targets: NDArray,
    penalty: NDArray,
    weights: NDArray,
    groups: NDArray | None = None,
    leave_out: bool = True,
) -> tuple[NDArray, NDArray | None]:
    """The same for explicit features and a matrix of penalties, in time linear in the rows. It overwrites them."""
    scale = np.sqrt(weights)[:, None]
    features *= scale
    factor = _cholesky((blas.dsyrk(1.0, features.T, lower=True) + penalty).T)
    coefficients = lapack.dpotrs(factor, features.T @ (scale * targets), lower=True)[0]
    if not leave_out:
        return coefficients, None
    residuals = scale * targets - features @ coefficients
    root = solve_triangular(factor, features.T, lower=True, overwrite_b=True, check_finite=False).T  # of H

    def blocks(members: NDArray) -> NDArray:
        return np.eye(members.shape[1]) - root[members] @ root[members].swapaxes(1, 2)

    diagonal = np.maximum(1 - np.einsum("ij,ij->i", root, root), 1e-12)
    return coefficients, targets - left_out_residuals(residuals, diagonal, blocks, groups) / scale


def _cholesky(matrix: NDArray) -> NDArray:
    """The lower factor, from the upper triangle of a matrix in row order."""
    factor, fault = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=True)
    if fault:
        raise np.linalg.LinAlgError("The system is not positive definite.")
    return factor
