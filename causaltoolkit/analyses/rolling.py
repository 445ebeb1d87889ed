"""Links that change over time: one method on a window that slides along the data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit import registry
from causaltoolkit.analyses.run import decide_briefly
from causaltoolkit.analyses.stretches import beyond_chance, stretches
from causaltoolkit.data.reading.load import load
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.evidence import BLANKS, Evidence
from causaltoolkit.options import Options, split_options
from causaltoolkit.parallel import spread
from causaltoolkit.ranges import Whole
from causaltoolkit.report import rolling_view
from causaltoolkit.results.provenance import Record, input_files
from causaltoolkit.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from causaltoolkit.output import AnyPath

USUAL_WINDOWS = 400  # past this many, the default step grows, up to a whole window
MAX_CELLS = 20_000_000  # windows times pairs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rolling:
    """The links in each window. Print it, or read `spans` or `table`.

    Attributes
    ----------
    windows
        The `start`, `middle` and `end` of each window: time stamps, or row numbers if the data have none.
    borders
        Each window stands for the time nearest to its middle. These are the ends of those stretches.
    pairs, evidence, links
        As in a Result, with the window as a first axis.

    Examples
    --------
    >>> toolkit.rolling("gc_var", weather, window=300).windows["start"].tolist()
    [0, 75, 150, 225, 300]
    """

    method: str
    names: tuple[str, ...]
    window: int
    step: int
    windows: pd.DataFrame
    borders: pd.Index
    pairs: np.ndarray
    evidence: Evidence
    links: np.ndarray
    notes: list[str]
    record: Record
    inputs: tuple[Path, ...]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each window and each pair tested in it: whether it is a `link`, and the evidence.

        Examples
        --------
        >>> table = toolkit.rolling("gc_var", weather, window=300).table
        >>> table.query("link")["lag"].tolist()
        [2, 2, 2, 2, 2]
        """
        tested, evidence = np.nonzero(self.pairs), self.evidence
        p_values = None if evidence.is_classifier else evidence.p_values
        columns = {"link": self.links, "score": evidence.scores, "p_value": p_values, "lag": evidence.lags}
        columns |= {"sign": evidence.signs, "effect_size": evidence.effect_sizes}
        table = self.windows.iloc[tested[0]].reset_index(drop=True).assign(**self._named(*tested[1:]))
        return table.assign(**{name: cells[tested] for name, cells in columns.items() if cells is not None})

    @property
    def spans(self) -> pd.DataFrame:
        """One row for each unbroken stretch of windows that hold a link, in order of time.

        Examples
        --------
        >>> toolkit.rolling("gc_var", weather, window=300).spans
          cause effect  start  end  windows
        0  rain  river      0  599        5
        """
        cause, effect, first, after = stretches(self.links)
        when = {"start": self.borders[first], "end": self.borders[after], "windows": after - first}
        spans = pd.DataFrame(self._named(cause, effect) | when)
        return spans.sort_values("start", kind="stable", ignore_index=True)

    def plot(self) -> Figure:
        """Draw the evidence for each link against time.

        Examples
        --------
        >>> toolkit.rolling("gc_var", weather, window=300).plot().axes[0].get_title()
        'Evidence over time (line: a link)'
        """
        from causaltoolkit.report.canvas import show

        return show(rolling_view.drawing(self))

    def save(self, path: AnyPath) -> Path:
        """Write the kind of file that the suffix names: .csv .html .png .svg or .pdf.

        Examples
        --------
        >>> toolkit.rolling("gc_var", weather, window=300).save("windows.csv").name
        'windows.csv'
        """
        from causaltoolkit.report.saving import save_view

        return save_view(rolling_view, self, path, self.inputs)

    def __repr__(self) -> str:
        return rolling_view.summary(self)

    def _repr_html_(self) -> str:
        return rolling_view.page(self, for_notebook=True)

    def _named(self, cause: np.ndarray, effect: np.ndarray) -> dict[str, Any]:
        names = pd.array(self.names, dtype=str)
        return {"cause": names[cause], "effect": names[effect]}


@dataclass(frozen=True, eq=False)
class _Answer:
    """A window's links without its data, which would make the trip back from a worker for nothing."""

    pairs: np.ndarray
    evidence: Evidence
    links: np.ndarray
    changed_data: bool


