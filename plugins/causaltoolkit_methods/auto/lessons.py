"""Training examples for `auto`: the evidence in many systems, each with its true links."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.learning.simulators.draws import between
from causaltoolkit.learning.simulators.system import System
from causaltoolkit.options import Options
from causaltoolkit.output import whole_file
from causaltoolkit.parallel import spread
from causaltoolkit_methods.auto import curriculum
from causaltoolkit_methods.auto.curriculum import Family
from causaltoolkit_methods.auto.evidence import measure

LESSONS_IN_BATCH = 200
CHECKED_IN_BATCH = 4  # these are simulated again, to tell whether a cached batch is still current
ARRAYS = ("pairs", "pair_changes", "variables", "labels")


@dataclass(frozen=True, eq=False)
class Lesson:
    """The arrays of `Measurements`, and ``[cause, effect, output]`` labels; NaN where unknown."""

    pairs: np.ndarray
    pair_changes: np.ndarray
    variables: np.ndarray
    labels: np.ndarray
    n_rows: int


def feature_names() -> tuple[str, ...]:
    return measure(TimeSeries.from_array(np.random.default_rng(0).normal(size=(30, 2))), Options()).names


def lesson(system: System, max_lag: int | None = None) -> Lesson:
    """From a system whose series is prepared."""
    found = measure(system.series, Options(max_lag=max_lag, progress=False))
    arrays = (found.pairs, found.pair_changes, found.variables, np.dstack([system.links, system.within_step]))
    pairs, changes, variables, labels = (array.astype(np.float16) for array in arrays)
    return Lesson(pairs, changes, variables, labels, found.n_rows)


def simulated_lesson(family: Family, seed: int, number: int) -> Lesson:
    """One random system, put through the same preparation as a user's data."""
    rng = np.random.default_rng([seed, zlib.crc32(family.__name__.encode()), number])
    while True:
        system = family(rng)
        try:
            series = prepare(system.series, make_stationary=rng.random() > 0.03)
        except DataError:
            continue  # the toolkit would refuse these data, so `auto` will never meet their like
        # Each number of variables is compiled on its own, so there must not be many.
        if series.n_variables in curriculum.ANY_SIZE and np.count_nonzero(series.depth() >= 1) >= 12:
            kept = np.ix_(*2 * [series.positions_in(system.series.names)])
            max_lag = int(between(rng, 1, 30)) if rng.random() < 0.04 else None
            return lesson(System(series, system.links[kept], system.within_step[kept]), max_lag)


def simulate(family: Family, count: int, options: Options) -> list[Lesson]:
    """`count` lessons. With the option ``cache``, that folder keeps them for the next training."""
    batches = [range(k, min(k + LESSONS_IN_BATCH, count)) for k in range(0, count, LESSONS_IN_BATCH)]
    recipe = (family, options.seed, options.extra["cache"])
    made = spread(_batch, recipe, batches, options, f"auto: {family.__name__.replace('_', ' ')}")
    return [one for batch in made for one in batch]


def _batch(recipe: tuple[Family, int, str | None], numbers: range) -> list[Lesson]:
    family, seed, folder = recipe
    first = [simulated_lesson(family, seed, number) for number in numbers[:CHECKED_IN_BATCH]]
    name = f"{family.__name__}_{seed}_{numbers.start}-{numbers.stop}.npz"
    path = None if folder is None else Path(folder).expanduser() / name
    if path and path.exists() and all(map(_agree, first, cached := _load(path))):
        return cached
    lessons = first + [simulated_lesson(family, seed, number) for number in numbers[CHECKED_IN_BATCH:]]
    if path:
        _save(lessons, path)
    return lessons


def _agree(fresh: Lesson, cached: Lesson) -> bool:
    arrays = [(getattr(fresh, name), getattr(cached, name)) for name in ARRAYS]
    return all(a.shape == b.shape and np.allclose(a, b, atol=0.02, equal_nan=True) for a, b in arrays)


def _save(lessons: list[Lesson], path: Path) -> None:
    """Each array as one table, with a row for every pair or variable of every lesson."""
    tables = {
        name: np.concatenate(
            [array.reshape(-1, array.shape[-1]) for array in (getattr(one, name) for one in lessons)]
        )
        for name in ARRAYS
    }
    sizes = [(len(one.variables), one.n_rows) for one in lessons]
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as draft, draft.open("wb") as file:
        np.savez(file, sizes=sizes, allow_pickle=False, **tables)


def _load(path: Path) -> list[Lesson]:
    with np.load(path, allow_pickle=False) as file:
        n_variables, n_rows = file["sizes"].T
        pairs, changes, variables, labels = (
            np.split(file[name], np.cumsum(n_variables ** (1 if name == "variables" else 2))[:-1])
            for name in ARRAYS
        )
    return [
        Lesson(
            pairs[k].reshape(n, n, -1),
            changes[k].reshape(n, n, -1),
            variables[k],
            labels[k].reshape(n, n, -1),
            int(n_rows[k]),
        )
        for k, n in enumerate(n_variables)
    ]
