"""toda_yamamoto and dumitrescu_hurlin against statsmodels, published numbers and their assumptions."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR
from statsmodels.tsa.stattools import grangercausalitytests

import causaltoolkit as toolkit


def noise(shape, memory, seed=0):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=shape), axis=-2)


def augmented_wald(values, causes, effects, order, extra, trend="c"):
    """From the coefficients and their covariance in statsmodels' VAR."""
    fit = VAR(values).fit(order + extra, trend=trend)
    size = values.shape[1]
    terms = [len(trend) + lag * size + cause for lag in range(order) for cause in causes]
    places = [term * size + effect for term in terms for effect in effects]
    params = fit.params.ravel()[places]
    return params @ np.linalg.solve(fit.cov_params()[np.ix_(places, places)], params)


def false_share(method, values, **options):
    p_values = toolkit.run(method, values, conditional=False, **options).p_values.to_numpy()
    return np.mean(p_values[~np.eye(len(p_values), dtype=bool)] < 0.05)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(0, 2), st.booleans())
def test_toda_yamamoto_equals_a_wald_test_in_statsmodels(seed, lag, extra, trend):
    values = noise((150, 3), 1, seed)
    options = {"lag": lag, "integration": extra, "trend": trend, "stationarize": False}
    evidence = toolkit.run("toda_yamamoto", values, **options).description.links
    wald = augmented_wald(values, [2], [0], lag, extra, "ct" if trend else "c")
    assert evidence["statistics"][2, 0] == pytest.approx(wald, rel=1e-5)
    assert evidence["p_values"][2, 0] == pytest.approx(stats.chi2.sf(wald, lag), rel=1e-4)
    assert (evidence["df"][2, 0], evidence["n_obs"][2, 0]) == (lag, 150 - lag - extra)


def test_toda_yamamoto_leaves_the_levels_by_default():
    frame = np.log(sm.datasets.macrodata.load_pandas().data[["realgdp", "realcons"]])
    result = toolkit.run("toda_yamamoto", frame, lag=2)
    assert result.description.links["statistics"][1, 0] == pytest.approx(
        augmented_wald(frame.to_numpy(), [1], [0], 2, 1)
    )
    assert "'realgdp' I(1)" in " ".join(result.notes)


@pytest.mark.parametrize("integration", [0, 1, 2])
def test_toda_yamamoto_finds_the_order_and_the_integration(integration):
    values = noise((3000, 2), 0.3)
    values[3:, 1] += 0.3 * values[:-3, 0]
    for _ in range(integration):
        values = values.cumsum(axis=0)
    result = toolkit.run("toda_yamamoto", values, alpha=0.01)
    assert result.direction("x0", "x1") == "->"
    order = result.description.links["orders"][0, 1]
    assert 3 <= order <= 4 + integration
    assert result.description.links["n_obs"][0, 1] == 3000 - order - integration


@pytest.mark.parametrize(("memory", "slope"), [(1, 0), (1, 0.3), (0.4, 0.04)])
def test_toda_yamamoto_holds_its_level_on_unit_roots_and_trends(memory, slope):
    values = noise((200, 20), memory) + slope * np.arange(200)[:, None]
    assert false_share("toda_yamamoto", values) < 0.09


def test_toda_yamamoto_pools_runs_of_unequal_size():
    values = np.exp(2 * noise((30, 1, 1), 0, seed=1)) * (20 + noise((30, 40, 10), 0.7))
    assert false_share("toda_yamamoto", values) < 0.12


def test_toda_yamamoto_tests_blocks_jointly():
    values = noise((200, 4), 1)
    options = {"lag": 2, "integration": 1, "blocks": {"a": ["x0", "x1"], "b": ["x2", "x3"]}}
    result = toolkit.run("toda_yamamoto", values, **options)
    assert result.description.links["statistics"][0, 1] == pytest.approx(
        augmented_wald(values, [0, 1], [2, 3], 2, 1)
    )
    assert result.description.links["df"][0, 1] == 8


@pytest.mark.parametrize("columns", [["value", "invest"], ["value", "invest", "capital"]])
def test_grunfelds_ten_firms_give_the_published_z_tilde(columns):
    firms = sm.datasets.grunfeld.load_pandas().data.query("firm != 'American Steel'")
    result = toolkit.run("dumitrescu_hurlin", firms, columns=columns, group="firm", time="year", lag=1)
    pair = result.names.index("value"), result.names.index("invest")
    assert result.description.links["statistics"][pair] == pytest.approx(3.2896, abs=5e-5)
    assert result.p_values.to_numpy()[pair] == pytest.approx(0.0010, abs=5e-5)
    assert "possible unit root" in " ".join(result.notes)


@pytest.mark.parametrize("lag", [1, 2, 3])
def test_z_tilde_of_an_unbalanced_panel_follows_from_each_units_f_test(lag):
    units = [noise((rows, 2), 0.4, rows) for rows in (20, 25, 31, 40, 44, 60)]
    tests = [grangercausalitytests(unit[:, ::-1], [lag])[lag][0]["ssr_ftest"] for unit in units]
    f_values, _, df_resid, _ = np.transpose(tests)
    mean, variance = stats.f.stats(lag, df_resid)
    # A unit that is too short, and one whose cause never moves, do not count.
    units += [noise((7, 2), 0.4), noise((30, 2), 0.4) * [0, 1]]
    result = toolkit.run("dumitrescu_hurlin", units, lag=lag, stationarize=False)
    assert result.description.links["statistics"][0, 1] == pytest.approx(
        (f_values - mean).sum() / variance.sum() ** 0.5
    )
    assert "Up to 2 runs of 8" in " ".join(result.notes)


@pytest.mark.parametrize("options", [{}, {"lag": 1}])
def test_dumitrescu_hurlin_finds_effects_of_opposite_signs(options):
    values = noise((20, 40, 2), 0.3)
    values[:, 1:, 1] += 0.4 * (-1) ** np.arange(20)[:, None] * values[:, :-1, 0]
    assert toolkit.run("dumitrescu_hurlin", values, **options).direction("x0", "x1") == "->"


@pytest.mark.parametrize(
    "values",
    [
        noise((30, 40, 10), 1),
        noise((60, 20, 10), 0.85),
        noise((20, 40, 10), 0.3) + 1.5 * noise((40, 10), 0.3, seed=1),
        noise((15, 30, 10), 0.3) + 0.1 * noise((15, 1, 10), 0, seed=1) * np.arange(30)[:, None],
    ],
    ids=["unit roots", "short and persistent", "shared shocks", "own trends"],
)
def test_dumitrescu_hurlin_holds_its_level_by_default(values):
    assert false_share("dumitrescu_hurlin", values) < 0.12


def test_dumitrescu_hurlin_conditions_on_the_other_variables_by_default():
    values = noise((12, 80, 3), 0)
    values[:, 1:, 1] += values[:, :-1, 0]
    values[:, 2:, 2] += values[:, :-2, 0]
    assert np.argwhere(
        toolkit.run("dumitrescu_hurlin", values, alpha=0.01).adjacency.to_numpy()
    ).tolist() == [
        [0, 1],
        [0, 2],
    ]


def test_runs_that_are_too_short_name_the_cure():
    with pytest.raises(toolkit.DataError, match="at least 9 complete time steps.*gc_var"):
        toolkit.run("dumitrescu_hurlin", noise((50, 6, 2), 0), lag=1)