def rolling(method: str, data: Any, window: int, *, step: int | None = None, **options: Any) -> Rolling:
    """Find the links in a window that slides along the data.

    Each window is prepared and analysed on its own. With several runs, it takes those time steps from each.
    A stretch of windows with a link is kept if its evidence passes a correction for all windows and pairs;
    ``correction="none"`` keeps every one.

    Parameters
    ----------
    method : str
        As for `run`.
    data : DataFrame, array, path, or a list of these
        As for `run`.
    window : int
        The time steps in each window.
    step : int, optional
        The time steps from one window to the next. The default is a quarter of a window.
    **options
        Those of `run`, but for `bootstrap`.

    Returns
    -------
    Rolling

    Examples
    --------
    >>> rolling("gc_var", weather, window=200, step=100).spans[["cause", "effect"]]
      cause effect
    0  rain  river
    """
    plugin = registry.get(method)
    data_options, settings = split_options(options, plugin.info.options, plugin.info.ranges)
    if settings.bootstrap:
        raise OptionError("rolling does not take bootstrap: the windows already show how stable a link is.")
    series = load(data, data_options)
    # Each row's place among the distinct times, which several runs share.
    clock = pd.Index(series.steps) if series.times is None else series.times
    place, times = clock.factorize(sort=True) if series.n_runs > 1 else (np.arange(series.n_rows), clock)
    names = Blocks.of(series, settings).names
    starts, step = _starts(len(times), window, step, len(names))

    by_time = np.argsort(place, kind="stable")
    cuts = np.searchsorted(place[by_time], [starts, starts + window]).T.tolist()

    def slide(**changes: Any) -> list[_Answer | DataError]:
        each = replace(settings, n_jobs=1, progress=False, **changes)
        return list(spread(_analyse_window, (plugin, series, by_time, each), cuts, settings, "Windows"))

    outcomes = slide()
    failures = [outcome for outcome in outcomes if isinstance(outcome, DataError)]
    if len(failures) == len(starts):
        raise DataError(f"No window of {window} steps could be analysed. {failures[0]}")
    pairs, evidence, links = _stacked(outcomes, len(names))
    if settings.correction != "none" and len(starts) > 1 and links.any():
        p_values = evidence.p_values
        if p_values is None:  # all that such a method can tell is whether a link passes at a stricter level
            strict = slide(alpha=settings.level / len(starts), correction="bonferroni")
            p_values = 1.0 - _stacked(strict, len(names))[2]
        is_disjoint = starts % (step * -(-window // step)) == 0
        links = beyond_chance(links, p_values, is_disjoint, settings.level / pairs.sum())

    edges = {"start": starts, "middle": starts + window // 2, "end": starts + window - 1}
    return Rolling(
        method=plugin.info.name,
        names=names,
        window=int(window),
        step=step,
        windows=pd.DataFrame({name: times[places] for name, places in edges.items()}),
        borders=pd.Index(times.take(np.r_[0, (starts[:-1] + starts[1:] + window) // 2, len(times) - 1])),
        pairs=pairs,
        evidence=evidence,
        links=links,
        notes=[*series.notes, *_window_notes(outcomes, failures)],
        record=Record.of(series, settings, data_options, plugin.info.name),
        inputs=input_files(series, settings),
    )


def _starts(length: int, window: int, step: int | None, n_variables: int) -> tuple[np.ndarray, int]:
    """Where each window starts, and the step. The last window ends with the data."""
    window, step = Whole(1)("window", window), None if step is None else Whole(1)("step", step)
    if window > length:
        raise DataError(
            f"window={window} is longer than the data's {length:,} time steps. Use a shorter one."
        )
    step = int(step or np.clip(length // USUAL_WINDOWS, max(window // 4, 1), window))
    starts = np.r_[np.arange(0, length - window, step), length - window]
    if len(starts) * n_variables**2 > MAX_CELLS:
        raise DataError(
            f"{len(starts):,} windows of {n_variables:,} variables are more than {MAX_CELLS:,} answers. "
            "Use a larger step, or fewer columns."
        )
    return starts, step


def _analyse_window(
    shared: tuple[registry.Method, TimeSeries, np.ndarray, Options], cut: list[int]
) -> _Answer | DataError:
    method, series, by_time, options = shared
    try:
        decision, prepared = decide_briefly(method, series.take(np.sort(by_time[slice(*cut)])), options)
    except DataError as error:
        return error
    return _Answer(decision.pairs, decision.evidence, decision.links, prepared.notes != series.notes)


def _stacked(outcomes: list[_Answer | DataError], size: int) -> tuple[np.ndarray, Evidence, np.ndarray]:
    """The windows' pairs, evidence and links along a first axis. A failed window has tested nothing."""

    def stack(parts: list[Any], blank: Any) -> np.ndarray:
        return np.stack([np.full((size, size), blank) if part is None else part for part in parts])

    given = [getattr(outcome, "evidence", None) for outcome in outcomes]
    parts = {
        name: [getattr(evidence, name, None) for evidence in given] for name in BLANKS if name != "forms"
    }
    arrays: dict[str, Any] = {
        name: stack(part, BLANKS[name]) for name, part in parts.items() if any(p is not None for p in part)
    }
    pairs, links = (stack([getattr(o, name, None) for o in outcomes], False) for name in ("pairs", "links"))
    return pairs, Evidence(**arrays, is_classifier=any(e.is_classifier for e in given if e)), links


def _window_notes(outcomes: list[_Answer | DataError], failures: list[DataError]) -> list[str]:
    answers = [outcome for outcome in outcomes if isinstance(outcome, _Answer)]
    notes = [note for note in answers[0].evidence.notes if all(note in a.evidence.notes for a in answers)]
    if changed := sum(answer.changed_data for answer in answers):
        notes.append(
            f"In {changed:,} of {counted(len(outcomes), 'window')} the data were stationarized, or a column "
            "was set aside. `run` on a window's rows says how."
        )
    if failures:
        notes.append(f"{counted(len(failures), 'window')} could not be analysed. The first: {failures[0]}")
    return notes
