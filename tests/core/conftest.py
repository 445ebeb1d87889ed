import numpy as np
import pytest

import causaltoolkit as toolkit


@pytest.fixture
def method():
    """Registers a method. By default it tests lagged correlations, and `calls` keeps what it was handed."""

    def register(name="probe", answer=None, **info):
        calls = []

        class Probe:
            @toolkit.hookimpl
            def describe(self):
                return toolkit.MethodInfo(name, "A probe.", **info)

            @toolkit.hookimpl
            def find_evidence(self, series, options, pairs):
                calls.append((series, options, pairs))
                if answer:
                    return answer(series, options, pairs)
                windows = series.windows(1)
                z = windows.past[:, :, 0].T @ windows.present / np.sqrt(len(windows))
                return toolkit.Evidence(p_values=np.exp(-(z**2) / 2))

        toolkit.register(Probe)
        return calls

    return register
