"""Real exports, which may not be redistributed: these tests skip where the files are absent."""

import numpy as np
import pytest

from causaltoolkit.data.reading.load import load, read
from causaltoolkit.errors import DataError
from causaltoolkit.options import DataOptions
from tests.reading.real_data import real_data


@pytest.fixture
def exports():
    return real_data("user-files")


@pytest.mark.parametrize(
    ("name", "rows", "missing"),
    [
        ("fred_monthly.csv", 312, [0, 0]),
        ("fred_quarterly_dot_missing.csv", 277, [4, 0]),
        ("yahoo_dax.csv", 6154, [0] * 6),
        ("investing_gold_newest_first.csv", 2605, [0, 0, 0, 0, 87, 0]),
        ("google_trends_flu.csv", 214, [0] * 5),
        ("destatis_unemployment.csv", 397, [192, 0, 0]),
    ],
)
def test_rows_are_consecutive_steps(name, rows, missing, exports):
    series = load(exports / name, DataOptions())
    np.testing.assert_array_equal(series.steps, np.arange(rows))
    assert np.isnan(series.values).sum(axis=0).tolist() == missing


def test_values_and_notes(exports):
    gold = read(exports / "investing_gold_newest_first.csv").iloc[-1]
    assert gold[["Price", "Vol.", "Change %"]].tolist() == pytest.approx([1229.8, 199650, 0.81])
    flu = read(exports / "google_trends_flu.csv")
    assert (flu == 0.5).to_numpy().sum() == 90 and "États-Unis" in flu.columns[0]
    assert any("43 rows" in note for note in read(exports / "yahoo_dax.csv").attrs["notes"])
    assert read(exports / "destatis_unemployment.csv").loc["2023-12-01"].tolist() == [2.9, 3.1, 3]
    assert read(exports / "snb_core_inflation.xlsx").iloc[0].isna().tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("name", "layout"), [("snb_long_format.csv", "long"), ("worldbank_gdp_growth_wide.csv", "transposed")]
)
def test_other_layouts_are_named_and_the_advice_works(name, layout, exports):
    with pytest.raises(DataError, match=f"--layout {layout}"):
        read(exports / name)
    assert read(exports / name, layout=layout).index.is_unique


def test_the_rivers_join_on_the_date():
    rivers = read(sorted(real_data("rivers").glob("*.csv")), columns=["Mittelwert"])
    assert len(rivers) == 1095 and rivers.iloc[0].tolist() == [70.1, 12.2, 8.64]


def test_a_dream3_file_is_46_runs():
    series = load(real_data("dream3/ecoli1.tsv"), DataOptions())
    assert (series.n_runs, series.n_rows, series.n_variables) == (46, 966, 100)
