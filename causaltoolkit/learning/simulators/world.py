"""Data-generating processes for training: each family is a function of ``(rng, n, length)`` to a `System`.

A family joins a random graph, dynamics on it, hidden variables, nuisance and sensors. Those here are moved by
noise; `driven` has those that follow outside inputs.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators import driven, nuisance, sensors
from causaltoolkit.learning.simulators.draws import ar1, around, between, moving_sum, pick, random_graph
from causaltoolkit.learning.simulators.dynamics import acyclic, additive, chaos, linear, relays
from causaltoolkit.learning.simulators.dynamics.additive import gaussian_var, stepwise
from causaltoolkit.learning.simulators.system import Dynamics, System, no_links

DYNAMICS: dict[Dynamics, float] = {
    stepwise: 46,
    additive.continuous: 17,
    linear.error_correction: 4,
    chaos.oscillators: 6,
    chaos.triads: 5,
    chaos.maps: 4,
    relays.blurred: 6,
    relays.reservoirs: 5,
    relays.recovering: 7,
}
GRAPH_STYLES: dict = {relays.blurred: "acyclic", relays.reservoirs: "tree", relays.recovering: "hubs"}
# These need no compiler.
ACYCLIC: dict[Dynamics, float] = {acyclic.paper_linear: 25, acyclic.paper_sigmoid: 10, acyclic.cascade: 59}
EVENTS_SHARE, OVERLAID_SHARE, TURBULENT_SHARE, UNRELATED_SHARE = 0.06, 0.15, 0.12, 0.4
# Whether x0 -> x1, x0 -> x2 and x1 -> x2. Chains and common causes are what a third variable can tell apart.
CHAIN, FORK = (1, 0, 1), (1, 1, 0)
TRIPLE_GRAPHS = dict.fromkeys(product((0, 1), repeat=3), 3) | {CHAIN: 19, FORK: 19}
NUISANCE = dict.fromkeys(nuisance.KINDS, 1) | {"season": 3, "trend": 2, "shared_volatility": 2}


def simulate(rng: Generator, dynamics: Dynamics, links: np.ndarray, length: int) -> System:
    """The true values, drawn again until they have neither blown up nor come to a standstill."""
    while True:
        system = dynamics(rng, links, length)
        table = system.values.reshape(-1, len(system.links))
        if np.abs(table).max() < 1e9 and table.std(axis=0).min() > 1e-6:
            return system


def _is_empty(rng: Generator, n: int) -> bool:
    return rng.random() < 0.06 + 0.5 / n


def usual_graph(rng: Generator, n: int) -> np.ndarray:
    """Often acyclic, and at times without a link."""
    return no_links(n) if _is_empty(rng, n) else random_graph(rng, n, pick(rng, {"acyclic": 6, None: 4}))


def recorded(rng: Generator, n: int, length: int, dynamics: Dynamics, confounders: int = 0) -> System:
    """A linked system, at times with hidden variables. Each of the hidden `confounders` drives two others."""
    total = n + int(rng.integers(1, 2 + n // 3)) if rng.random() < 0.12 else n
    links = random_graph(rng, total, GRAPH_STYLES.get(dynamics) if rng.random() < 0.5 else None)
    seen, links = rng.permutation(total)[:n], np.pad(links, (0, confounders))
    for confounder in range(total, len(links)):
        links[confounder, rng.choice(seen, 2, replace=False)] = True
    system = simulate(rng, dynamics, links, length).observe(seen)
    return replace(system, values=sensors.record(rng, system.values))


def _recorded_unlinked(rng: Generator, n: int, length: int, dynamics: Dynamics) -> System:
    """The variables may share a hidden driver."""
    dynamics = additive.continuous if dynamics is chaos.triads else dynamics  # triads cannot move alone
    return System(sensors.record(rng, simulate(rng, dynamics, no_links(n), length).values), no_links(n))


def spurious(rng: Generator, n: int, length: int) -> System:
    """Unlinked series of a kind that fools textbook tests."""
    return System(nuisance.unlinked(pick(rng, NUISANCE), length, rng, n), no_links(n))


def turbulent(rng: Generator, n: int, length: int) -> System:
    """Unlinked series whose volatility lines up, by chance or not, and looks like a link on the variance."""
    if rng.random() < 0.25:
        return System(nuisance.unlinked("shared_volatility", length, rng, n), no_links(n))
    return System(nuisance.heavy_tailed_garch(rng, length, n), no_links(n))


def noise_driven(rng: Generator, n: int, length: int, dynamics: Dynamics | None = None) -> System:
    """A recording of these dynamics or of any, linked or not."""
    dynamics = dynamics or pick(rng, DYNAMICS)
    if not _is_empty(rng, n):
        return recorded(rng, n, length, dynamics)
    return spurious(rng, n, length) if rng.random() < 0.3 else _recorded_unlinked(rng, n, length, dynamics)


def independent(rng: Generator, n: int, length: int) -> System:
    """Series with no link. Many share a calendar, a trend or their volatility, and a few a hidden driver."""
    if n <= 14 and rng.random() < 0.45:
        return driven.unrelated(rng, n, length)
    if rng.random() < 0.75:
        return spurious(rng, n, length)
    return _recorded_unlinked(rng, n, length, pick(rng, DYNAMICS))


def overlaid(rng: Generator, n: int, length: int) -> System:
    """Linked series under a trend, a season, a shift or the like."""
    system = simulate(rng, pick(rng, {stepwise: 2, gaussian_var: 1}), random_graph(rng, n), length)
    return replace(system, values=nuisance.overlay(pick(rng, NUISANCE), system.values, rng))


def textbook(rng: Generator, n: int, length: int) -> System:
    """Linear and clean: few rows leave little to spend on anything but the commonest form."""
    return simulate(rng, gaussian_var, usual_graph(rng, n), length)


def curved(rng: Generator, n: int, length: int) -> System:
    """A clean nonlinear chain, or the textbook systems would teach that short series hold no curve."""
    links = no_links(n) if _is_empty(rng, n) else np.eye(n, k=1, dtype=bool)
    return simulate(rng, additive.curved, links, length)


def structural(rng: Generator, n: int, length: int) -> System:
    """Links within one step, whose direction shows in the noise's shape and in the paths through them."""
    if rng.random() < 0.4:
        return noise_driven(rng, n, length, linear.structural)
    return simulate(rng, linear.structural, usual_graph(rng, n), length)


