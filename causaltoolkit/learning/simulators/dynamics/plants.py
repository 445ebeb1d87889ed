"""Transfer-function (Hammerstein) models: static curve, dead time and linear filter; and closed loops."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from causaltoolkit.learning.simulators.draws import autoregress, between, pick, scaled, smooth
from causaltoolkit.learning.simulators.inputs import TickGrid, red_noise

FILTERS = {"static": 1.2, "lag": 4, "two lags": 3, "two stores": 2, "resonance": 1, "washout": 1, "gamma": 1}
# A link acts within the step if its first step holds this share of its largest.
WITHIN_STEP_SHARE = 0.3


def _bent(rng: Generator, values: np.ndarray) -> np.ndarray:
    """Standardized `values` through a static curve: saturation, a threshold, growth, or a valley."""
    centred = values - rng.normal(0, 0.5)
    match pick(rng, {"saturation": 3, "threshold": 2, "growth": 3, "valley": 1.2}):
        case "saturation":
            return scaled(expit(between(rng, 0.8, 3) * centred))
        case "threshold":
            return scaled(np.logaddexp(0, 4 * rng.choice([-1, 1]) * centred))
        case "growth":
            return scaled(np.exp(rng.choice([-1, 1]) * rng.uniform(0.2, 0.9) * centred.clip(-3.5, 3.5)))
    return scaled(np.abs(centred) ** rng.uniform(1, 2))


def _kernel(rng: Generator, grid: TickGrid, time_constant: float, delay: int) -> np.ndarray:
    """An impulse response that begins after `delay` ticks, and whose absolute values sum to 1."""
    time = np.arange(min(int(40 * time_constant) + 2 * grid.substeps, grid.length // 2))

    def decay(stretch: float) -> np.ndarray:
        curve = np.exp(-time / (stretch * time_constant))
        return curve / curve.sum()

    match pick(rng, FILTERS):
        case "static":
            kernel = 1.0 * (time == 0)
        case "lag":
            kernel = decay(1)
        case "two lags":
            kernel = autoregress(decay(1), [np.exp(-1 / (time_constant * between(rng, 0.05, 1)))])
        case "two stores":
            kernel = decay(between(rng, 0.05, 0.6)) + between(rng, 0.3, 5) * decay(between(rng, 2, 12))
        case "resonance":
            turn = min(1 / time_constant, 2 / grid.substeps)
            kernel = np.sin(turn * (time + 1)) * np.exp(-turn * between(rng, 0.06, 0.6) * time)
        case "washout":
            kernel = decay(between(rng, 0.1, 1)) - rng.uniform(0.4, 1) * decay(between(rng, 1.5, 8))
        case _:
            stages = rng.uniform(2, 8)
            kernel = (time + 1.0) ** (stages - 1) * np.exp(-stages * time / (2 * time_constant + 1))
    return np.r_[np.zeros(delay), kernel / np.abs(kernel).sum()]


def respond(
    rng: Generator, grid: TickGrid, cause: np.ndarray, time_constant: float, least_delay: int
) -> tuple[np.ndarray, bool]:
    """The standardized response to a standardized `cause`, and whether it begins within the step."""
    if rng.random() < 0.3:
        cause = _bent(rng, cause)
    if rng.random() < 0.15:  # the gain depends on a slow state, as runoff does on how wet the ground is
        state = red_noise(rng, grid, grid.length * between(rng, 0.01, 0.2))
        state = state if rng.random() < 0.5 else scaled(smooth(cause, time_constant * between(rng, 3, 30)))
        gain = np.exp(rng.uniform(0.1, 0.7) * state.clip(-3, 3))
        cause = gain * (cause - cause.min() * rng.random() ** 0.3)
    step = grid.substeps
    longest = pick(rng, {0: 40, step: 25, 4 * step: 17, time_constant: 14, grid.length / 12: 4})
    delay = least_delay + int(rng.random() * min(longest + 1, grid.length / 10))
    kernel = _kernel(rng, grid, time_constant, delay)

    size = 1 << (grid.length + len(kernel)).bit_length()
    start = cause[0] if rng.random() < 0.7 else cause.mean()
    response = np.fft.irfft(np.fft.rfft(cause - start, size) * np.fft.rfft(kernel, size))[: grid.length]
    return scaled(response), _begins_within_step(kernel, grid)


def _begins_within_step(kernel: np.ndarray, grid: TickGrid) -> bool:
    borders = np.r_[0, np.arange((grid.substeps + 1) // 2, len(kernel), grid.substeps)]
    by_step = np.abs(np.add.reduceat(kernel, borders))
    return bool(by_step[0] >= WITHIN_STEP_SHARE * by_step.max())


def feedback_loop(rng: Generator, grid: TickGrid, drives: np.ndarray) -> tuple[list[np.ndarray], list[bool]]:
    """Two variables that each answer the other and one of the two `drives`.

    Also whether the first acts on the second within the step, and the second on the first.
    """
    size, kernels = 2 << grid.length.bit_length(), []
    for least_delay, fastest, slowest in ((1, 0.1, 3), (0, 0.03, 1.5)):  # forward, and back
        time_constant = min(grid.scale * between(rng, fastest, slowest), grid.length / 12)
        delay = least_delay + grid.substeps * pick(rng, {0: 5.5, 1: 3.5, 3: 1})
        kernels.append(_kernel(rng, grid, time_constant, delay))
    spectra, paths = np.fft.rfft(drives, size), np.array([np.fft.rfft(kernel, size) for kernel in kernels])
    # Each path passes on about this much of the drive at its start, against the drive at its end.
    gains = np.array([between(rng, 0.3, 3), pick(rng, {-1: 3, 1: 1}) * between(rng, 0.2, 2)])
    passed = np.linalg.norm(paths * spectra, axis=1) / (np.linalg.norm(spectra, axis=1) + 1e-9) + 1e-9
    paths *= (gains / passed)[:, None]
    while not _is_stable(1 - paths[0] * paths[1]):
        paths *= 0.75
    values = np.fft.irfft((spectra + (paths * spectra)[::-1]) / (1 - paths[0] * paths[1]), size)
    within_step = [_begins_within_step(kernel, grid) for kernel in kernels]
    return [scaled(row[: grid.length]) for row in values], within_step


def _is_stable(difference: np.ndarray) -> bool:
    """Nyquist's criterion, with a margin: 1 less the loop's gain must not circle or come near 0."""
    return np.abs(difference).min() >= 0.15 and np.abs(np.unwrap(np.angle(difference))).max() <= 3


def control_loop(
    rng: Generator, reference: np.ndarray, load: np.ndarray, time_constant: float
) -> tuple[np.ndarray, np.ndarray]:
    """The controller's output and the measured variable that it steers towards `reference` against `load`.

    The plant is two lags and a dead time. The controller is a relay, or a saturating PI controller with
    Skogestad's (2003) tuning, and answers each measurement at once.
    """
    second, delay = time_constant * between(rng, 0.02, 0.5), pick(rng, {1: 6, 2: 2, 4: 1})
    if rng.random() < 0.3:  # a plant that all but integrates, as a motor or a tank does
        time_constant *= between(rng, 3, 30)
        load = load / 5
    slow, quick = 1 - np.exp(-1 / time_constant), 1 - np.exp(-1 / second)
    settling_time = (delay + second) * between(rng, 2, 8)
    gain = max(time_constant / settling_time, 0.3)
    reset = (rng.random() < 0.7) / max(min(time_constant, 4 * settling_time), 2)
    is_relay, band, limit = rng.random() < 0.2, between(rng, 0.02, 0.4), pick(rng, {3.0: 1, 100.0: 2})
    errors = between(rng, 0.0005, 0.15) * rng.standard_normal(len(load))
    dither = between(rng, 0.01, 0.5) * rng.standard_normal(len(load)) * (rng.random() < 0.5)

    outputs, measured = [0.0] * delay, []
    inner = state = integral = command = 0.0
    for wanted, disturbance, error, extra in np.column_stack([reference, load, errors, dither]).tolist():
        inner += quick * (outputs[-delay] + disturbance - inner)
        state += slow * (inner - state)
        deviation = wanted - state - error
        if is_relay:
            command = 3.0 if deviation > band else -3.0 if deviation < -band else command
        else:
            integral = min(max(integral + gain * reset * deviation, -limit), limit)
            command = min(max(gain * deviation + integral + extra, -limit), limit)
        outputs.append(command)
        measured.append(state + error)
    return np.array(outputs[delay:]), np.array(measured)
