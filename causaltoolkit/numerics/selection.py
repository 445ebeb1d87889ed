"""Forward selection by orthogonal least squares (Chen, Billings & Luo 1989), for many targets at once."""

from collections.abc import Callable

import numpy as np

# A squared length below this counts as none, which makes collinear terms harmless.
RIDGE = 1e-7


class ForwardSelection:
    """Grows a small regression for each target, and keeps track of what each candidate term would add.

    Parameters
    ----------
    products
        Gives the products of any (vectors, rows) with all candidates, which need never be stored.
    lengths
        The candidates' squared lengths, for all targets or for each.
    targets, forced
        (targets, rows), and the (targets, terms, rows) that enter first.
    room
        The number of terms that may follow.

    Attributes
    ----------
    basis, triangle, sizes
        For each target, an orthonormal basis of its terms, the factor that gives them back, and their number.
    loadings, overlaps, lengths
        The candidates' products with the basis and with `resid`, and the squared lengths that it leaves them.
    """

    def __init__(
        self,
        products: Callable[[np.ndarray], np.ndarray],
        lengths: np.ndarray,
        targets: np.ndarray,
        forced: np.ndarray,
        room: int,
    ) -> None:
        count, n_forced, n_rows = forced.shape
        self.products, self.targets, self.capacity = products, targets, n_forced + room
        self.sizes = np.full(count, n_forced)
        self.basis = np.zeros((count, self.capacity, n_rows))
        self.loadings = np.zeros((count, self.capacity, lengths.shape[-1]))
        self.triangle = np.tile(np.eye(self.capacity), (count, 1, 1))

        variances, axes = np.linalg.eigh(forced @ forced.mT)
        basis = (axes * ((variances > RIDGE) / np.sqrt(variances.clip(RIDGE)))[:, None]).mT @ forced
        loadings = products(basis.reshape(-1, n_rows)).reshape(count, n_forced, -1)
        self.basis[:, :n_forced], self.loadings[:, :n_forced] = basis, loadings
        self.resid = targets - (np.matvec(basis, targets)[:, None] @ basis)[:, 0]
        self.overlaps = products(self.resid)
        self.lengths = (lengths - np.square(loadings).sum(axis=1)).clip(0)

    def basis_of(self, active: np.ndarray) -> np.ndarray:
        """The part in use of these rising targets' bases; a view if they are all."""
        return self.basis[
            slice(None) if len(active) == len(self.basis) else active, : self.sizes[active].max()
        ]

    def gains(self, active: np.ndarray) -> np.ndarray:
        """The sum of squares that each candidate would explain of each of the `active` targets."""
        return self.overlaps[active] ** 2 / (self.lengths[active] + RIDGE)

    def add(self, active: np.ndarray, terms: np.ndarray) -> None:
        """Give each of the `active` targets one of the (targets, rows) `terms`: a Gram-Schmidt step."""
        basis, place = self.basis_of(active), self.sizes[active]
        shared = np.matvec(basis, terms)
        direction = terms - np.vecmat(shared, basis)
        if (np.vecdot(direction, direction) < 1e-3 * np.vecdot(shared, shared)).any():
            direction -= np.vecmat(np.matvec(basis, direction), basis)  # cancellation has left it askew
        length = np.sqrt(np.vecdot(direction, direction)) + 1e-100  # a term may add nothing
        direction /= length[:, None]
        loadings, weight = self.products(direction), np.vecdot(direction, self.resid[active])[:, None]

        self.basis[active, place], self.loadings[active, place] = direction, loadings
        self.triangle[active, place, : shared.shape[1]] = shared
        self.triangle[active, place, place] = length
        self.sizes[active] += 1
        self.resid[active] -= weight * direction
        self.overlaps[active] -= weight * loadings
        self.lengths[active] = (self.lengths[active] - loadings**2).clip(0)


def partial_out(
    grams: np.ndarray, terms: np.ndarray, is_taken: np.ndarray, floor: np.ndarray | float
) -> None:
    """The same step on small Gram matrices, in place: each that `is_taken` is conditioned on one of `terms`.

    That term's squared length counts as at least `floor`. Further columns, as of a target, follow along.
    """
    each = np.arange(len(grams))
    row = grams[each, terms]
    weights = row[:, : grams.shape[1]] * (is_taken / np.maximum(row[each, terms], floor))[:, None]
    grams -= weights[:, :, None] * row[:, None]