def slow_sensors(rng: Generator, n: int, length: int) -> System:
    """Networks much faster than their sensors, so that every link acts within the step."""
    return recorded(rng, n, length, relays.blurred)


def confounded(rng: Generator, n: int, length: int) -> System:
    """Hidden drivers on up to half of all pairs, sensor noise as large as the signal, or both."""
    has_drivers, has_noise = pick(rng, {(True, False): 4, (False, True): 4, (True, True): 2})
    confounders = int(between(rng, max(n / 4, 1), n * (n - 1) / 4 + 1.5)) if has_drivers else 0
    dynamics = pick(rng, {stepwise: 4, gaussian_var: 3, additive.continuous: 1, linear.structural: 2})
    system = recorded(rng, n, length, dynamics, confounders)
    noise = around(rng, rng.uniform(0.4, 1.2), n, 0.4) * rng.standard_normal(system.values.shape)
    return replace(system, values=system.values + noise) if has_noise else system


def twin_sensors(rng: Generator, n: int, length: int) -> System:
    """A second sensor on one of the variables. The two have the same links, and none between them."""
    n -= 1
    original = int(rng.integers(n))
    is_driven = rng.random() < 0.5
    system = driven.input_output(rng, n, length) if is_driven else noise_driven(rng, n, length, gaussian_var)
    system = system.select(np.append(np.arange(n), original))
    sizes = between(rng, 0.01, 0.3) * rng.random(2) * np.nanstd(system.values[..., original])
    system.values[..., [original, n]] += sizes * rng.standard_normal((*system.values.shape[:-1], 2))
    return system


def rare_events(rng: Generator, n: int, length: int) -> System:
    """Flags and amounts that are mostly zero. Most meet by chance alone; some set others off."""
    return acyclic.events(rng, np.triu(usual_graph(rng, n)) if rng.random() < 0.5 else no_links(n), length)


def alarms(rng: Generator, n: int, length: int) -> System:
    """Counts on a graph that may be dense."""
    dense = np.triu(rng.random((n, n)) < rng.uniform(0.15, 0.6), 1)
    return acyclic.branching(rng, dense if rng.random() < 0.5 else np.triu(usual_graph(rng, n)), length)


def nearly_exact(rng: Generator, n: int, length: int) -> System:
    return simulate(rng, acyclic.signal_flow, driven.acyclic_graph(rng, n), length)


def policy_rule(rng: Generator, n: int, length: int) -> System:
    """A loop that works hides its own effect, since the instrument moves when the target does."""
    system = simulate(rng, linear.regulated, usual_graph(rng, n), length)
    return replace(system, values=sensors.record(rng, system.values)) if rng.random() < 0.4 else system


def plain(rng: Generator, n: int, length: int) -> System:
    """Half have no memory, so that what is done to them shows in full."""
    dynamics = pick(rng, {stepwise: 1, gaussian_var: 1, acyclic.delayed_noise: 2})
    return simulate(rng, dynamics, usual_graph(rng, n), length)


def published(rng: Generator, n: int, length: int) -> System:
    """Plain systems that were filtered, averaged or held before anyone saw them."""
    system = plain(rng, n, length)
    values = np.cumsum(system.values, axis=0) if rng.random() < 0.1 else system.values
    return System(sensors.processed(rng, values), system.links, np.nan)


def moving_average(rng: Generator, n: int, length: int) -> System:
    """One column is the mean of its last few values. If it is a cause, its effect then predicts it."""
    width = int(between(rng, 2, 15))
    system = plain(rng, n, length + width)
    column = pick(rng, dict(enumerate(np.where(system.links.any(axis=1), 2, 1))))
    system.values[:, column] = moving_sum(system.values[:, column], width)
    return System(system.values[width:], system.links, np.nan)


