"""Outside tools as plugins, so that the harness scores them like any other method.

Each keeps its library's defaults unless a comment says why not. The tests among them hand their p-values
to the core, which controls the false discovery rate at 5% as it does for ours.
"""

import warnings
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np

from causaltoolkit import Evidence, MethodInfo, Options, TimeSeries, hookimpl, register

# Their users would run them on the data as they are.
PRESET = {"stationarize": False}
# Our cap on the slow peers, not a limit of theirs: 50 variables already take them tens of seconds.
MOST_VARIABLES = 50


def longest_lag(series: TimeSeries, options: Options, most: int, rows_per_lag: int) -> int:
    """The user's `max_lag`, or as many lags up to `most` as the rows and the length of a run afford."""
    by_run = series.n_rows // series.n_runs // 4
    return options.max_lag or max(1, min(most, series.n_rows // rows_per_lag, by_run))


def end_to_end(series: TimeSeries) -> np.ndarray:
    """The complete rows as one array: all that a tool without runs and gaps can take."""
    return series.values[~np.isnan(series.values).any(axis=1)]


class StatsmodelsVar:
    """A VAR with its order chosen by AIC, and the F-test of ``test_causality`` for every pair."""

    library = "statsmodels"

    @hookimpl
    def describe(self) -> MethodInfo:
        summary = f"VAR Granger test of statsmodels {version(self.library)}"
        return MethodInfo("statsmodels_var", summary, manages_gaps=True)

    @hookimpl
    def find_evidence(self, series: TimeSeries, options: Options) -> Evidence:
        from scipy.stats import f
        from statsmodels.tsa.vector_ar.var_model import VAR

        model, n = VAR(end_to_end(series)), series.n_variables
        most = longest_lag(series, options, most=10, rows_per_lag=5 * n)
        order = options.lag or (max(1, model.select_order(most).aic) if most > 1 else 1)
        fit = model.fit(order)

        # test_causality builds the covariance of all coefficients anew for each pair, which would take hours
        # on 100 variables. This is the same statistic from the same fit.
        inverse_gram = np.linalg.inv(fit.endog_lagged.T @ fit.endog_lagged)
        wald = np.empty((n, n))
        for cause in range(n):
            rows = 1 + cause + n * np.arange(order)
            weights = fit.params[rows]
            wald[cause] = (weights * np.linalg.solve(inverse_gram[np.ix_(rows, rows)], weights)).sum(axis=0)
        statistic = wald / np.diag(fit.sigma_u) / order
        return Evidence(p_values=f.sf(statistic, order, n * fit.df_resid), scores=statistic)


def tigramite(series: TimeSeries, test: Any) -> Any:
    """A PCMCI object over the series' runs and gaps, with this test of conditional independence."""
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    missing = 999.0  # far outside standardized data
    values = np.nan_to_num(series.values, nan=missing)
    runs = dict(enumerate(np.split(values, np.flatnonzero(series.reach == 0)[1:])))
    flag = missing if np.isnan(series.values).any() else None
    return PCMCI(DataFrame(runs, analysis_mode="multiple", missing_flag=flag), test)


class Pcmci:
    """PCMCI with partial correlation. A pair's p-value is its smallest over the lags, times their number."""

    library, name, summary = "tigramite", "pcmci", "PCMCI with ParCorr"
    most_lags = 5  # the default of 1 would miss every longer delay

    @hookimpl
    def describe(self) -> MethodInfo:
        summary = f"{self.summary} of tigramite {version(self.library)}"
        return MethodInfo(self.name, summary, max_variables=MOST_VARIABLES, manages_gaps=True)

    @hookimpl
    def find_evidence(self, series: TimeSeries, options: Options) -> Evidence:
        most = longest_lag(series, options, self.most_lags, rows_per_lag=14)
        with warnings.catch_warnings(action="ignore"):
            return self.evidence(tigramite(series, self.test(options)), most)

    def test(self, options: Options) -> Any:
        from tigramite.independence_tests.parcorr import ParCorr

        return ParCorr()

    def evidence(self, pcmci: Any, most: int) -> Evidence:
        found = pcmci.run_pcmci(tau_min=1, tau_max=most, pc_alpha=0.05)
        p_values = np.nan_to_num(found["p_matrix"][:, :, 1:], nan=1.0).min(axis=2)
        return Evidence(p_values=(most * p_values).clip(max=1), scores=-np.log10(p_values.clip(1e-300)))


class PcmciKnn(Pcmci):
    """PCMCI with a nearest-neighbour test, which sees nonlinear links and takes seconds for one pair."""

    name, summary = "pcmci_cmiknn", "PCMCI with CMIknn"
    most_lags = 2  # with 200 shuffles in place of 500, this makes a small sample affordable

    def test(self, options: Options) -> Any:
        from tigramite.independence_tests.cmiknn import CMIknn

        # Its own choice of the block length fails on NumPy 2.4.
        return CMIknn(sig_samples=200, sig_blocklength=1, workers=1, seed=options.seed)


class PcmciPlus(Pcmci):
    """PCMCI+ at its default level of 0.01. A same-step link that it leaves unoriented counts both ways."""

    name, summary = "pcmci_plus", "PCMCI+ with ParCorr"

    def evidence(self, pcmci: Any, most: int) -> Evidence:
        found = pcmci.run_pcmciplus(tau_min=0, tau_max=most, pc_alpha=0.01)
        linked = np.isin(found["graph"], ("-->", "o-o", "x-x"))
        p_values = np.where(found["graph"] == "<--", 1.0, np.nan_to_num(found["p_matrix"], nan=1.0))
        scores = -np.log10(p_values.min(axis=2).clip(1e-300))
        return Evidence(links=linked.any(axis=2), scores=scores, within_step=linked[:, :, 0])


class VarLingam:
    """VARLiNGAM. A link is any coefficient that survives its pruning, same-step ones included."""

    library = "lingam"

    @hookimpl
    def describe(self) -> MethodInfo:
        summary = f"VARLiNGAM of lingam {version(self.library)}"
        return MethodInfo("varlingam", summary, max_variables=MOST_VARIABLES, manages_gaps=True)

    @hookimpl
    def find_evidence(self, series: TimeSeries, options: Options) -> Evidence:
        from lingam import VARLiNGAM

        # BIC chooses the order. The default of at most 1 would miss every longer delay.
        most = longest_lag(series, options, most=5, rows_per_lag=5 * series.n_variables)
        with warnings.catch_warnings(action="ignore"):
            fit = VARLiNGAM(lags=most, random_state=options.seed).fit(end_to_end(series))
        by_lag = np.abs(fit.adjacency_matrices_).mT  # theirs is [lag, effect, cause]
        return Evidence(links=by_lag.any(axis=0), scores=by_lag.max(axis=0), within_step=by_lag[0] > 0)


PEERS = (StatsmodelsVar(), Pcmci(), PcmciPlus(), VarLingam())


def register_peers(with_cmiknn: bool = False) -> list[str]:
    """Register the peers whose libraries are installed, and return their names.

    CMIknn would take days over a whole suite, so it takes part only when asked for.
    """
    installed = [peer for peer in (*PEERS, *[PcmciKnn()] * with_cmiknn) if find_spec(peer.library)]
    for peer in installed:
        register(peer)
    return [peer.describe().name for peer in installed]
