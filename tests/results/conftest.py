from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import causaltoolkit as toolkit
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.validation import validate
from causaltoolkit.effects.description import describe
from causaltoolkit.hookspec import Evidence
from causaltoolkit.options import DataOptions, Options
from causaltoolkit.results.provenance import Provenance


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def awkward_names():
    return ["<b>x</b>", "$a_b$", "=1+1", "[red]", "bell\a\x1b[31m\n", "降水量", "مطر", '"a",&amp;{{7*7}}']


@pytest.fixture
def weather():
    """rain -> river at lag 2, and wind on its own."""
    values = np.random.default_rng(1).normal(size=(400, 3))
    values[2:, 1] += 0.6 * values[:-2, 0]
    return pd.DataFrame(values, pd.date_range("2020-01-01", periods=400), ["rain", "river", "wind"])


@pytest.fixture
def result(weather):
    return toolkit.run("gc_var", weather)


@pytest.fixture(scope="session")
def chain():
    """Makes a Result in which each variable drives the next, whatever the names, without running a method."""

    def make(names, rows=120, **evidence):
        size = len(names)
        values = np.random.default_rng(0).normal(size=(rows, size))
        values[:, 1] += values[:, 0]
        series = TimeSeries.from_array(values, names)
        links, pairs = np.eye(size, k=1, dtype=bool), ~np.eye(size, dtype=bool)
        given = {
            "p_values": np.where(links, 1e-4 / (1 + np.arange(size)), 0.5),
            "lags": 3 * links,
            "signs": -1 * links,
            "effect_sizes": 0.25 * links,
        }
        found = validate(Evidence(**given | evidence), series.names, pairs, "chain").with_matrices(
            adjacency=links
        )
        provenance = Provenance.of(series, Options(), DataOptions())
        provenance = replace(provenance, treatment=dict.fromkeys(names, ()), series=series, prepared=series)
        description = partial(describe, toolkit.MethodInfo("chain", ""), found, series, series, Options())
        return toolkit.Result("chain", found, provenance, description)

    return make


@pytest.fixture
def declared():
    """Runs a method that declares these (cause, effect) links, so that only the core's part is under test."""

    def run(data, links, within_step=False, form=None, hint=None, **options):
        class Declared:
            @toolkit.hookimpl
            def describe(self):
                return toolkit.MethodInfo("declared", "Knows the answer.", lags_are_hints=True)

            @toolkit.hookimpl
            def find_evidence(self, pairs):
                found = np.zeros_like(pairs)
                for link in links:
                    found[link] = True
                forms, lags = form and np.where(found, form, ""), hint and hint * found
                return Evidence(links=found, within_step=found & within_step, forms=forms, lags=lags)

        toolkit.register(Declared)
        return toolkit.run("declared", data, **{"stationarize": False} | options)

    return run
