"""The checks that every method passes, built-in or not: one small function for each promise.

Each takes the name of a registered method and any options of `causaltoolkit.run`, and raises
AssertionError if the promise is broken. As pytest cases::

    @pytest.mark.parametrize("check", causaltoolkit.testing.CHECKS)
    def test_contract(check):
        check("my_method")

A method with ``uses_time_order=False`` must answer, but need not find the delayed links planted here.
"""

import io
import random
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit import registry
from causaltoolkit.results.result import Result
from causaltoolkit.toolkit import run

ROWS = 240
HIDDEN_BY_DEFAULT = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def linked_frame(rows: int = ROWS, bystanders: int = 0, seed: int = 0) -> pd.DataFrame:
    """`x` drives `y` strongly one step later. The bystanders `z0`, `z1`, ... are linked to nothing.

    Examples
    --------
    >>> list(linked_frame(bystanders=1))
    ['x', 'y', 'z0']
    """
    values = np.random.default_rng([seed, rows]).normal(size=(2 + bystanders, rows)).T
    values[:, 1] *= 0.4
    for step in range(1, rows):
        values[step] += 0.3 * values[step - 1]
        values[step, 1] += 0.9 * values[step - 1, 0]
    return pd.DataFrame(values, columns=["x", "y", *(f"z{number}" for number in range(bystanders))])


def check_finds_an_obvious_link(method: str, **options: Any) -> None:
    """It finds x -> y and scores it above y -> x, whichever column comes first."""
    frame = linked_frame()
    for columns in (["x", "y"], ["y", "x"]):
        _expect_link(run(method, frame[columns], **options), f"in the columns {columns}")


def check_finds_a_link_among_several_variables(method: str, **options: Any) -> None:
    """Among four variables, no pair scores above the one link."""
    result = run(method, linked_frame(bystanders=2)[["z0", "y", "z1", "x"]], **options)
    _expect_link(result, "among four variables")


def check_finds_few_links_in_noise(method: str, **options: Any) -> None:
    """Of ten pairs of white noise, at most three get a link."""
    noises = np.random.default_rng(0).normal(size=(10, ROWS, 2))
    linked = sum(run(method, noise, **options).adjacency.any(axis=None) for noise in noises)
    _expect(linked <= 3 or not _sees_time(method), f"{method} found links in {linked} of 10 pairs of noise.")


def check_steps_around_gaps(method: str, **options: Any) -> None:
    """Scattered missing values and a long hole do not hide the link."""
    frame = linked_frame(rows=ROWS + 60, bystanders=1)
    frame.iloc[100:120] = np.nan
    for column, rows in enumerate(([0, 31, 170], [57, 230, 231], [140, ROWS + 59])):
        frame.iloc[rows, column] = np.nan
    _expect_link(run(method, frame, **options), "in data with gaps")


def check_pools_several_runs(method: str, **options: Any) -> None:
    """It finds the link in twelve short runs."""
    runs = [linked_frame(rows=25, seed=seed) for seed in range(12)]
    _expect_link(run(method, runs, **options), "in several runs")


def check_answers_the_pairs_asked_for(method: str, **options: Any) -> None:
    """It still finds the link when prior knowledge leaves one pair to test."""
    options.update(causes=["x"], effects=["y"])
    result = run(method, linked_frame(bystanders=1), **options)
    _expect_link(result, "when asked for that pair alone")


def check_ignores_column_order(method: str, **options: Any) -> None:
    """Reordering the columns reorders the answer. Draw the same random numbers for every pair to pass."""
    frame = linked_frame(bystanders=1)
    for before, after in ((["x", "y"], ["y", "x"]), (["x", "y", "z0"], ["y", "z0", "x"])):
        first, second = run(method, frame[before], **options), run(method, frame[after], **options)
        _expect_same(first, second, "the columns were reordered")


def check_ignores_shifts_and_scales(method: str, **options: Any) -> None:
    """The units of measurement do not matter."""
    frame = linked_frame()
    changed = frame * [1e-6, 250.0] + [3e-5, -4e4]
    _expect_same(run(method, frame, **options), run(method, changed, **options), "the units changed")


