"""Systems that are driven from outside, as most measured ones are.

A `Field` says which `inputs` are usual and how noisy its recordings are. The other variables answer
through `plants`, are disturbed at their output, and reach the table through `sensors`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators.draws import between, pick
from causaltoolkit.learning.simulators.driven import inputs, plants, sensors
from causaltoolkit.learning.simulators.driven.inputs import Clock, Input, red_noise, scaled
from causaltoolkit.learning.simulators.system import System, observed_links

CALENDARS = (
    (7,),
    (12,),
    (24,),
    (24, 168),
    (48,),
    (52.18,),
    (96,),
    (144,),
    (288,),
    (365.25,),
    (7, 365.25),
    (1440,),
)


@dataclass(frozen=True)
class Field:
    """A kind of recording.

    Attributes
    ----------
    inputs
        The inputs, with their weights.
    disturbance, sensor_noise
        The range of each, against a signal of 1.
    has_cycles, is_continuous, shares_inputs
        The chances of a shared calendar, of movement between the samples, and of inputs that a hidden
        driver ties together.
    has_feedback, has_weekly_reports
        The chances that two variables drive each other, and that reports are uneven over the week.
    """

    inputs: Mapping[Input, float]
    disturbance: tuple[float, float]
    sensor_noise: tuple[float, float]
    has_cycles: float
    is_continuous: float
    shares_inputs: float
    has_feedback: float
    has_weekly_reports: float = 0.0


FIELDS = {
    "rig": Field(
        {inputs.binary_sequence: 4, inputs.steps: 5, inputs.sines: 1, inputs.noise: 2, inputs.impulses: 1},
        (0.01, 0.7), (0.003, 0.3), has_cycles=0.03, is_continuous=0.25, shares_inputs=0.03, has_feedback=0.17,
    ),
    "outdoors": Field(
        {inputs.weather: 6, inputs.wind: 2, inputs.rain: 2.5, inputs.sunlight: 1.5},
        (0.1, 3.0), (0.01, 0.5), has_cycles=0.85, is_continuous=0.85, shares_inputs=0.5, has_feedback=0.06,
    ),
    "operations": Field(
        {inputs.schedule: 3, inputs.steps: 3, inputs.impulses: 3, inputs.weather: 2.5},
        (0.03, 1.5), (0.01, 0.8), has_cycles=0.55, is_continuous=0.3, shares_inputs=0.15,
        has_feedback=0.1, has_weekly_reports=0.05,
    ),
    "society": Field(
        {inputs.price: 5, inputs.waves: 3, inputs.weather: 2},
        (0.05, 1.5), (0.01, 0.5), has_cycles=0.4, is_continuous=0.6, shares_inputs=0.35,
        has_feedback=0.25, has_weekly_reports=0.25,
    ),
    "body": Field(
        {inputs.rhythm: 5, inputs.noise: 3, inputs.impulses: 2, inputs.binary_sequence: 1},
        (0.1, 2.0), (0.01, 1.0), has_cycles=0.03, is_continuous=0.6, shares_inputs=0.15, has_feedback=0.25,
    ),
}  # fmt: skip
SHARES = {"rig": 24, "outdoors": 36, "operations": 15, "society": 13, "body": 12}


def driven_system(rng: Generator, n: int, length: int) -> System:
    """A recording of `n` variables with at least one link, some of them perhaps through hidden variables."""
    field = FIELDS[pick(rng, SHARES)]
    total = n + (int(rng.integers(1, 3)) if rng.random() < 0.3 else 0)
    links, seen = _acyclic_graph(rng, total), rng.permutation(total)[:n]
    if rng.random() < field.has_feedback:
        links[0, 1] = links[1, 0] = True
    if not (shown := observed_links(links, seen)).any() and rng.random() < 0.7:
        return driven_system(rng, n, length)  # the rest stay: their variables share only a hidden driver
    values, within_step = _simulate(rng, field, _clock(rng, field, length), links, length)
    within_step = np.where(links, within_step, np.nan)[np.ix_(seen, seen)]
    return System.of(_stored(rng, values[:, seen]), shown, within_step)


def unrelated_system(rng: Generator, n: int, length: int) -> System:
    """Variables of `n` separate driven systems. They may keep one calendar, and pass through one filter."""
    field = FIELDS[pick(rng, SHARES)]
    clock, is_alike = _clock(rng, field, length), rng.random() < 0.5
    columns = []
    for _ in range(n):
        if not is_alike:
            field = FIELDS[pick(rng, SHARES)]
            clock = _clock(rng, field, length)
        links = np.eye(1 + int(rng.integers(2)), k=1, dtype=bool)
        columns.append(_simulate(rng, field, clock, links, length)[0][:, -1])
    return System.of(_stored(rng, np.column_stack(columns)))


def controlled_system(rng: Generator, n: int, length: int) -> System:
    """A control loop: the controller's output, the measured variable, and perhaps its set-point and load.

    Variables beyond those four are unrelated.
    """
    time_constant = between(rng, 1.5, max(length / 25, 3))
    clock = Clock(length, 1, min(time_constant * between(rng, 0.7, 5), length / 8), ())
    reference = scaled(pick(rng, FIELDS["rig"].inputs)(rng, clock))
    load = inputs.weather(rng, clock)
    seen = np.r_[0, 1, 2 + rng.permutation(2)][:n]
    moves = 2 in seen or rng.random() < 0.4
    command, measured = plants.control_loop(
        rng, moves * reference, load * between(rng, 0.05 if moves else 0.5, 1.5), time_constant
    )
    table = np.column_stack([command, measured, reference, sensors.sense(rng, load, 0.05, 0)])[:, seen]
    links, within_step = np.zeros((2, max(n, 4), max(n, 4)), dtype=bool)
    links[[0, 1, 2, 3], [1, 0, 0, 1]] = within_step[[1, 2], 0] = True
    if n > 4:
        table = np.column_stack([table, unrelated_system(rng, n - 4, length).series.values])
    cells = np.ix_(*2 * [np.r_[seen, np.arange(4, n)]])
    return System.of(table, links[cells], within_step[cells])


def with_twin(rng: Generator, system: System) -> System:
    """The system with a second sensor on one variable. The two have the same links, none between them."""
    series, original = system.series, int(rng.integers(system.series.n_variables))
    values = series.values / (np.nanstd(series.values, axis=0) + 1e-12)
    values = np.column_stack([values, values[:, original]])
    values[:, [original, -1]] += (
        between(rng, 0.01, 0.3) * rng.random(2) * rng.standard_normal((len(values), 2))
    )
    cells = np.ix_(*2 * [np.r_[np.arange(series.n_variables), original]])
    twinned = replace(series, values=values, names=(*series.names, "twin"))
    return System(twinned, system.links[cells], system.within_step[cells])


def _acyclic_graph(rng: Generator, n: int) -> np.ndarray:
    """Inputs first; each later variable has one to three causes among those before it."""
    links = np.zeros((n, n), dtype=bool)
    n_inputs, chains = 1 + rng.binomial(n - 2, 0.35), rng.random() < 0.6
    for effect in range(n_inputs, n):
        candidates = effect if chains else n_inputs
        links[rng.permutation(candidates)[: pick(rng, {1: 6, 2: 3, 3: 1})], effect] = True
    return links


def _clock(rng: Generator, field: Field, length: int) -> Clock:
    pace = 3 if rng.random() < field.is_continuous else 1
    periods: tuple[float, ...] = ()
    scale = between(rng, 0.7, max(length / 15, 2))
    if rng.random() < field.has_cycles:
        fitting = [calendar for calendar in CALENDARS if calendar[0] < 1.3 * length]
        periods = (
            fitting[rng.integers(len(fitting))] if rng.random() < 0.85 else (between(rng, 5, length / 2),)
        )
        scale = min(between(rng, 0.7, max(periods[0] / 2, 4)), max(length / 15, 2))
    # A quarter more, so that most recordings begin in the middle of things.
    return Clock(
        pace * (length + length // 4), pace, pace * scale, tuple(pace * period for period in periods)
    )


def _simulate(
    rng: Generator, field: Field, clock: Clock, links: np.ndarray, length: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sensed (rows, variables) values on a graph, and which links act within the step.

    Links point to later variables, but for one from the second to the first.
    """
    n = len(links)
    true, within_step, is_exact = np.zeros((n, clock.length)), np.zeros((n, n)), np.zeros(n, dtype=bool)
    shared = inputs.weather(rng, clock) if rng.random() < field.shares_inputs else None
    # A sampled input is held until the next sample.
    least_delay = int(clock.pace == 1 and rng.random() < 0.7)
    has_loop = n > 1 and links[1, 0]
    if has_loop:
        pushes = [pick(rng, field.inputs), pick(rng, {inputs.noise: 3, inputs.weather: 2, inputs.rhythm: 1})]
        true[:2] = [
            scaled(scaled(push(rng, clock)) + between(rng, 0.01, 0.5) * inputs.noise(rng, clock))
            for push in pushes
        ]
        true[:2], within_step[[0, 1], [1, 0]] = plants.feedback_loop(rng, clock, true[:2])
    for variable in range(2 * has_loop, n):
        if links[:, variable].any():
            for cause in np.flatnonzero(links[:, variable]):
                time_constant = _time_constant(rng, clock)
                response, within_step[cause, variable] = plants.respond(
                    rng, clock, true[cause], time_constant, least_delay
                )
                true[variable] += between(rng, 0.2, 1) * pick(rng, {1: 3, -1: 1}) * response
            true[variable] = _disturbed(rng, field, clock, scaled(true[variable]), time_constant, shared)
        else:
            source = pick(rng, field.inputs)
            true[variable] = scaled(source(rng, clock))
            is_exact[variable] = len(np.unique(true[variable])) < 0.8 * clock.length or source is inputs.sines
            if shared is not None and not is_exact[variable]:
                true[variable] = scaled(true[variable] + rng.normal(0, 0.6) * shared)

    first = 0 if rng.random() < 0.15 else clock.length // clock.pace - length
    by_step = true.reshape(n, -1, clock.pace)[:, first : first + length]
    columns = [scaled(row) for row in (by_step.mean(axis=-1) if rng.random() < 0.6 else by_step[..., -1])]
    week = 7 * (rng.random() < field.has_weekly_reports)
    for variable in np.flatnonzero(rng.random(n) < np.where(is_exact, 0.2, 0.9)).tolist():
        columns[variable] = sensors.sense(rng, columns[variable], between(rng, *field.sensor_noise), week)
    return np.column_stack(columns), within_step


