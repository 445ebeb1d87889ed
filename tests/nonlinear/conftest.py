import numpy as np
import pytest

from causaltoolkit.data.scale import standardize


@pytest.fixture
def driven():
    """Makes a standardized pair in which white noise drives an AR(0.4) series through `push`."""

    def make(push, rows=300, lag=1, seed=0, noise=1.0):
        cause, effect = np.random.default_rng(seed).standard_normal((2, rows))
        effect = noise * effect + push(np.roll(cause, lag))
        for step in range(1, rows):
            effect[step] += 0.4 * effect[step - 1]
        return standardize(np.column_stack([cause, effect]))

    return make