def check_repeats_under_a_seed(method: str, **options: Any) -> None:
    """The same seed gives the very same answer, and the global random generators are left alone."""

    def global_states() -> str:
        return repr((random.getstate(), np.random.get_state()))  # noqa: NPY002

    frame, before = linked_frame(), global_states()
    options.update(seed=7)
    first, second = (run(method, frame, **options) for _ in range(2))
    _expect_same(first, second, "it ran again with the same seed", tolerance=1e-12)
    _expect(global_states() == before, f"{method} used a global random generator, not options.seed.")


def check_leaves_its_input_untouched(method: str, **options: Any) -> None:
    """Neither the user's array nor the series that the method is handed changes."""
    values = linked_frame().to_numpy(copy=True)
    result = run(method, values, **options)
    _expect(np.array_equal(values, linked_frame()), f"{method} changed the array that it was given.")
    assert result.provenance.prepared is not None
    seen = result.provenance.prepared.values
    means, deviations = np.nanmean(seen, axis=0), np.nanstd(seen, axis=0)
    is_standard = np.allclose(means, 0, atol=0.1) and np.allclose(deviations, 1, rtol=0.1)
    _expect(is_standard, f"{method} wrote into series.values.")


def check_prints_nothing(method: str, **options: Any) -> None:
    """Nothing goes to the standard output or error, and no warning is raised."""
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for category in HIDDEN_BY_DEFAULT:
            warnings.simplefilter("ignore", category)
        run(method, linked_frame(bystanders=1), **options)
    said = printed.getvalue() + "".join(str(warning.message) for warning in caught)
    _expect(not said, f"{method} printed or warned: {said[:200]!r}")


CHECKS: tuple[Callable[..., None], ...] = (
    check_finds_an_obvious_link,
    check_finds_a_link_among_several_variables,
    check_finds_few_links_in_noise,
    check_steps_around_gaps,
    check_pools_several_runs,
    check_answers_the_pairs_asked_for,
    check_ignores_column_order,
    check_ignores_shifts_and_scales,
    check_repeats_under_a_seed,
    check_leaves_its_input_untouched,
    check_prints_nothing,
)


def check_method(method: str, **options: Any) -> None:
    """Run all `CHECKS`, and raise one AssertionError that names each that failed.

    Parameters
    ----------
    method : str
        The name of a registered method.
    **options
        Any options of `causaltoolkit.run`.

    Examples
    --------
    >>> check_method("gc_var", max_lag=3)
    """
    failures = []
    for check in CHECKS:
        try:
            check(method, **options)
        except AssertionError as failure:
            failures.append(f"{check.__name__}: {failure}")
    _expect(not failures, "\n".join(failures))


def _expect(holds: object, complaint: str) -> None:
    if not holds:  # an assert statement would vanish under `python -O`
        raise AssertionError(complaint)


def _sees_time(method: str) -> bool:
    return registry.get(method).info.uses_time_order


def _expect_link(result: Result, where: str) -> None:
    if not _sees_time(result.method):
        return
    _expect(result.direction("x", "y") in ("->", "<->"), f"{result.method} missed x -> y {where}.")
    scores, tested = result.scores.to_numpy(), result.tested.to_numpy()
    x, y = result.names.index("x"), result.names.index("y")
    is_best = scores[x, y] >= scores[tested].max() and (scores[x, y] > scores[y, x] or not tested[y, x])
    _expect(is_best, f"{result.method} did not score x -> y highest {where}:\n{result.scores}")


def _expect_same(first: Result, second: Result, change: str, tolerance: float = 1e-3) -> None:
    names = list(first.names)
    scores, links = second.scores.loc[names, names], second.adjacency.loc[names, names]
    _expect(
        np.array_equal(first.adjacency, links) and np.allclose(first.scores, scores, tolerance, tolerance),
        f"{first.method} changed its answer when {change}:\n{first.scores}\n{scores}",
    )