def aggregated(rng: Generator, n: int, length: int) -> System:
    """Each row sums up many steps: some columns as their mean, others as their last value.

    The last value is the later one, so it seems to lead whichever way the link runs. The cause's unseen
    steps are a driver that both share.
    """
    width = int(between(rng, 2, 25))
    system = simulate(rng, acyclic.delayed_noise, usual_graph(rng, n), length * width)
    values = system.values + around(rng, between(rng, 0.1, 1.5), n) * rng.standard_normal(system.values.shape)
    values = (
        np.cumsum(values, axis=0)
        if rng.random() < 0.5
        else ar1(values, np.exp(-between(rng, 0.03, 1) / width))
    )
    by_row = values.reshape(length, width, n)
    values = np.where(rng.random(n) < 0.5, by_row.mean(axis=1), by_row[:, -1])
    return System(values, system.links, np.nan, shares_driver=system.links.T)


def calendar(rng: Generator, n: int, length: int) -> System:
    """Dated series, linked or not, that each stand out at certain hours or on certain days."""
    step, start = pick(rng, {"D": 5, "B": 2, "h": 2}), int(rng.integers(400))
    times = pd.date_range("2001-01-01", periods=start + length, freq=step)[start:]
    if rng.random() < 0.5:
        system = System(ar1(rng.standard_normal((length, n)), rng.uniform(-0.2, 0.7)), no_links(n))
    else:
        system = plain(rng, n, length)
    cycle = "hour" if step == "h" else pick(rng, {"day_of_week": 2, "day": 4, "month": 1})
    position = np.asarray(getattr(times, cycle))[:, None]
    count = np.ptp(position) + 1
    since = (position - rng.integers(count) - rng.integers(0, 4, n)) % count
    pattern = since < (rng.integers(1, 12, n) if cycle == "hour" else rng.choice([1, 1, 1, 2, 3], n))
    values = standardize(system.values) + around(rng, between(rng, 1.5, 10), n) * pattern
    return System(values, system.links, times=times)


def panel(rng: Generator, n: int, length: int) -> System:
    """Many units with a few waves each, which differ in level and at times in size."""
    waves = pick(rng, {3: 3, 4: 2, 5: 1, int(between(rng, 6, 50)): 4})
    links, units = usual_graph(rng, n) if rng.random() < 0.7 else no_links(n), max(length // waves, 5)
    values = simulate(rng, pick(rng, {stepwise: 1, gaussian_var: 2}), links, units * waves).values
    levels = rng.standard_normal((units, 1, n)) + rng.random() * 2 * rng.standard_normal((units, 1, 1))
    values = standardize(values).reshape(units, waves, n) + between(rng, 0.2, 3) * levels
    if rng.random() < 0.4:
        values = (values + between(rng, 5, 40)) * np.exp(rng.normal(0, rng.uniform(0.3, 2), (units, 1, 1)))
    return System(values, links)


def long_delay(rng: Generator, n: int, length: int) -> System:
    """From one effect on, all columns come up to a fifth of the rows late."""
    delay, links = int(between(rng, 30, length / 5)), random_graph(rng, n, "acyclic")
    values = simulate(rng, gaussian_var, links, length + delay).values
    first_late = rng.choice(np.nonzero(links)[1])
    return System(np.hstack([values[delay:, :first_late], values[:-delay, first_late:]]), links)


def _on_acyclic_graph(rng: Generator, links: np.ndarray, length: int) -> System:
    if length >= 60 and rng.random() < EVENTS_SHARE:
        values = acyclic.events(rng, links, length, top_rate=0.25).values
        return System(values + rng.choice([0, 0.1]) * rng.standard_normal(values.shape), links)
    values = pick(rng, ACYCLIC)(rng, links, length).values
    if rng.random() < OVERLAID_SHARE:
        values = nuisance.overlay(rng.choice(nuisance.KINDS), values, rng)
    return System(values, links)


def small_acyclic(rng: Generator, n: int, length: int) -> System:
    """A linked pair, or a triple that is mostly a chain or has a common cause."""
    links = no_links(n)
    links[np.triu_indices(n, 1)] = True if n == 2 else pick(rng, TRIPLE_GRAPHS)
    return _on_acyclic_graph(rng, links, length)


def small_unlinked(rng: Generator, n: int, length: int) -> System:
    """Variables of which none drives another, and which share no hidden driver."""
    if length >= 50 and rng.random() < UNRELATED_SHARE:
        return driven.unrelated(rng, n, length)
    if length >= 100 and rng.random() < TURBULENT_SHARE:
        return turbulent(rng, n, length)
    if rng.random() < (0.2 if length < 100 else 0.5):
        return spurious(rng, n, length)
    return _on_acyclic_graph(rng, no_links(n), length)


def paper(rng: Generator, n: int, length: int) -> System:
    """The paper's own training set: linear or sigmoid, and two of its three labels are a link."""
    links = np.eye(n, k=1, dtype=bool) if rng.random() < 2 / 3 else no_links(n)
    return acyclic.paper_linear(rng, links, length, is_sigmoid=rng.random() < 0.5)
