"""Least squares from Gram matrices, in batches."""

import numpy as np

# Added to the diagonal, as a share of it, so that exactly dependent columns leave a matrix invertible.
JITTER = 1e-12


def cholesky(gram: np.ndarray) -> np.ndarray:
    """The lower Cholesky factors of Gram matrices, also of singular ones.

    With the target as the last column, the factor's last row holds a whole nested sequence of fits: the
    square of entry k is what column k explains beyond the columns before it, and the square of the last
    entry is the residual sum of squares.
    """
    identity = np.eye(gram.shape[-1])
    return np.linalg.cholesky(gram + identity * (JITTER * gram + 1e-100))
