"""The log of the preprocessing of each column, and its two wordings: the notes and the treatment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.text import Note, counted, duration, listed

MOST_NAMED_ASIDE = 30


@dataclass(frozen=True)
class Wording:
    """One kind of step as a `phrase` of ``result.treatment`` and, if it merits a note, as a `sentence`."""

    phrase: str
    sentence: str = ""
    changes_values: bool = True


WORDINGS = {
    "set aside": Wording("set aside: {detail}", "Set aside {quoted}: {each} {detail}.", False),
    "shares": Wording(
        "share of a whole: not tested against the other shares",
        "Tested no link among {quoted}: they add up to a constant, so they move each other by arithmetic. "
        "If they are shares, give the amounts instead.",
        False,
    ),
    "tied": Wording(
        "tied to another column by a formula: not tested against it",
        "Tested no link between {quoted}: one is a function of the other.",
        False,
    ),
    "infinite": Wording(
        "infinite values count as missing", "Infinite values in {quoted} count as missing.", False
    ),
    "transform": Wording("{detail}, as asked", "Transformed {names} as asked: {detail}."),
    "as asked": Wording("left as it is, as asked", changes_values=False),
    "rate": Wording(
        "increments of a running total that restarts{at}",
        "Took the increments of {names}: a running total that restarts{at}.",
    ),
    "control": Wording("control: conditioned on, never a cause or an effect", changes_values=False),
    "controlled": Wording(
        "conditioned on {detail}", "Conditioned every column on {detail}, at the same step and before it."
    ),
    "input": Wording("input ({detail}): its steps and peaks are kept", changes_values=False),
    "schedule": Wording(
        "exactly predictable: kept, and never an effect",
        "Tested {names} only as a cause: the calendar or a column's own past predicts it exactly.",
        False,
    ),
    "logarithm": Wording("logarithm", "Put {names} on a logarithmic scale: the swings grow with the level."),
    "levels": Wording(
        "each run's mean subtracted", "Subtracted each run's own mean from {names}: the runs differ in level."
    ),
    "levels so far": Wording(
        "each run's mean so far subtracted",
        "Subtracted each run's own mean so far from {names}: the runs differ in level.",
    ),
    "slopes": Wording(
        "each run's line subtracted",
        "Subtracted each run's own straight line from {names}: the runs differ in slope.",
    ),
    "scales": Wording("each run rescaled", "Brought the runs of {names} to one scale: they differ in size."),
    "time effects": Wording(
        "course common to the runs subtracted", "Subtracted the course that all runs share from {names}."
    ),
    "season": Wording("{detail} removed", "Removed {detail} from {names}."),
    "weekdays": Wording("its size fitted for each day of the week"),
    "varying size": Wording("its size and timing fitted in each run"),
    "changing season": Wording(
        "forecast from earlier cycles subtracted",
        "Subtracted what earlier cycles predict from {names}: the season changes over time.",
    ),
    "line": Wording("linear trend removed", "Removed a linear trend from {names}."),
    "curve": Wording("curved trend removed", "Removed a curved trend from {names}."),
    "shift": Wording("level shifts removed{at}", "Removed level shifts from {names}{at}."),
    "difference": Wording(
        "differenced", "Took the step-to-step changes of {names}, which could not be told from a random walk."
    ),
    "second difference": Wording(
        "differenced again", "Took the changes of {names} a second time: the first changes still wandered."
    ),
    "level kept": Wording(
        "level kept: a link acts through it",
        "Kept the levels of {names}: another column moves with them, as in cointegration.",
        False,
    ),
    "response": Wording("slow or seasonal moves kept: an input explains them", changes_values=False),
    "recurring": Wording("peaks kept: they recur with another column's", changes_values=False),
    "outage": Wording(
        "outages left out{at}",
        "Took one value of {names}, far from all others, for an outage{at}. missing=[] keeps it.",
    ),
    "outlier": Wording("outliers left out{at}", "Left out outliers in {names}{at}."),
    "patched": Wording(
        "outliers replaced by the median around them{at}",
        "Replaced outliers in {names} by the median around them{at}.",
    ),
    "volatility": Wording(
        "divided by its local volatility", "Evened out the slowly changing volatility of {names}."
    ),
    "seasonal volatility": Wording(
        "divided by its volatility at each point of the cycle",
        "Evened out the noise of {names}, whose size follows the cycle.",
    ),
    "noise floor": Wording(
        "noise added to fill its empty frequency bands",
        "Added a little noise to {names}: a filter has emptied some frequencies, which misleads tests.",
    ),
}


class TreatmentLog:
    """For each kind of step in `WORDINGS` and its detail: which of the `columns` had it, and in what rows."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns
        self.steps: dict[tuple[str, str], dict[str, set[int]]] = {}

    @property
    def changes_values(self) -> bool:
        return any(WORDINGS[kind].changes_values for kind, _ in self.steps)

    def add(self, kind: str, names: Iterable[str], detail: str = "", rows: Sequence[int] = ()) -> None:
        for name in names:
            self.steps.setdefault((kind, detail), {}).setdefault(name, set()).update(rows)

    def extend(self, other: "TreatmentLog", offset: int = 0) -> None:
        """Add the steps of `other`, whose first row is row `offset` here."""
        for (kind, detail), columns in other.steps.items():
            for name, rows in columns.items():
                self.add(kind, [name], detail, [row + offset for row in rows])

    def names(self, *kinds: str) -> set[str]:
        """The columns that had a step of any of these kinds."""
        return {name for (kind, _), columns in self.steps.items() if kind in kinds for name in columns}

    def forget(self, name: str) -> None:
        for columns in self.steps.values():
            columns.pop(name, None)
        self.steps = {step: columns for step, columns in self.steps.items() if columns}

    def written_into(self, series: TimeSeries) -> TimeSeries:
        """`series` with the notes, and with the whole treatment of each column, also of those it has lost."""
        treatment: dict[str, tuple[str, ...]] = dict.fromkeys(self.columns, ())
        notes = []
        for (kind, detail), columns in self.steps.items():
            wording = WORDINGS[kind]
            spells = {rows: _spells(series, rows) for rows in set(map(frozenset, columns.values()))}
            for name, rows in columns.items():
                own = spells[frozenset(rows)]
                treatment[name] += (wording.phrase.format(detail=detail, at=_at(own, len(own))),)
            if wording.sentence:
                named = [name for name in self.columns if name in columns]
                times = [*spells.values()][0] if len(spells) == 1 else _spells(series, set().union(*spells))
                text = wording.sentence.format(
                    names=listed(named),
                    quoted=listed([repr(name) for name in named], MOST_NAMED_ASIDE),
                    each="it" if len(named) == 1 else "each",
                    detail=detail,
                    at=_at(times),
                )
                notes.append(Note(text, kind, named, times))
        return replace(series, notes=(*series.notes, *notes), treatment=treatment)


