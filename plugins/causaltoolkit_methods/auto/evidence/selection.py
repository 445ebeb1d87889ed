"""Forward selection for many targets at once, and tests of each cause given the other chosen terms.

Unlike `numerics.screening.forward_selection`, it takes terms that are made for one target, and keeps the
loadings of the whole dictionary, from which every block test then comes at no further pass over the rows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# Columns have length 1. This ridge makes collinear ones harmless and bounds the evidence in exact data.
RIDGE = 1e-7
CELLS_IN_CHUNK = 25_000_000


def unit(columns: np.ndarray) -> np.ndarray:
    """Centre along the last axis and scale to length 1. A constant becomes 0."""
    centred = columns - np.add.reduce(columns, axis=-1, keepdims=True) / columns.shape[-1]
    squares = np.vecdot(centred, centred)[..., None]
    centred *= (squares > 1e-14) / np.sqrt(squares + 1e-30)
    return centred


class Dictionary:
    """The same few functions of each variable, as (variables, functions, rows)."""

    def __init__(self, columns: list[np.ndarray]) -> None:
        self.columns = np.empty((len(columns[0]), len(columns), columns[0].shape[1]))
        for place, column in enumerate(columns):
            self.columns[:, place] = unit(column)
        self.n_variables, self.width, self.n_rows = self.columns.shape
        self.flat = self.columns.reshape(-1, self.n_rows)
        self.grams = self.columns @ self.columns.mT


@dataclass(frozen=True)
class Candidates:
    """Candidate terms for each target: (targets, terms, rows) columns, the two variables that each is made
    of, a tag for its kind, and the chi-square that it must beat."""

    columns: np.ndarray
    owners: np.ndarray
    tag: int
    penalty: float | np.ndarray


@dataclass(frozen=True)
class BlockTest:
    """Each cause's block of columns against each target, as (targets, causes, responses, ...).

    `single` is the signed z-score of each column alone, `stepwise` its sign when added after the columns
    before it, and `cumulative` the likelihood-ratio statistic of the columns up to it. `chosen` is that
    statistic for the cause's chosen terms.
    """

    single: np.ndarray
    stepwise: np.ndarray
    cumulative: np.ndarray
    chosen: np.ndarray


class Selection:
    """Orthogonal least squares that grows a small model for each of `targets`."""

    def __init__(
        self, dictionary: Dictionary, targets: np.ndarray, response: np.ndarray, forced: np.ndarray, room: int
    ) -> None:
        count, n_forced, n_rows = forced.shape
        self.dictionary, self.targets, self.response = dictionary, targets, response
        self.capacity = n_forced + room
        self.basis = np.zeros((count, self.capacity, n_rows))
        self.loadings = np.zeros((count, self.capacity, len(dictionary.flat)))  # basis · dictionary
        self.triangle = np.tile(np.eye(self.capacity), (count, 1, 1))  # terms = triangle @ basis
        self.owners = np.full((count, self.capacity, 2), -1)
        self.tags = np.full((count, self.capacity), -1)
        self.sizes = np.full(count, n_forced)

        variances, axes = np.linalg.eigh(forced @ forced.mT)
        basis = (axes * ((variances > RIDGE) / np.sqrt(variances.clip(RIDGE)))[:, None]).mT @ forced
        self.basis[:, :n_forced] = basis
        loadings = (basis.reshape(-1, n_rows) @ dictionary.flat.T).reshape(count, n_forced, -1)
        self.loadings[:, :n_forced] = loadings
        self.resid = response - (np.matvec(basis, response)[:, None] @ basis)[:, 0]
        self._overlap = self.resid @ dictionary.flat.T
        self._unexplained = (1 - np.square(loadings).sum(axis=1)).clip(0)

    @property
    def df_resid(self) -> np.ndarray:
        return np.maximum(self.dictionary.n_rows - 1 - self.sizes, 2)

    @property
    def scale(self) -> np.ndarray:
        """Each target's residual variance."""
        return (np.vecdot(self.resid, self.resid) + RIDGE) / self.df_resid

    def best_column(self, active: np.ndarray, penalties: np.ndarray, tag: int) -> Candidates:
        """The dictionary's best column for each active target. `penalties` is (targets, columns)."""
        gains = self._overlap[active] ** 2 / (self._unexplained[active] + RIDGE) / self.scale[active, None]
        best = (gains - penalties[active]).argmax(axis=1)
        owners = np.repeat(best // self.dictionary.width, 2).reshape(-1, 1, 2)
        return Candidates(self.dictionary.flat[best, None], owners, tag, penalties[active, best, None])

    def accept_best(self, active: np.ndarray, candidates: list[Candidates]) -> np.ndarray:
        """Give each active target the term that beats its penalty by most. Return those that took one."""
        columns = np.concatenate([kind.columns for kind in candidates], axis=1)
        basis = self.basis[active, : self.sizes[active].max()]
        shared = columns @ basis.mT
        novelty = (np.vecdot(columns, columns) - np.vecdot(shared, shared)).clip(0) + RIDGE
        gains = np.matvec(columns, self.resid[active]) ** 2 / novelty / self.scale[active, None]
        gains[novelty < 2 * RIDGE] = 0
        gains -= np.hstack([np.broadcast_to(kind.penalty, kind.owners.shape[:2]) for kind in candidates])
        takers = np.flatnonzero((gains.max(axis=1) > 0) & (self.sizes[active] < self.capacity))
        if len(takers) == 0:
            return takers
        best, active = gains[takers].argmax(axis=1), active[takers]
        shared, place = shared[takers, best], self.sizes[active]
        fresh = columns[takers, best] - np.vecmat(shared, basis[takers])
        if novelty[takers, best].min() < 1e-3:  # cancellation has left it askew
            fresh -= np.vecmat(np.matvec(basis[takers], fresh), basis[takers])
        length = np.sqrt(np.vecdot(fresh, fresh))
        fresh /= length[:, None]

        self.basis[active, place] = fresh
        self.triangle[active, place, : shared.shape[1]] = shared
        self.triangle[active, place, place] = length
        self.owners[active, place] = np.concatenate([kind.owners for kind in candidates], axis=1)[
            takers, best
        ]
        self.tags[active, place] = np.array([o.tag for o in candidates for _ in range(o.owners.shape[1])])[
            best
        ]
        self.sizes[active] += 1
        loadings = self.loadings[active, place] = fresh @ self.dictionary.flat.T
        weight = np.vecdot(fresh, self.resid[active])[:, None]
        self.resid[active] -= weight * fresh
        self._overlap[active] -= weight * loadings
        self._unexplained[active] = (self._unexplained[active] - loadings**2).clip(0)
        return active

    def _duals(self) -> np.ndarray:
        """For each term, the direction in the basis that only this term supplies."""
        used = self.sizes.max()
        duals = np.linalg.inv(self.triangle[:, :used, :used]).mT
        return duals / np.sqrt(np.vecdot(duals, duals))[..., None]

    def term_scores(self) -> np.ndarray:
        """The z-score of each chosen term given all the others, as (targets, terms)."""
        weights = np.matvec(self.basis[:, : self.sizes.max()], self.response)
        return np.matvec(self._duals(), weights) / np.sqrt(self.scale)[:, None]

    def test(self, responses: np.ndarray) -> BlockTest:
        """Test every cause's block, given the chosen terms that do not involve that cause.

        `responses` is (targets, responses, rows).
        """
        count, n_responses, n_rows = responses.shape
        n, width, used = self.dictionary.n_variables, self.dictionary.width, self.sizes.max()
        # One Gram matrix of [block, responses] for each pair, less what the basis explains of it.
        gram = np.zeros((count, n, width + n_responses, width + n_responses))
        gram[..., :width, :width] = self.dictionary.grams
        overlap = (responses.reshape(-1, n_rows) @ self.dictionary.flat.T).reshape(count, -1, n, width)
        gram[..., width:, :width] = overlap.swapaxes(1, 2)
        gram[..., width:, width:] = (responses @ responses.mT)[:, None]
        loadings = np.empty((count, n, used, width + n_responses))
        loadings[..., :width] = self.loadings[:, :used].reshape(count, used, n, width).swapaxes(1, 2)
        loadings[..., width:] = (self.basis[:, :used] @ responses.mT)[:, None]
        gram -= np.ascontiguousarray(loadings.mT) @ loadings

        # Hand back what a cause's own chosen terms took.
        owned = (self.owners[:, None, :used] == np.arange(n)[:, None, None]).any(axis=-1)
        owned[np.arange(count), self.targets] = False
        target, cause = np.nonzero(owned.any(axis=-1))
        returned = np.zeros((count, n, n_responses))
        if len(target):
            duals = self._duals()[target] * owned[target, cause, :, None]
            root = np.linalg.cholesky(duals @ duals.mT + (1e-12 + ~owned[target, cause, None]) * np.eye(used))
            taken = np.linalg.inv(root) @ duals @ loadings[target, cause]
            gram[target, cause] += taken.mT @ taken
            returned[target, cause] = np.square(taken[..., width:]).sum(axis=1)

        diagonal = np.einsum("...ii->...i", gram)
        diagonal += RIDGE
        total = diagonal[..., width:, None].copy()
        diagonal[..., width:] += 1  # only the rows of the responses are needed, so keep them from failing
        df_resid = (self.df_resid[:, None] + owned.sum(axis=-1))[..., None, None]

        def statistic(share: np.ndarray) -> np.ndarray:
            return -df_resid * np.log1p(-share.clip(0, 1 - 1e-6))

        alone = gram[..., width:, :width]
        single = np.sign(alone) * np.sqrt(statistic(alone**2 / diagonal[..., None, :width] / total))
        steps = np.linalg.cholesky(gram)[..., width:, :width]
        cumulative = statistic(np.cumsum(steps**2, axis=-1) / total)
        return BlockTest(single, np.sign(steps), cumulative, statistic(returned[..., None] / total)[..., 0])


def chunks(dictionary: Dictionary) -> list[np.ndarray]:
    """Groups of targets small enough that a Selection of one group stays near 200 MB."""
    n = dictionary.n_variables
    cells_per_target = 60 * dictionary.n_rows + 5 * n * (dictionary.width + 2) ** 2
    return np.array_split(np.arange(n), min(n, 1 + n * cells_per_target // CELLS_IN_CHUNK))
