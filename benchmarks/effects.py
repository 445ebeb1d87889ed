"""How often intervals, signs, lags and the spectrum's threshold are right, on simulated systems.

Run ``python -m benchmarks.effects [METHOD [SYSTEMS [SEED]]]``. docs/effects.md holds the figures.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import gamma

import causaltoolkit as toolkit

Rng = np.random.Generator
LONGEST_LAG, FOLLOWED, BURN_IN = 8, 4, 100


def system(rng: Rng) -> np.ndarray:
    """The ``[lag - 1, effect, cause]`` coefficients of 2 to 5 variables. Each link acts at one lag."""
    size = rng.integers(2, 6)
    while True:
        params = np.zeros((LONGEST_LAG, size, size))
        params[0] = np.diag(rng.uniform(0, 0.7, size))
        is_linked = rng.random((size, size)) < 0.25
        is_linked[1, 0] = True
        for effect, cause in np.argwhere(is_linked & ~np.eye(size, dtype=bool)):
            lag = rng.integers(3 if rng.random() < 0.7 else LONGEST_LAG)
            params[lag, effect, cause] = rng.choice([-1, 1]) * rng.uniform(0.25, 0.6)
        if abs(impulse_responses(params, 60)[-LONGEST_LAG:]).max() < 0.01:
            return params


def filtered(params: np.ndarray, shocks: np.ndarray) -> np.ndarray:
    values = np.concatenate([np.zeros((LONGEST_LAG, *shocks.shape[1:])), shocks])
    weights = np.hstack(list(params[::-1]))
    for time in range(len(shocks)):
        values[time + LONGEST_LAG] += weights @ np.concatenate(values[time : time + LONGEST_LAG])
    return values[LONGEST_LAG:]


def impulse_responses(params: np.ndarray, steps: int) -> np.ndarray:
    """``[lag, effect, cause]``."""
    return filtered(params, np.eye(steps + 1)[:, :1, None] * np.eye(params.shape[1]))


def seasons(values: np.ndarray, rng: Rng) -> np.ndarray:
    period, size = rng.choice([7, 12, 24]), values.shape[1]
    angles = 2 * np.pi * (np.arange(len(values))[:, None] / period + rng.random(size))
    return values + rng.uniform(1, 4, size) * np.sin(angles)


def trends(values: np.ndarray, rng: Rng) -> np.ndarray:
    return values + np.linspace(0, 1, len(values))[:, None] * rng.uniform(-20, 20, values.shape[1])


def gaps(values: np.ndarray, rng: Rng) -> np.ndarray:
    return np.where(rng.random(values.shape) < 0.03, np.nan, values)


def normal(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return rng.normal(size=shape)


def changing_volatility(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return normal(rng, shape) * np.exp(lfilter([0.15], [1, -0.9], rng.normal(size=(shape[0], 1)), axis=0))


# For each kind: its shocks, and what is laid over the series.
KINDS: dict[str, tuple[Callable, Callable]] = {
    "plain": (normal, lambda values, rng: values),
    "seasons": (normal, seasons),
    "trends": (normal, trends),
    "unit roots": (normal, lambda values, rng: values.cumsum(axis=0)),
    "heavy tails (t, 3 df)": (lambda rng, shape: rng.standard_t(3, shape), lambda values, rng: values),
    "shared volatility": (changing_volatility, lambda values, rng: values),
    "correlated shocks": (
        lambda rng, shape: normal(rng, shape) + 0.7 * rng.normal(size=(shape[0], 1)),
        lambda values, rng: values,
    ),
    "3% missing": (normal, gaps),
}


def about_total(link: Any, truth: float) -> dict[str, float]:
    """Whether a row of `edges` has a total and, if so, whether its interval covers the `truth`."""
    is_given = not np.isnan(link.total)
    return {
        "has total": is_given,
        "total": link.total_low <= truth <= link.total_high if is_given else np.nan,
        "opposite sign": link.sign == -np.sign(truth),
    }


def judge(method: str, kind: str, rng: Rng) -> list[dict[str, float]]:
    """For each true link that was found in one system: what is right about it."""
    params, (shocks, overlay) = system(rng), KINDS[kind]
    size, rows = params.shape[1], rng.choice([200, 500, 2000])
    units = 10 ** rng.uniform(-2, 2, size)
    result = toolkit.run(
        method, units * overlay(filtered(params, shocks(rng, (BURN_IN + rows, size)))[BURN_IN:], rng)
    )
    truth, verdicts = impulse_responses(params, LONGEST_LAG + FOLLOWED), []
    for link in result.edges.itertuples():
        cause, effect = result.names.index(link.cause), result.names.index(link.effect)
        if not params[:, effect, cause].any():
            continue
        onset, factor = 1 + np.flatnonzero(params[:, effect, cause])[0], units[effect] / units[cause]
        pulse = np.r_[0, params[:, effect, cause], np.zeros(1000)]
        direct = factor * lfilter([1], [1, -params[0, effect, effect]], pulse)
        total = factor * truth[: onset + FOLLOWED + 1, effect, cause]

        def covers(true: np.ndarray, **options: bool) -> np.ndarray:
            response = result.response(cause, effect, len(true) - 1, **options)  # noqa: B023
            return ((response["low"] <= true) & (true <= response["high"])).to_numpy()

        by_lag = covers(total)
        verdicts.append(
            {
                **about_total(link, direct.sum()),
                "estimate": pd.notna(link.peak_lag) and link.low <= direct[link.peak_lag] <= link.high,
                "at the lag": by_lag[onset],
                "next 4 lags": by_lag[onset + 1 :].mean(),
                "direct": covers(direct[: len(total)], direct=True)[onset:].mean(),
                "cumulative": covers(total.cumsum(), cumulative=True)[-1],
                "sign": link.sign == np.sign(direct[onset]),
                "lag": link.lag == onset,
            }
        )
    return verdicts


def spread_response(rng: Rng) -> np.ndarray:
    """By lag: a box, or the hump of a gamma density, over 8 to 40 steps."""
    lags, length = np.arange(400), rng.integers(8, 41)
    shape = rng.uniform(1.5, 6)
    return (
        1.0 * ((lags > 0) & (lags <= length))
        if rng.random() < 0.5
        else gamma.pdf(lags, shape, scale=length / 2 / shape)
    )


def slow_response(rng: Rng) -> np.ndarray:
    """By lag: a dead time of up to 4 steps, and a time constant of 5 to 40."""
    lags, delay = np.arange(400), rng.integers(1, 5)
    return np.exp(-(lags - delay) / rng.uniform(5, 40)) * (lags >= delay)


def wandering(rng: Rng, rows: int) -> np.ndarray:
    return lfilter([1], [1, -rng.uniform(0, 0.9)], rng.normal(size=rows))


def switched(rng: Rng, rows: int) -> np.ndarray:
    return np.cumsum(rng.random(rows) < 1 / rng.uniform(10, 60)) % 2.0


# For each kind of pair: its cause, and its response. A sensor adds its noise afterwards.
LONG_KINDS = {
    "spread over 8 to 40 steps": (wandering, spread_response),
    "slow plant, noisy sensor": (wandering, slow_response),
    "slow plant, switched input": (switched, slow_response),
}


def judge_long(method: str, kind: str, rng: Rng) -> list[dict[str, float]]:
    """The same for one pair whose response is long, if its link was found."""
    (cause, shape), rows = LONG_KINDS[kind], rng.choice([500, 1000, 3000])
    x, response = cause(rng, rows + 400), rng.choice([-1, 1]) * shape(rng)
    signal = lfilter(response, [1], x)[400:]
    noise = lfilter([1], [1, -rng.uniform(0, 0.5)], rng.normal(size=rows))
    edges = toolkit.run(
        method, {"x": x[400:], "y": signal + rng.uniform(0.2, 1) * signal.std() * noise}
    ).edges
    total, settles_after = response.sum(), np.argmax(response.cumsum() / response.sum() >= 0.9)
    return [
        about_total(link, total)
        | {
            "size": link.total / total,
            "time": np.nan if pd.isna(link.settles_after) else link.settles_after / settles_after,
        }
        for link in edges[edges["cause"] == "x"].itertuples()
    ]


def passes_threshold(rng: Rng) -> bool:
    """Whether the spectrum of an unlinked pair of a system passes its threshold anywhere."""
    params = system(rng)
    params[:, 0, 1] = 0
    values = filtered(params, normal(rng, (BURN_IN + 500, params.shape[1])))[BURN_IN:]
    spectrum = toolkit.run("gc_var", values, stationarize=False).spectrum(1, 0)
    return bool((spectrum["causality"] > spectrum["threshold"]).any())


def main(method: str = "gc_var", systems: str = "200", seed: str = "1") -> None:
    for kinds, verdicts, first in ((KINDS, judge, 0), (LONG_KINDS, judge_long, len(KINDS))):
        table = {}
        for number, kind in enumerate(kinds, first):
            rng = np.random.default_rng([int(seed), number])
            links = pd.DataFrame(
                [link for _ in range(int(systems)) for link in verdicts(method, kind, rng)], dtype=float
            )
            shares = {name: f"{share:.1%}" for name, share in links.mean().items()}
            ratios = {name: f"{links[name].median():.2f}" for name in ("size", "time") if name in links}
            table[kind] = {"links": f"{len(links):,}"} | shares | ratios
        print(pd.DataFrame(table).T.to_string())
    rng = np.random.default_rng(int(seed))
    share = np.mean([passes_threshold(rng) for _ in range(int(systems))])
    print(f"unlinked spectra past the threshold: {share:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
