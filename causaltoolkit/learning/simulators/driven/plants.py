"""How a variable answers its input: a static curve, a dead time and linear dynamics, or a control loop."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

from causaltoolkit.learning.simulators.draws import between, pick
from causaltoolkit.learning.simulators.driven.inputs import Clock, red_noise, scaled, smooth

DYNAMICS = {
    "static": 1.2,
    "lag": 4,
    "two lags": 3,
    "two stores": 2,
    "resonance": 1,
    "adaptation": 1,
    "spread": 1,
}
# A link acts within the step if its first step holds this share of its largest.
WITHIN_STEP_SHARE = 0.3


def bent(rng: Generator, values: np.ndarray) -> np.ndarray:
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


def _kernel(rng: Generator, clock: Clock, time_constant: float) -> np.ndarray:
    """An impulse response with a sum of absolute values of 1."""
    time = np.arange(min(int(40 * time_constant) + 2 * clock.pace, clock.length // 2))

    def decay(stretch: float) -> np.ndarray:
        curve = np.exp(-time / (stretch * time_constant))
        return curve / curve.sum()

    match pick(rng, DYNAMICS):
        case "static":
            kernel = 1.0 * (time == 0)
        case "lag":
            kernel = decay(1)
        case "two lags":
            kernel = lfilter([1], [1, -np.exp(-1 / (time_constant * between(rng, 0.05, 1)))], decay(1))
        case "two stores":
            kernel = decay(between(rng, 0.05, 0.6)) + between(rng, 0.3, 5) * decay(between(rng, 2, 12))
        case "resonance":
            turn = min(1 / time_constant, 2 / clock.pace)
            kernel = np.sin(turn * (time + 1)) * np.exp(-turn * between(rng, 0.06, 0.6) * time)
        case "adaptation":
            kernel = decay(between(rng, 0.1, 1)) - rng.uniform(0.4, 1) * decay(between(rng, 1.5, 8))
        case _:
            stages = rng.uniform(2, 8)
            kernel = (time + 1.0) ** (stages - 1) * np.exp(-stages * time / (2 * time_constant + 1))
    return kernel / np.abs(kernel).sum()


def respond(
    rng: Generator, clock: Clock, cause: np.ndarray, time_constant: float, least_delay: int
) -> tuple[np.ndarray, bool]:
    """The standardized response to a standardized `cause`, and whether it begins within the step."""
    if rng.random() < 0.3:
        cause = bent(rng, cause)
    if rng.random() < 0.15:  # the gain depends on a slow state, as runoff does on how wet the ground is
        state = red_noise(rng, clock, clock.length * between(rng, 0.01, 0.2))
        state = state if rng.random() < 0.5 else scaled(smooth(cause, time_constant * between(rng, 3, 30)))
        cause = (cause - cause.min() * rng.random() ** 0.3) * np.exp(
            rng.uniform(0.1, 0.7) * state.clip(-3, 3)
        )
    longest = pick(rng, {0: 40, clock.pace: 25, 4 * clock.pace: 17, time_constant: 14, clock.length / 12: 4})
    delay = least_delay + int(rng.random() * min(longest + 1, clock.length / 10))
    kernel = np.r_[np.zeros(delay), _kernel(rng, clock, time_constant)]

    size = 1 << (clock.length + len(kernel)).bit_length()
    start = cause[0] if rng.random() < 0.7 else cause.mean()
    response = np.fft.irfft(np.fft.rfft(cause - start, size) * np.fft.rfft(kernel, size))[: clock.length]
    return scaled(response), _begins_within_step(kernel, clock)


def _begins_within_step(kernel: np.ndarray, clock: Clock) -> bool:
    borders = np.r_[0, np.arange((clock.pace + 1) // 2, len(kernel), clock.pace)]
    by_step = np.abs(np.add.reduceat(kernel, borders))
    return bool(by_step[0] >= WITHIN_STEP_SHARE * by_step.max())


def feedback_loop(rng: Generator, clock: Clock, pushes: np.ndarray) -> tuple[np.ndarray, list[bool]]:
    """Two variables that each answer the other and one of the two `pushes`.

    Also whether the first acts on the second within the step, and the second on the first.
    """
    size = 2 << clock.length.bit_length()
    time_constants = (clock.scale * between(rng, 0.1, 3), clock.scale * between(rng, 0.03, 1.5))
    delays = (
        1 + pick(rng, {0: 6, clock.pace: 3, 3 * clock.pace: 1}),
        pick(rng, {0: 5, clock.pace: 4, 3 * clock.pace: 1}),
    )
    kernels = [
        np.r_[np.zeros(delay), _kernel(rng, clock, min(time_constant, clock.length / 12))]
        for delay, time_constant in zip(delays, time_constants, strict=True)
    ]
    spectra, paths = np.fft.rfft(pushes, size), np.array([np.fft.rfft(kernel, size) for kernel in kernels])
    # Each path passes on about this much of the push at its start, against the push at its end.
    passed = np.linalg.norm(paths * spectra, axis=1) / (np.linalg.norm(spectra, axis=1) + 1e-9) + 1e-9
    paths *= (np.array([between(rng, 0.3, 3), pick(rng, {-1: 3, 1: 1}) * between(rng, 0.2, 2)]) / passed)[
        :, None
    ]
    # Nyquist's criterion, with a margin: the loop's gain must not circle or come near the point 1.
    while np.abs(rest := 1 - paths[0] * paths[1]).min() < 0.15 or np.abs(np.unwrap(np.angle(rest))).max() > 3:
        paths *= 0.75
    values = np.fft.irfft((spectra + (paths * spectra)[::-1]) / rest, size)[:, : clock.length]
    return np.array([scaled(row) for row in values]), [
        _begins_within_step(kernel, clock) for kernel in kernels
    ]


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
    sluggishness = (delay + second) * between(rng, 2, 8)
    gain = max(time_constant / sluggishness, 0.3)
    reset = (rng.random() < 0.7) / max(min(time_constant, 4 * sluggishness), 2)
    is_relay, band, limit = rng.random() < 0.2, between(rng, 0.02, 0.4), pick(rng, {3.0: 1, 100.0: 2})
    errors = between(rng, 0.0005, 0.15) * rng.standard_normal(len(load))
    dither = between(rng, 0.01, 0.5) * rng.standard_normal(len(load)) * (rng.random() < 0.5)

    outputs, measured = [0.0] * delay, []
    inner = state = integral = command = 0.0
    for wanted, push, error, extra in np.column_stack([reference, load, errors, dither]).tolist():
        inner += quick * (outputs[-delay] + push - inner)
        state += slow * (inner - state)
        miss = wanted - state - error
        if is_relay:
            command = 3.0 if miss > band else -3.0 if miss < -band else command
        else:
            integral = min(max(integral + gain * reset * miss, -limit), limit)
            command = min(max(gain * miss + integral + extra, -limit), limit)
        outputs.append(command)
        measured.append(state + error)
    return np.array(outputs[delay:]), np.array(measured)
