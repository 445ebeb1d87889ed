import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaltoolkit.data.reading.load import read
from causaltoolkit.errors import DataError


def parsed(cells, **options):
    return read({"a": cells}, **options)["a"].tolist()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,229.80", "987", "1,000"], [1229.8, 987, 1000]),
        (["1.229,80", "987", "1.000"], [1229.8, 987, 1000]),
        (["1\u202f229,8", "1'000", "0,5"], [1229.8, 1000, 0.5]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["0.81%", "-2 %"], [0.81, -2]),
        (["199.65K", "1.2M", "3B", "12"], [199650, 1.2e6, 3e9, 12]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["(12.5)", "3-", "−4", "１２"], [-12.5, -3, -4, 12]),
        (["12.5 mm", "3 mm"], [12.5, 3]),
        (["1,5E-3", "2"], [0.0015, 2]),
        (["< 1", "4", "<0.2"], [0.5, 4, 0.1]),
        (["TRUE", "false", "yes"], [1, 0, 1]),
        (["1.5", ".", "-", "n/a", "#DIV/0!", None, "inf"], [1.5, *[np.nan] * 6]),
        ([1.25, "2,5", 3], [1.25, 2.5, 3]),
        (["20.125", "21.500"], [20.125, 21.5]),
    ],
)
def test_spellings(cells, values):
    np.testing.assert_allclose(parsed(cells), values)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=4), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_formatted_numbers_come_back(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert parsed(cells) == [cent / 100 for cent in cents]


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_an_ambiguous_mark_is_settled_by_the_user_or_by_another_column(cell):
    with pytest.raises(DataError, match=f"'a'.*'{cell}'.*--decimal"):
        parsed([cell, "987"])
    assert parsed([cell, "987"], decimal=cell[1]) == [1.234, 987]
    other = "0,5" if "." in cell else "0.5"
    assert read({"a": [cell, "987"], "b": [other, "1"]})["a"].tolist() == [1234, 987]


def test_a_stray_word_is_missing_but_many_are_refused_unless_the_column_is_not_used():
    found = read({"a": ["about 3", *"7182818284" * 3]})
    assert found["a"].isna().sum() == 1 and "'about 3'" in found.attrs["notes"][0]
    data = {"a": ["3 in", "2 in", *(f"{digit} cm" for digit in "71828")], "b": [3, 1, 4, 1, 5, 9, 2]}
    with pytest.raises(DataError, match="'a' holds no number in 2 cells .'3 in'"):
        read(data)
    assert read(data, columns=["b"]).attrs["notes"] == []


def test_a_code_for_missing_counts_only_far_from_the_data():
    np.testing.assert_array_equal(parsed([3.0, -999, 8, 5]), [3, np.nan, 8, 5])
    assert parsed([300.0, -999, -800, 5]) == [300, -999, -800, 5]
