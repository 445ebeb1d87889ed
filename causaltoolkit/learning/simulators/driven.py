"""Input-output systems: families that are driven from outside, as most measured ones are.

A `Field` says which `inputs` are usual and how noisy its recordings are. The other variables answer
through `plants`, are disturbed at their output, and reach the table through `sensors`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from causaltoolkit.learning.simulators import inputs, sensors
from causaltoolkit.learning.simulators.draws import between, pick, scaled, smooth
from causaltoolkit.learning.simulators.dynamics import plants
from causaltoolkit.learning.simulators.inputs import Input, TickGrid, red_noise
from causaltoolkit.learning.simulators.system import System, no_links, observed_links

PERIODS = (7, 12, 24, 48, 52.18, 96, 144, 288, 365.25, 1440)
CALENDARS = [(period,) for period in PERIODS] + [(24, 168), (7, 365.25)]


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
LOOP_DISTURBANCES: Mapping[Input, float] = {inputs.noise: 3, inputs.weather: 2, inputs.rhythm: 1}


def input_output(rng: Generator, n: int, length: int) -> System:
    """Mostly with at least one link. Some links run through hidden variables."""
    field = FIELDS[pick(rng, SHARES)]
    total = n + pick(rng, {0: 70, 1: 15, 2: 15})
    links, seen = acyclic_graph(rng, total), rng.permutation(total)[:n]
    if rng.random() < field.has_feedback:
        links[0, 1] = links[1, 0] = True
    if not observed_links(links, seen).any() and rng.random() < 0.7:
        return input_output(rng, n, length)  # the rest stay: their variables share only a hidden driver
    system = simulate(rng, field, draw_grid(rng, field, length), links, length).observe(seen)
    return replace(system, values=sensors.stored(rng, system.values))


def unrelated(rng: Generator, n: int, length: int) -> System:
    """Variables of `n` separate systems. They may keep one calendar, and pass through one filter."""
    is_alike, columns = rng.random() < 0.5, []
    for column in range(n):
        if column == 0 or not is_alike:
            field = FIELDS[pick(rng, SHARES)]
            grid = draw_grid(rng, field, length)
        links = np.eye(int(rng.integers(1, 3)), k=1, dtype=bool)  # an input, or its effect
        columns.append(simulate(rng, field, grid, links, length).values[:, -1])
    return System(sensors.stored(rng, np.column_stack(columns)), no_links(n))


def common_cause(rng: Generator, n: int, length: int) -> System:
    """The effects of one hidden cause. About half of the draws have none such, and are `unrelated`."""
    system = input_output(rng, n + 1, length)
    effects = np.flatnonzero(max(system.links, key=np.sum))
    return system.select(effects) if len(effects) == n else unrelated(rng, n, length)


def control_loop(rng: Generator, n: int, length: int) -> System:
    """The controller's output, the measured variable, and perhaps its set-point and load.

    Variables beyond those four are unrelated.
    """
    time_constant = between(rng, 1.5, max(length / 25, 3))
    grid = TickGrid(length, 1, min(time_constant * between(rng, 0.7, 5), length / 8), ())
    reference = scaled(pick(rng, FIELDS["rig"].inputs)(rng, grid))
    load = inputs.weather(rng, grid)
    seen = np.r_[0, 1, 2 + rng.permutation(2), 4:n][:n]
    moves = 2 in seen or rng.random() < 0.4  # whether the set-point does
    disturbance = load * between(rng, 0.05 if moves else 0.5, 1.5)
    command, measured = plants.control_loop(rng, moves * reference, disturbance, time_constant)
    table = np.column_stack([command, measured, reference, sensors.sense(rng, load, 0.05)])
    if n > 4:
        table = np.column_stack([table, unrelated(rng, n - 4, length).values])
    links, within_step = no_links(max(n, 4)), no_links(max(n, 4))
    links[[0, 1, 2, 3], [1, 0, 0, 1]] = within_step[[1, 2], 0] = True
    return System(table, links, within_step).select(seen)


def acyclic_graph(rng: Generator, n: int) -> np.ndarray:
    """Inputs first; each later variable has one to three causes among those before it."""
    links = np.zeros((n, n), dtype=bool)
    n_inputs, chains = 1 + rng.binomial(n - 2, 0.35), rng.random() < 0.6
    for effect in range(n_inputs, n):
        candidates = effect if chains else n_inputs
        links[rng.permutation(candidates)[: pick(rng, {1: 6, 2: 3, 3: 1})], effect] = True
    return links


def draw_grid(rng: Generator, field: Field, length: int) -> TickGrid:
    substeps = 3 if rng.random() < field.is_continuous else 1
    periods: tuple[float, ...] = ()
    scale = between(rng, 0.7, max(length / 15, 2))
    if rng.random() < field.has_cycles:
        fitting = [calendar for calendar in CALENDARS if calendar[0] < 1.3 * length]
        periods = fitting[rng.integers(len(fitting))]
        if rng.random() < 0.15:
            periods = (between(rng, 5, length / 2),)
        scale = min(between(rng, 0.7, max(periods[0] / 2, 4)), max(length / 15, 2))
    # A quarter more, so that most recordings begin in the middle of things.
    n_ticks = substeps * (length + length // 4)
    return TickGrid(n_ticks, substeps, substeps * scale, tuple(substeps * period for period in periods))


def simulate(rng: Generator, field: Field, grid: TickGrid, links: np.ndarray, length: int) -> System:
    """The sensed values on a graph whose links point to later variables, but perhaps for x1 -> x0."""
    n = len(links)
    true, within_step, is_exact = np.zeros((n, grid.length)), np.zeros((n, n)), np.zeros(n, dtype=bool)
    shared = inputs.weather(rng, grid) if rng.random() < field.shares_inputs else None
    # A sampled input is held until the next sample.
    least_delay = int(grid.substeps == 1 and rng.random() < 0.7)
    has_loop = n > 1 and links[1, 0]
    if has_loop:
        for variable, sources in enumerate([field.inputs, LOOP_DISTURBANCES]):
            signal = scaled(pick(rng, sources)(rng, grid))
            true[variable] = scaled(signal + between(rng, 0.01, 0.5) * inputs.noise(rng, grid))
        true[:2], within_step[[0, 1], [1, 0]] = plants.feedback_loop(rng, grid, true[:2])
    for variable in range(2 if has_loop else 0, n):
        if links[:, variable].any():
            for cause in np.flatnonzero(links[:, variable]):
                time_constant = _time_constant(rng, grid)
                response, is_instant = plants.respond(rng, grid, true[cause], time_constant, least_delay)
                within_step[cause, variable] = is_instant
                true[variable] += between(rng, 0.2, 1) * pick(rng, {1: 3, -1: 1}) * response
            true[variable] = _disturbed(rng, field, grid, scaled(true[variable]), time_constant, shared)
        else:
            source = pick(rng, field.inputs)
            true[variable] = scaled(source(rng, grid))
            is_exact[variable] = len(np.unique(true[variable])) < 0.8 * grid.length or source is inputs.sines
            if shared is not None and not is_exact[variable]:
                true[variable] = scaled(true[variable] + rng.normal(0, 0.6) * shared)

    first = 0 if rng.random() < 0.15 else grid.length // grid.substeps - length
    by_step = true.reshape(n, -1, grid.substeps)[:, first : first + length]
    columns = [scaled(row) for row in (by_step.mean(axis=-1) if rng.random() < 0.6 else by_step[..., -1])]
    weekly = rng.random() < field.has_weekly_reports
    for variable in np.flatnonzero(rng.random(n) < np.where(is_exact, 0.2, 0.9)).tolist():
        columns[variable] = sensors.sense(rng, columns[variable], between(rng, *field.sensor_noise), weekly)
    return System(np.column_stack(columns), links, within_step)


def _time_constant(rng: Generator, grid: TickGrid) -> float:
    match pick(rng, {"like the inputs": 60, "like the step": 30, "like the recording": 10}):
        case "like the inputs":
            return min(grid.scale * between(rng, 0.1, 4), grid.length / 12)
        case "like the step":
            return grid.substeps * between(rng, 0.2, 3)
    return min(grid.scale * between(rng, 2, 40), grid.length / 2)


def _disturbed(
    rng: Generator,
    field: Field,
    grid: TickGrid,
    signal: np.ndarray,
    time_constant: float,
    shared: np.ndarray | None,
) -> np.ndarray:
    """The standardized sum of a variable's response and all else that moves it."""
    match pick(rng, {"through the plant": 4, "any memory": 3, "another input": 3}):
        case "through the plant":
            rest = red_noise(rng, grid, time_constant)
        case "any memory":
            rest = red_noise(rng, grid, between(rng, 0.3, grid.length / 5))
        case _:
            source = pick(rng, field.inputs) if rng.random() < 0.5 else inputs.weather
            rest = scaled(smooth(source(rng, grid), time_constant * between(rng, 0.3, 3)))
    if grid.periods and rng.random() < 0.5:
        rest = rest + between(rng, 0.2, 2) * inputs.cycles(rng, grid)
    if shared is not None and rng.random() < 0.5:
        rest = rest + rng.normal(0, 0.8) * shared
    total = scaled(signal + between(rng, *field.disturbance) * scaled(rest))
    if rng.random() < 0.22:  # causes that multiply
        total = scaled(np.exp(rng.uniform(0.2, 1) * total.clip(-4, 4)))
    return total
