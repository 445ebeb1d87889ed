"""Forward selection from a dictionary of terms, and likelihood-ratio tests of each cause given the rest.

The selection keeps the loadings of the whole dictionary, so the tests take no further pass over the rows.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from causaltoolkit.numerics.selection import RIDGE, ForwardSelection

CELLS_IN_CHUNK = 25_000_000
COLUMN, PRODUCT, FAR = range(3)  # the kinds of term: from the dictionary, a product of two, a far lag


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

    def products(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.flat.T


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

    def spans(self, bounds: Iterable[tuple[int, int]], response: int = 0) -> np.ndarray:
        """The root of the statistic that each range of columns adds to the columns before it."""
        cumulative = np.dstack([np.zeros(self.chosen.shape[:2]), self.cumulative[..., response, :]])
        starts, stops = np.array(list(bounds)).T
        return np.sqrt(np.maximum(cumulative[..., stops] - cumulative[..., starts], 0))


class Selection(ForwardSelection):
    """A small model of the `response` of each of the variables `effects`. Terms have length 1.

    Attributes
    ----------
    is_own
        (effects, dictionary's columns): whether the column is a function of the effect itself.
    owners, tags
        For each chosen term, as in `Candidates`.
    """

    def __init__(
        self, dictionary: Dictionary, effects: np.ndarray, response: np.ndarray, forced: np.ndarray, room: int
    ) -> None:
        super().__init__(dictionary.products, np.ones(len(dictionary.flat)), response, forced, room)
        self.dictionary, self.effects = dictionary, effects
        self.is_own = np.repeat(np.arange(dictionary.n_variables), dictionary.width) == effects[:, None]
        self.owners = np.full((len(effects), self.capacity, 2), -1)
        self.tags = np.full((len(effects), self.capacity), -1)

    @property
    def df_resid(self) -> np.ndarray:
        return np.maximum(self.dictionary.n_rows - 1 - self.sizes, 2)

    @property
    def scale(self) -> np.ndarray:
        """Each target's residual variance."""
        return (np.vecdot(self.resid, self.resid) + RIDGE) / self.df_resid

    def grow(self, penalties: np.ndarray, *offers: Callable[[np.ndarray], Candidates], most: int = 0) -> None:
        """Add up to `most` terms to each model, or all that beat their penalties and find room.

        `penalties` is (effects, columns) for the dictionary. The `offers` give more terms for any effects.
        """
        active = np.arange(len(self.effects))
        for _ in range(most or self.capacity):
            candidates = [self._best_column(active, penalties), *(offer(active) for offer in offers)]
            active = self._accept_best(active, candidates)
            if len(active) == 0:
                break

    def _best_column(self, active: np.ndarray, penalties: np.ndarray) -> Candidates:
        best = (self.gains(active) / self.scale[active, None] - penalties[active]).argmax(axis=1)
        owners = np.repeat(best // self.dictionary.width, 2).reshape(-1, 1, 2)
        return Candidates(self.dictionary.flat[best, None], owners, COLUMN, penalties[active, best, None])

    def _accept_best(self, active: np.ndarray, candidates: list[Candidates]) -> np.ndarray:
        """Give each active target the term that beats its penalty by most. Return those that took one."""
        columns = np.hstack([kind.columns for kind in candidates])
        shared = columns @ self.basis_of(active).mT
        lengths = (np.vecdot(columns, columns) - np.vecdot(shared, shared)).clip(0) + RIDGE
        gains = np.matvec(columns, self.resid[active]) ** 2 / lengths / self.scale[active, None]
        gains[lengths < 2 * RIDGE] = 0
        gains -= np.hstack([np.broadcast_to(kind.penalty, kind.owners.shape[:2]) for kind in candidates])
        takers = np.flatnonzero((gains.max(axis=1) > 0) & (self.sizes[active] < self.capacity))
        best, active = gains[takers].argmax(axis=1), active[takers]
        if len(active):
            tags = np.array([kind.tag for kind in candidates for _ in range(kind.owners.shape[1])])
            self.owners[active, self.sizes[active]] = np.hstack([kind.owners for kind in candidates])[
                takers, best
            ]
            self.tags[active, self.sizes[active]] = tags[best]
            self.add(active, columns[takers, best])
        return active

    def _duals(self) -> np.ndarray:
        """For each term, the direction in the basis that only this term supplies."""
        used = self.sizes.max()
        duals = np.linalg.inv(self.triangle[:, :used, :used]).mT
        return duals / np.sqrt(np.vecdot(duals, duals))[..., None]

    def term_scores(self) -> np.ndarray:
        """The z-score of each chosen term given all the others, as (targets, terms)."""
        weights = np.matvec(self.basis[:, : self.sizes.max()], self.targets)
        return np.matvec(self._duals(), weights) / np.sqrt(self.scale)[:, None]

    def test(self, *others: np.ndarray) -> BlockTest:
        """Test every cause's block, given the chosen terms that do not involve that cause.

        The first response is the models' own. The `others` are (targets, rows) too.
        """
        responses = np.stack([self.targets, *others], axis=1)
        count, n_responses, n_rows = responses.shape
        n, width, used = self.dictionary.n_variables, self.dictionary.width, self.sizes.max()
        # One Gram matrix of [block, responses] for each pair, less what the basis explains of it.
        gram = np.zeros((count, n, width + n_responses, width + n_responses))
        gram[..., :width, :width] = self.dictionary.grams
        overlap = self.products(responses.reshape(-1, n_rows)).reshape(count, -1, n, width)
        gram[..., width:, :width] = overlap.swapaxes(1, 2)
        gram[..., width:, width:] = (responses @ responses.mT)[:, None]
        loadings = np.empty((count, n, used, width + n_responses))
        loadings[..., :width] = self.loadings[:, :used].reshape(count, used, n, width).swapaxes(1, 2)
        loadings[..., width:] = (self.basis[:, :used] @ responses.mT)[:, None]
        gram -= np.ascontiguousarray(loadings.mT) @ loadings

        # Hand back what a cause's own chosen terms took.
        owned = (self.owners[:, None, :used] == np.arange(n)[:, None, None]).any(axis=-1)
        owned[np.arange(count), self.effects] = False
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
