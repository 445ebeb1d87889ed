import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.bootstrap import resample, stability
from causaltoolkit.options import Options


def numbered(n_runs, length):
    """A series whose values count the steps, with a jump between runs."""
    return TimeSeries.from_array((np.arange(length) + 10_000 * np.arange(n_runs)[:, None])[..., None])


@given(st.integers(1, 12), st.integers(30, 900), st.integers(0, 100), st.booleans())
def test_no_window_of_a_resample_spans_a_seam_a_gap_or_a_run(n_runs, length, seed, has_gap):
    series = numbered(n_runs, length)
    series = series.take(np.flatnonzero(series.steps != 7)) if has_gap else series
    sample = resample(series, np.random.default_rng(seed))
    windows = sample.windows(2)
    assert (windows.present[:, :, None] - windows.past == [1, 2]).all()
    assert (np.diff(sample.values[:, 0]) > 0).all()
    assert sample.n_rows / series.n_rows == pytest.approx(2 / 3, abs=0.05)


def test_many_runs_are_kept_or_left_out_whole():
    sample = resample(numbered(30, 21), np.random.default_rng(0))
    assert (sample.n_runs, sample.n_rows) == (20, 20 * 21)


def test_a_real_link_survives_and_others_do_not(weather):
    result = toolkit.run("gc_var", weather, bootstrap=20)
    assert result.edges["stability"].tolist() == [1.0]
    assert result.stability.to_numpy()[~result.adjacency.to_numpy()].max() < 0.4
    assert "in 100% of resamples" in str(result)
    assert result.stability.equals(toolkit.run("gc_var", weather, bootstrap=20).stability)


def test_a_link_that_rests_on_one_episode_is_unstable():
    values = np.random.default_rng(0).normal(size=(900, 2))
    values[401:440, 1] = 0.2 * values[401:440, 1] + 3 * values[400:439, 0]
    result = toolkit.run("gc_var", values, bootstrap=30, lag=1, stationarize=False)
    assert result.adjacency.to_numpy()[0, 1]
    assert 0.3 < result.stability.to_numpy()[0, 1] < 0.9


def test_thin_resamples_are_left_out_unless_most_are():
    def fails_in(count):
        calls = iter(range(10))

        def find_links(series, options):
            if next(calls) < count:
                raise toolkit.DataError("Too few rows.")
            return np.ones((1, 1), dtype=bool)

        return stability(find_links, numbered(1, 60), Options(bootstrap=10))

    assert fails_in(3) == 1
    with pytest.raises(toolkit.DataError, match="too few for bootstrap.*Too few rows"):
        fails_in(6)
