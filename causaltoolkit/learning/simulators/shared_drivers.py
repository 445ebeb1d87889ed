"""Confounding: families whose variables follow a driver that is not in the table."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators import driven, inputs, sensors, world
from causaltoolkit.learning.simulators.draws import around, autoregress, between, pick, scaled, smooth
from causaltoolkit.learning.simulators.dynamics import additive, linear, relays
from causaltoolkit.learning.simulators.inputs import Input, TickGrid
from causaltoolkit.learning.simulators.system import Dynamics, System, no_links

SIGNALS: dict[Input, float] = {
    inputs.weather: 6,
    inputs.wind: 3,
    inputs.noise: 3,
    inputs.price: 2,
    inputs.rhythm: 2,
    inputs.sunlight: 1.5,
    inputs.rain: 1,
    inputs.waves: 1,
    inputs.schedule: 0.5,
    inputs.impulses: 0.5,
}
DYNAMICS: dict[Dynamics, float] = {
    linear.structural: 5,
    additive.stepwise: 1.5,
    additive.gaussian_var: 1.5,
    additive.continuous: 1,
    relays.blurred: 1,
}


def _autoregression(rng: Generator, grid: TickGrid, is_gaussian: bool) -> np.ndarray:
    noise = rng.standard_normal(grid.length) if is_gaussian else inputs.white_noise(rng, grid.length, 1)[:, 0]
    return np.cumsum(noise) if rng.random() < 0.12 else autoregress(noise, linear.ar_coefficients(rng, 1)[0])


def like_sensors(rng: Generator, n: int, length: int) -> System:
    """Each reads the same one to three signals, perhaps a little late, and a local one of their kind."""
    grid = driven.draw_grid(rng, driven.FIELDS[pick(rng, driven.SHARES)], length)
    if rng.random() < 0.4:
        grid = (
            replace(grid, length=length + length // 4, substeps=1, periods=()) if rng.random() < 0.8 else grid
        )
        signal: Input = partial(_autoregression, is_gaussian=rng.random() < 0.5)
    else:
        signal = pick(rng, SIGNALS)
    shared = [scaled(signal(rng, grid)) for _ in range(pick(rng, {1: 6, 2: 2, 3: 2}))]
    latest = grid.substeps * between(rng, 0.5, 12) * (rng.random() < 0.25)
    inertia = (
        around(rng, between(rng, 0.2, 2 + grid.scale), n, 0.5) if rng.random() < 0.35 else np.full(n, 0.01)
    )
    local = around(rng, between(rng, 0.05, 1.5), n, 0.8) * (rng.random() < 0.7)
    noise = around(rng, between(rng, 0.02, 1), n, 1.0).clip(max=2.5)
    is_mean = rng.random(n) < pick(rng, {0.0: 4, 1.0: 4, 0.5: 2})  # over the step, or else its last value
    growth = rng.uniform(0.2, 0.9) * (rng.random() < 0.15)

    table = np.empty((length, n))
    for column in range(n):
        parts = [np.roll(one, int(latest * rng.random())) for one in shared]
        total = scaled(rng.uniform(0.3, 1, len(parts)) @ parts) + local[column] * scaled(signal(rng, grid))
        total = scaled(smooth(total, inertia[column]))
        by_step = (np.exp(growth * total.clip(-4, 4)) if growth else total).reshape(-1, grid.substeps)[
            -length:
        ]
        table[:, column] = scaled(by_step.mean(axis=1) if is_mean[column] else by_step[:, -1])
        if rng.random() < 0.5:
            table[:, column] = sensors.sense(rng, table[:, column], noise[column])
        else:
            table[:, column] += noise[column] * rng.standard_normal(length)
    values = sensors.record(rng, table) if rng.random() < 0.3 else sensors.stored(rng, table)
    return System(values, no_links(n), shares_driver=True)


def beside_like_sensors(rng: Generator, n: int, length: int) -> System:
    """A linked system and `like_sensors` in one table, so that doubt of some pairs spares the others."""
    count = int(rng.integers(2, n - 1))
    linked = (
        driven.input_output(rng, n - count, length)
        if rng.random() < 0.4
        else world.plain(rng, n - count, length)
    )
    followers = like_sensors(rng, count, length).values
    if followers.ndim == 3:
        return beside_like_sensors(rng, n, length)
    follows = np.arange(n) >= n - count
    within_step = np.pad(np.broadcast_to(linked.within_step, linked.links.shape), (0, count))
    values, links = np.hstack([linked.values, followers]), np.pad(linked.links, (0, count))
    return System(values, links, within_step, shares_driver=np.outer(follows, follows))


def hidden_cause(rng: Generator, n: int, length: int) -> System:
    """A hidden variable drives two or more others, each in its own way. They may be linked too."""
    links = np.pad(world.usual_graph(rng, n) & (n > 2 or rng.random() < 0.25), (1, 0))
    links[0, 1 + rng.permutation(n)[: rng.integers(2, n + 1)]] = True
    if is_driven := rng.random() < 0.4:
        field = driven.FIELDS[pick(rng, driven.SHARES)]
        system = driven.simulate(rng, field, driven.draw_grid(rng, field, length), np.triu(links), length)
    else:
        system = world.simulate(rng, pick(rng, DYNAMICS), links, length)
    system = replace(system, shares_driver=np.outer(links[0], links[0])).select(1 + np.arange(n))
    return replace(system, values=(sensors.stored if is_driven else sensors.record)(rng, system.values))
