"""What each of our methods is timed against: the same job, done with another tool."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers import Pcmci
from benchmarks.speed.workload import Size
from causaltoolkit import Options, TimeSeries

ORACLES = Path(__file__).parents[2] / "tests" / "oracles"
MAX_LAG = 5
SURROGATES = 100


@dataclass(frozen=True)
class Rival:
    """`run` answers every ordered pair of a (rows, variables) array, with the help of `library`."""

    name: str
    library: str
    run: Callable[[np.ndarray], object]

    @property
    def installed(self) -> bool:
        return find_spec(self.library) is not None


@dataclass(frozen=True)
class Target:
    """Our `method`, with these `options`, should be `times` as fast as each of the `rivals`."""

    method: str
    size: Size
    rivals: Sequence[Rival]
    times: int
    options: Mapping[str, Any] = field(default_factory=dict)


def _pairs(values: np.ndarray) -> list[tuple[int, ...]]:
    return list(permutations(range(values.shape[1]), 2))


def _statsmodels_var(values: np.ndarray) -> object:
    from statsmodels.tsa.vector_ar.var_model import VAR

    fit = VAR(values).fit(MAX_LAG, ic="aic")
    return [fit.test_causality(effect, cause).pvalue for cause, effect in _pairs(values)]


def _granger_tests(values: np.ndarray) -> object:
    from statsmodels.tsa.stattools import grangercausalitytests

    return [grangercausalitytests(values[:, [effect, cause]], MAX_LAG) for cause, effect in _pairs(values)]


def _mvgc(values: np.ndarray) -> object:
    from pyMVGC import estimate_model_order, ts_to_pMVGC

    # Its AIC is undefined once there are more coefficients, over all equations, than rows.
    order = 1 + int(np.nanargmin(estimate_model_order(values, MAX_LAG, "BIC", verbose=False)))
    return ts_to_pMVGC(values, order)


def _infomeasure(values: np.ndarray) -> object:
    from infomeasure import estimator

    return [
        estimator(values[:, cause], values[:, effect], measure="te", approach="ksg").statistical_test(
            SURROGATES
        )
        for cause, effect in _pairs(values)
    ]


def _cmi_knn(values: np.ndarray) -> object:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.cmiknn import CMIknn

    # Its default, a fifth of the rows as neighbours, is far slower. It needs a block length on NumPy 2.4.
    test = CMIknn(knn=10, workers=1, sig_samples=SURROGATES, sig_blocklength=1)
    test.set_dataframe(DataFrame(values))
    return [
        test.run_test([(cause, -1)], [(effect, 0)], [(effect, -1)], 1) for cause, effect in _pairs(values)
    ]


def _pcmci(values: np.ndarray) -> object:
    return Pcmci().find_evidence(TimeSeries.from_array(values), Options(max_lag=MAX_LAG))


@cache
def _oracles(file: str) -> dict[str, Any]:
    # By path, because infomeasure installs a package called `tests` that hides ours.
    return runpy.run_path(str(ORACLES / f"{file}.py"))


def _plain(name: str, file: str, method: str) -> Rival:
    return Rival(name, "numpy", lambda values: _oracles(file)[method](values))


VAR = Rival("statsmodels VAR", "statsmodels", _statsmodels_var)
GRANGER = Rival("grangercausalitytests", "statsmodels", _granger_tests)
MVGC = Rival("pyMVGC", "pyMVGC", _mvgc)

RIVALS: dict[str, Sequence[Rival]] = {
    "auto": [Rival("PCMCI (ParCorr)", "tigramite", _pcmci)],
    "gc_gam": [_plain("pygam", "pygam_models", "gc_gam")],
    "gc_kernel": [_plain("exact gc_kernel", "exact_kernel", "gc_kernel")],
    "gc_var": [VAR, MVGC],
    "mmd_test": [_plain("exact mmd_test", "exact_mmd", "mmd_test")],
    "sigc": [_plain("exact sigc", "exact_mmd", "sigc")],
    "sigc_tri": [_plain("exact sigc_tri", "exact_mmd", "sigc_tri")],
    "transfer_entropy": [
        Rival("infomeasure", "infomeasure", _infomeasure),
        Rival("CMIknn", "tigramite", _cmi_knn),
    ],
}

TARGETS = (
    Target("gc_var", Size(20, 1000), RIVALS["gc_var"], 25, {"max_lag": MAX_LAG}),
    Target("gc_var", Size(2, 1000), [GRANGER], 3, {"max_lag": MAX_LAG}),
    Target("gc_var", Size(2, 100_000), [MVGC], 2),
    Target("gc_gam", Size(3, 1000), RIVALS["gc_gam"], 20),
    Target("transfer_entropy", Size(2, 1000), RIVALS["transfer_entropy"], 5, {"surrogates": SURROGATES}),
    Target("auto", Size(10, 1000), RIVALS["auto"], 40),
    Target("sigc", Size(2, 1000), RIVALS["sigc"], 20),
    Target("sigc_tri", Size(3, 1000), RIVALS["sigc_tri"], 20),
    Target("mmd_test", Size(2, 1000), RIVALS["mmd_test"], 20),
    Target("gc_kernel", Size(2, 1000), RIVALS["gc_kernel"], 20),
)
