"""Convergent cross mapping: in a deterministic system, an effect's states hold a record of its causes."""

import numpy as np
from scipy.special import stdtr

from causaltoolkit import DataError, Evidence, MethodInfo, Options, TimeSeries, hookimpl
from causaltoolkit.parallel import spread
from causaltoolkit.ranges import Whole
from causaltoolkit_ccm.cross_map import CrossMap, values_at

DIMENSIONS = (2, 3, 4, 5)
DEFAULT_MAX_LAG = 4
SHIFTS = 60
SMALL_LIBRARY = 20


@hookimpl
def describe() -> MethodInfo:
    return MethodInfo(
        name="ccm",
        summary="Convergent cross mapping, pair by pair: for weakly coupled deterministic systems.",
        options={"dimension": None},
        ranges={"dimension": Whole(1, 10)},
        min_rows=50,
        max_variables=200,
        manages_gaps=True,
    )


@hookimpl
def find_evidence(series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:
    effects = np.flatnonzero(pairs.any(axis=0)).tolist()
    found = np.zeros((3, *pairs.shape))
    for effect, answer in zip(
        effects, spread(_causes_of, (series, options), effects, options, "ccm"), strict=True
    ):
        found[:, :, effect] = answer
    p_values, skills, lags = found
    return Evidence(p_values=p_values, scores=skills, lags=lags)


def _causes_of(shared: tuple[TimeSeries, Options], effect: int) -> np.ndarray:
    """For each variable as a cause: the p-value, the skill and the delay."""
    series, options = shared
    states = _best_states(series, effect, options.extra["dimension"])
    longest = min(options.max_lag or DEFAULT_MAX_LAG, int(series.reach.max()))
    delays = np.array([options.lag] if options.lag else range(1, longest + 1))

    # A cause comes before the state that records it. A follower's values are mapped best at or after it.
    earlier = [values_at(series, states.rows, -delay) for delay in delays]
    later = [values_at(series, states.rows, delay) for delay in (0, *delays)]
    skills = np.array([states.skill(values) for values in earlier])
    best, skill = skills.argmax(axis=0), skills.max(axis=0)
    comes_first = skill > np.max([states.skill(values) for values in later], axis=0)
    causes = np.array(earlier)[best, :, np.arange(series.n_variables)].T
    converges = skill > states.skill(causes, library=SMALL_LIBRARY)

    # Shifting a cause in time keeps its memory and breaks the link. Those skills' spread gives the tail.
    shifts = np.unique(np.linspace(0.1 * len(causes), 0.9 * len(causes), SHIFTS).astype(int))
    chance = _fisher(np.array([states.skill(np.roll(causes, shift, axis=0)) for shift in shifts]))
    t_values = (_fisher(skill) - chance.mean(axis=0)) / chance.std(axis=0, ddof=1).clip(1e-9)
    p_values = (len(delays) * stdtr(len(shifts) - 1, -t_values)).clip(max=1)
    passes = comes_first & converges
    return np.array([np.where(passes, p_values, 1.0), np.where(passes, skill.clip(0), 0.0), delays[best]])


def _best_states(series: TimeSeries, effect: int, dimension: int | None) -> CrossMap:
    """The effect's states, in the given dimension or the least that predicts it about as well as any."""
    depth = series.depth([effect])
    sizes = [dimension] if dimension else DIMENSIONS
    maps = [CrossMap(series, effect, size) for size in sizes if (depth >= size - 1).sum() > 2 * SMALL_LIBRARY]
    if not maps:
        raise DataError(f"{series.names[effect]!r} has too few consecutive values for cross mapping.")
    own = series.select([effect])
    errors = np.array([1 - states.skill(values_at(own, states.rows, 1))[0] for states in maps])
    return maps[np.argmax(errors <= 1.5 * errors.min() + 0.001)]


def _fisher(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(correlation.clip(-0.999999, 0.999999))
