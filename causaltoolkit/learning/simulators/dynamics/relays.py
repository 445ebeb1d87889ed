"""Networks in continuous time: bursts passed on through linear filters, and recovery from a perturbation."""

import numpy as np
from numpy.random import Generator
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.special import expit

from causaltoolkit.data.scale import standardize
from causaltoolkit.learning.simulators.draws import ar1, around, between, pick, signs
from causaltoolkit.learning.simulators.system import System

SUBSTEPS = 4  # in one sample


def _bursts(rng: Generator, length: int, n: int, sharing: float) -> np.ndarray:
    """Inputs that are mostly off, or plain noise. All share the part `sharing` of what sets them off."""
    latent = rng.standard_normal((length, n + 1))
    local = ar1(latent[:, 1:].T, rng.uniform(0, 0.9) * (sharing > 0)).T
    latent = np.sqrt(1 - sharing) * local + np.sqrt(sharing) * latent[:, :1]
    latent = standardize(ar1(latent, np.exp(-1 / (SUBSTEPS * between(rng, 0.15, 4)))))
    excess, kind = latent - rng.uniform(0, 1.5), pick(rng, {"switch": 4, "amount": 4, "noise": 2})
    if kind != "noise":
        latent = standardize(excess > 0 if kind == "switch" else excess.clip(0) ** 1.3)
    return latent + between(rng, 0.02, 0.6) * rng.standard_normal((length, n))


def _propagate(spectrum: np.ndarray, weights: np.ndarray, hop: np.ndarray) -> np.ndarray:
    """Let every variable pass on what it receives, filtered by `hop`, until the echoes have died."""
    weights = weights / max(1, np.abs(np.linalg.eigvals(weights)).max() / 0.75)
    total = spectrum
    for _ in range(min(len(weights) + 3, 10)):
        total = spectrum + (total @ weights) * hop
    return total


def _frequencies(length: int) -> tuple[int, np.ndarray]:
    """The number of substeps, and their angular frequencies per sample, times i."""
    size = next_fast_len(SUBSTEPS * (length + 20), real=True)
    return size, 2j * np.pi * SUBSTEPS * rfftfreq(size)[:, None]


def blurred(rng: Generator, links: np.ndarray, length: int) -> System:
    """A fast network seen through slow sensors, each with a delay of its own."""
    n = len(links)
    size, s = _frequencies(length)
    inputs = _bursts(rng, size, n, pick(rng, {0.0: 7, rng.uniform(0, 0.4): 3})) * around(rng, 1, n, 0.3)
    weights = links * around(rng, between(rng, 0.2, 0.8), (n, n), 0.35)
    weights *= signs(rng, (n, n)) if rng.random() < 0.4 else 1
    activity = _propagate(rfft(inputs, axis=0), weights, 1 / (1 + s * between(rng, 0.01, 1)))
    stages, blur = rng.integers(1, 6), between(rng, 0.5, 8)
    sensor = (1 + s * around(rng, blur / stages, n, 0.2)) ** -stages
    if rng.random() < 0.5:  # a sensor that adapts, and so misses slow change
        sensor = sensor * (1 - rng.uniform(0.2, 1) / (1 + s * blur * between(rng, 1.5, 20)))
    values = standardize(irfft(activity * sensor, size, axis=0)[: SUBSTEPS * length : SUBSTEPS])
    return System(values + between(rng, 0.03, 0.6) * rng.standard_normal(values.shape), links, np.nan)


def reservoirs(rng: Generator, links: np.ndarray, length: int) -> System:
    """Stores that fill from partly shared inputs and drain into one another."""
    n = len(links)
    size, s = _frequencies(length)
    holding = between(rng, 0.5, 30)
    quick = rng.uniform(0.2, 1, n)
    store = quick / (1 + s * around(rng, holding, n, 0.8))
    store += (1 - quick) / (1 + s * around(rng, 8 * holding, n))
    store /= 1 + s * around(rng, holding * between(rng, 0.02, 0.6), n)
    own = standardize(irfft(rfft(_bursts(rng, size, n, rng.uniform(0, 0.95)), axis=0) * store, size, axis=0))
    travel = around(rng, between(rng, 0.25, min(8, length / 15)), n)
    hop = np.exp(-s * travel * rng.random()) / (1 + s * travel * rng.uniform(0.3, 1.5))
    weights = links * around(rng, between(rng, 0.3, 2), (n, n))
    fine = irfft(_propagate(rfft(own, axis=0), weights, hop), size, axis=0)
    by_step = fine[: SUBSTEPS * length].reshape(length, SUBSTEPS, n)
    return System(by_step.mean(axis=1) if rng.random() < 0.6 else by_step[:, 0], links, np.nan)


def recovering(rng: Generator, links: np.ndarray, length: int) -> System:
    """Many short runs of saturating variables, each run pushed away from rest in its own way."""
    n = len(links)
    steps = min(int(between(rng, 7, 45)), length // 3)
    shape = (length // steps, n)
    rate = around(rng, between(rng, 1.5, 10) / steps, n, 0.7).clip(max=2) / SUBSTEPS
    weights = links * around(rng, between(rng, 1, 5), (n, n)) * signs(rng, (n, n))
    weights /= np.sqrt(links.sum(axis=0).clip(1))
    steepness = around(rng, between(rng, 2, 12), n)
    midpoint, bias = rng.uniform(0.2, 0.8, n), rng.normal(0, 1, n)
    relay = around(rng, between(rng, 0.1, 1), n).clip(max=1) if rng.random() < 0.6 else 1.0  # a hidden stage
    push = rng.standard_normal(shape) * (rng.random(shape) < pick(rng, {1.0: 6, rng.uniform(0.2, 0.6): 4}))
    push *= between(rng, 0.5, 3)

    def resting_level(relayed: np.ndarray) -> np.ndarray:
        return bias + (expit(steepness * (relayed - midpoint)) - 0.5) @ weights

    rest = np.full(n, 0.5)
    for _ in range(30):
        rest += 0.3 * (expit(resting_level(rest)) - rest)
    held = steps * pick(rng, {0.0: 6, 0.5: 3, 1.0: 1})  # a push either sets the start or lasts a while
    state = np.clip(rest + (0.0 if held else 0.2) * push, 0, 1.2)
    relayed = state.copy() if rng.random() < 0.5 else np.tile(rest, (len(state), 1))
    kicks = between(rng, 0.002, 0.08) * np.sqrt(rate) * rng.standard_normal((steps * SUBSTEPS, *shape))
    values = np.empty((shape[0], steps, n))
    for tick, kick in enumerate(kicks):
        if tick % SUBSTEPS == 0:
            values[:, tick // SUBSTEPS] = state
        state += rate * (expit(resting_level(relayed) + push * (tick < held * SUBSTEPS)) - state) + kick
        relayed += relay * (state - relayed)
    return System(values + between(rng, 0.003, 0.08) * rng.standard_normal(values.shape), links, np.nan)