def _time_constant(rng: Generator, clock: Clock) -> float:
    match pick(rng, {"like the inputs": 60, "like the step": 30, "like the recording": 10}):
        case "like the inputs":
            return min(clock.scale * between(rng, 0.1, 4), clock.length / 12)
        case "like the step":
            return clock.pace * between(rng, 0.2, 3)
    return min(clock.scale * between(rng, 2, 40), clock.length / 2)


def _disturbed(
    rng: Generator,
    field: Field,
    clock: Clock,
    signal: np.ndarray,
    time_constant: float,
    shared: np.ndarray | None,
) -> np.ndarray:
    """The standardized sum of a variable's response and all else that moves it."""
    match pick(rng, {"through the plant": 4, "any memory": 3, "another input": 3}):
        case "through the plant":
            rest = red_noise(rng, clock, time_constant)
        case "any memory":
            rest = red_noise(rng, clock, between(rng, 0.3, clock.length / 5))
        case _:
            source = pick(rng, field.inputs) if rng.random() < 0.5 else inputs.weather
            rest = scaled(inputs.smooth(source(rng, clock), time_constant * between(rng, 0.3, 3)))
    if clock.periods and rng.random() < 0.5:
        rest = rest + between(rng, 0.2, 2) * inputs.cycles(rng, clock)
    if shared is not None and rng.random() < 0.5:
        rest = rest + rng.normal(0, 0.8) * shared
    total = scaled(signal + between(rng, *field.disturbance) * scaled(rest))
    if rng.random() < 0.22:  # causes that multiply
        total = scaled(np.exp(rng.uniform(0.2, 1) * total.clip(-4, 4)))
    return total


def _stored(rng: Generator, table: np.ndarray) -> np.ndarray:
    if rng.random() < 0.07:
        table = sensors.processed(rng, table)
    return sensors.with_gaps(rng, table) if rng.random() < 0.12 else table
