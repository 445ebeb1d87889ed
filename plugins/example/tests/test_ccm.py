import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.testing import CHECKS


def logistic_maps(x_on_y, y_on_x=0.0, delay=1, rows=1000):
    x, y = np.full((2, rows + 100), [[0.4], [0.2]])
    for t in range(delay, rows + 100):
        x[t] = x[t - 1] * (3.78 - 3.78 * x[t - 1] - y_on_x * y[t - 1])
        y[t] = y[t - 1] * (3.77 - 3.77 * y[t - 1] - x_on_y * x[t - delay])
    return pd.DataFrame({"x": x[100:], "y": y[100:]})


@pytest.mark.parametrize("check", CHECKS)
def test_contract(check):
    check("ccm")


@pytest.mark.parametrize(
    ("x_on_y", "y_on_x", "direction"), [(0.1, 0, "->"), (0, 0.1, "<-"), (0.1, 0.1, "<->"), (0, 0, "none")]
)
def test_weakly_coupled_chaos(x_on_y, y_on_x, direction):
    assert toolkit.run("ccm", logistic_maps(x_on_y, y_on_x)).direction("x", "y") == direction


def test_the_delay_is_found():
    assert toolkit.run("ccm", logistic_maps(0.1, delay=3)).edges.lag[0] == pytest.approx(3, abs=1)


def test_a_bad_dimension_is_refused():
    with pytest.raises(toolkit.OptionError, match="dimension"):
        toolkit.run("ccm", logistic_maps(0.1), dimension=0)