def moment(series: TimeSeries, first: int, last: int | None = None) -> str:
    """A row, or the rows from `first` to `last`, as users would name them: by date, and in a panel by run."""
    run = series.runs[first]
    is_panel = series.runs[0] != series.runs[-1]
    rows = [first] if last in (None, first) else [first, last]
    if series.times is None:
        start = int(np.searchsorted(series.runs, run)) if is_panel else 0
        when = " to ".join(f"row {row - start + 1}" for row in rows)
    else:
        when = " to ".join(str(series.times[row]).removesuffix(" 00:00:00") for row in rows)
    if not is_panel:
        return when
    return f"{when} of run {repr(series.run_names[run]) if run < len(series.run_names) else run + 1}"


def one_event(series: TimeSeries, first: str, second: str, row: int, delay: int) -> Note:
    """The note on an event that shows in column `first` at `row`, and in `second` `delay` steps later."""
    when = moment(series, row)
    text = (
        f"At {when}, {first} moved first and {second} {_elapsed(series, row, delay)} later. "
        "One shared event cannot be told from a common cause, so it does not count as a link."
    )
    return Note(text, "one event", (first, second), (when,))


def _elapsed(series: TimeSeries, row: int, steps: int) -> str:
    times = series.times
    if times is None or times.dtype.kind != "M" or row + steps >= len(times):
        return counted(steps, "step")
    return duration((times[row + steps] - times[row]).total_seconds())


def _spells(series: TimeSeries, rows: Iterable[int]) -> list[str]:
    """Neighbouring rows as one span."""
    spells: list[list[int]] = []
    for row in sorted(rows):
        if spells and row == spells[-1][1] + 1 and series.runs[row] == series.runs[row - 1]:
            spells[-1][1] = row
        else:
            spells.append([row, row])
    return [moment(series, *spell) for spell in spells]


def _at(times: Sequence[str], most: int = 3) -> str:
    return f", at {listed(times, most)}" if times else ""
