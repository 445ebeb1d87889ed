"""Families that ride on a large course: one episode, opening hours, or an evoked response.

The courses are alike and lie near one another in time, so they foretell each other. The links are those of
the small system that rides on them, and most of these have none.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators.draws import ar1, around, between, pick, random_graph
from causaltoolkit.learning.simulators.dynamics import acyclic
from causaltoolkit.learning.simulators.system import Dynamics, System, no_links


def _riding(rng: Generator, courses: np.ndarray, heights: np.ndarray, swelling: float) -> System:
    """On `courses` that peak at 1. The noise is larger there by the factor 1 + `swelling`."""
    length, n = courses.shape
    if rng.random() < 0.3:
        dynamics: Dynamics = pick(
            rng, {acyclic.cascade: 1, acyclic.paper_linear: 1, acyclic.delayed_noise: 1}
        )
        system = dynamics(rng, random_graph(rng, n, "acyclic"), length)
    else:
        memory = rng.uniform(0, 0.8) * (rng.random() < 0.6)
        system = System(ar1(rng.standard_normal((length, n)), memory), no_links(n))
    scales = np.sqrt(1 + swelling * (2 + swelling) * abs(courses) ** pick(rng, {1: 1, 2: 1}))
    values = heights * courses + scales * standardize(system.values)
    if rng.random() < 0.3:
        values = rng.poisson(between(rng, 2, 300) * (values - values.min(axis=0) + 1) / heights.mean() * 5)
    return replace(system, values=values)


def _episodes(rng: Generator, n: int, length: int) -> np.ndarray:
    spread = length * between(rng, 0.003, 0.3)
    starts = length * rng.uniform(0.2, 0.8) + spread * rng.uniform(-1, 1, n)
    since = (np.arange(length)[:, None] - starts) / around(rng, length * between(rng, 0.015, 0.15), n)
    after = since.clip(0)
    match pick(rng, {"wave": 3, "skewed wave": 2, "launch": 2, "adoption": 1, "decay": 2, "ringing": 1}):
        case "wave":
            return np.exp(-(since**2) / 2)
        case "skewed wave":
            return (after * np.exp(1 - after)) ** rng.uniform(1, 3)
        case "launch":
            return (since > 0) * np.exp(-after)
        case "adoption":
            return expit(2 * since)
        case "decay":  # from the first row, or in reverse towards the last
            return np.exp(since[0] - since)[:: pick(rng, {1: 1, -1: 1})]
    return np.exp(-after) * np.sin(around(rng, between(rng, 2, 8), n, 0.2) * after)


def one_episode(rng: Generator, n: int, length: int) -> System:
    """Each variable has a wave, a launch or a decay of its own."""
    height = between(rng, 8, 600)
    swelling = height * between(rng, 0.01, 0.2) * (rng.random() < 0.5)
    system = _riding(rng, _episodes(rng, n, length), around(rng, height, n), swelling)
    slopes = height * rng.normal(0, 1.5) * around(rng, 1, n, 0.3) * (rng.random() < 0.25)
    return replace(system, values=system.values + slopes * np.linspace(0, 1, length)[:, None])


def opening_hours(rng: Generator, n: int, length: int) -> System:
    """Loads that are high and noisy while a place is open. Each opens at an hour of its own."""
    per_day = pick(rng, {count: 1 for count in (24, 48, 96, 144) if count == 24 or 8 * count < length})
    times = pd.date_range("2001-01-01", periods=length, freq=pd.Timedelta("1D") / per_day)
    times += pd.Timedelta(hours=int(rng.integers(168)))
    opening = rng.uniform(5, 10) + between(rng, 0.3, 3) * rng.random(n)
    since = np.asarray(times.hour + times.minute / 60)[:, None] - opening
    inside = np.minimum(since, rng.uniform(6, 12) + rng.integers(2) * rng.random(n) - since)
    works = np.asarray(times.day_of_week < pick(rng, {5: 3, 6: 1, 7: 1}))[:, None]
    courses = works * expit(inside / pick(rng, {0.001: 3, between(rng, 0.1, 1): 1}))
    height = between(rng, 4, 80)
    system = _riding(rng, courses, around(rng, height, n), height * between(rng, 0.03, 0.4))
    return replace(system, times=times if rng.random() < 0.75 else None)


def evoked(rng: Generator, n: int, length: int) -> System:
    """Trials in which every variable answers one stimulus, by an amount that varies from trial to trial."""
    steps = int(between(rng, 30, min(250, length / 8)))
    trials = length // steps
    sizes = 1 + rng.uniform(0, 0.6) * rng.standard_normal((trials, 1, pick(rng, {1: 1, n: 2})))
    courses = (sizes * _episodes(rng, n, steps)).reshape(-1, n)
    system = _riding(rng, courses, around(rng, between(rng, 2, 20), n), 0)
    return replace(system, values=system.values.reshape(trials, steps, n))
