"""Temporal alignment: gives the same stamp to the same moment, day, week or month in several inputs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.dates import DAY
from causaltoolkit.data.reading.names import has_word
from causaltoolkit.data.reading.steps import Recording, resampled, step_name, step_starts, usual_step
from causaltoolkit.data.reading.wording import option
from causaltoolkit.errors import DataError

Parts = dict[str, Recording]
_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6


def aligned(parts: Parts, resample: str | float | None) -> Parts:
    """The parts, resampled if asked, with stamps that are equal where they mean the same step."""
    fiscal = [label for label, part in parts.items() if has_word(part.time_words, "fy")]
    if 0 < len(fiscal) < len(parts):
        raise DataError(f"Only {fiscal[0]!r} has fiscal years, which may start in any month. Give it dates.")
    if all(isinstance(part.times, pd.DatetimeIndex) for part in parts.values()):
        parts = _in_one_zone(parts, may_ask=resample is None)
        if resample == "week":
            resample = _week(parts)
    if resample is not None:
        parts = {label: resampled(part, resample) for label, part in parts.items()}
    parts, step = common_step(parts)
    is_dated = all(isinstance(part.times, pd.DatetimeIndex) for part in parts.values())
    if is_dated and step > 0.9 * DAY and not _share_stamps(parts):
        # One source stamps a month with its first day, another with its last.
        name = step_name(step)
        unit = _week(parts) if name == "week" else name
        days = ", Sunday to Saturday" if unit == "W-SAT" else ""
        note = f"Matched the inputs by {name}{days}, as their stamps lie at different points of it."
        parts = {label: resampled(part, unit).with_note(note) for label, part in parts.items()}
    return parts


def common_step(parts: Parts) -> tuple[Parts, float]:
    """The parts with stamps that can be compared, and the step that they must share."""
    kinds = {_kind(part.times): label for label, part in parts.items()}
    if len(kinds) > 1:
        told = ", but ".join(f"{label!r} has {kind}" for kind, label in kinds.items())
        raise DataError(f"The inputs need the same kind of time stamps: {told}. Make them alike.")
    first = next(iter(parts.values())).times
    if not isinstance(first, pd.DatetimeIndex):  # 0.1 + 0.2 must meet 0.3
        parts = {k: replace(p, times=pd.Index(np.round(p.stamps.to_numpy(), 12))) for k, p in parts.items()}
    elif first.tz:
        parts = {label: replace(part, times=part.dates.tz_convert(first.tz)) for label, part in parts.items()}
    steps = {label: usual_step(part) for label, part in parts.items() if len(part.values) > 1} or {"": np.nan}
    fine, coarse = min(steps, key=steps.__getitem__), max(steps, key=steps.__getitem__)
    if steps[coarse] > 1.2 * steps[fine]:
        name = step_name if isinstance(first, pd.DatetimeIndex) else "{:g}".format
        short, long = name(steps[fine]), name(steps[coarse])
        cure = option("resample", _week(parts) if long == "week" else long)
        raise DataError(
            f"The inputs differ in frequency: {fine!r} has a row every {short}, {coarse!r} every {long}. "
            f"Pass {cure} to average all over the longer step."
        )
    return parts, steps[coarse]


def _kind(times: pd.Index | None) -> str:
    if isinstance(times, pd.DatetimeIndex):
        return "dates without a time zone" if times.tz is None else "dates with a time zone"
    return "no time stamps" if times is None else "plain numbers as time"


def _share_stamps(parts: Parts) -> bool:
    """Whether, where the first part overlaps each other part, they mostly use the same stamps."""
    first, *others = (part.stamps for part in parts.values())
    inside = (times[(times >= first.min()) & (times <= first.max())] for times in others)
    return all(len(times) == 0 or times.isin(first).mean() > 0.8 for times in inside)


def _have_one_span(parts: Parts, step: str) -> bool:
    ends = (step_starts(pd.DatetimeIndex([p.dates.min(), p.dates.max()]), step)[0] for p in parts.values())
    return len(set(map(tuple, ends))) == 1


def _may_be_midnight(times: pd.DatetimeIndex) -> bool:
    """23:00 is late on one day, or the next day's midnight in a zone that the input does not name."""
    earliest = 13 if str(times.tz) == "UTC" else 22
    return bool((times.hour >= earliest).mean() > 0.3 and (times.minute % 30 == 0).all())


def _in_one_zone(parts: Parts, *, may_ask: bool) -> Parts:
    """The same instants go on one clock. Other daily or longer steps each keep their own calendar's date."""
    are_short = any(usual_step(part) < 0.9 * DAY for part in parts.values())
    if all(part.dates.tz for part in parts.values()):
        home = max((p.dates for p in parts.values()), key=lambda at: (at.is_normalized, str(at.tz) != "UTC"))
        moved = {label: replace(part, times=part.dates.tz_convert(home.tz)) for label, part in parts.items()}
        if are_short or _share_stamps(moved):
            return moved
    if are_short:
        return parts
    late = [label for label, part in parts.items() if _may_be_midnight(part.dates)]
    parts = {label: replace(part, times=part.dates.tz_localize(None)) for label, part in parts.items()}
    if not late or not may_ask or not any(part.dates.is_normalized for part in parts.values()):
        return parts
    step = step_name(usual_step(parts[late[0]]))
    moved = parts | {label: replace(parts[label], times=parts[label].dates.ceil("D")) for label in late}
    for choice in (parts, moved):
        if _have_one_span(choice, step):
            return choice
    if all(step_starts(parts[k].dates, step)[0].equals(step_starts(moved[k].dates, step)[0]) for k in late):
        return parts
    raise DataError(
        f"{late[0]!r} has stamps such as {parts[late[0]].dates[0]}, which may be midnight of the next day in "
        f"local time. If so, give all inputs their time zones. If not, pass {option('resample', step)}."
    )


def _week(parts: Parts) -> str:
    """The week that the weekly inputs stand for, as `resample` takes it. A Sunday may start or end one."""
    weekly = {label: part for label, part in parts.items() if 6 * DAY < usual_step(part) < 8 * DAY}
    days = {label: int(np.median(part.dates.day_of_week)) for label, part in weekly.items()}
    sundays = [label for label, day in days.items() if day == _SUNDAY]
    if not sundays or len(sundays) == len(parts):
        endings: dict[tuple[int, ...], str] = {(_FRIDAY,): "W-FRI", (_SATURDAY,): "W-SAT"}
        return endings.get(tuple(set(days.values())), "week")
    words = " ".join(f"{label} {parts[label].time_words}" for label in sundays)
    clues = (
        ("W-SAT", has_word(words, r"start\w*|begin\w*|commencing")),
        ("W-SUN", has_word(words, r"end|ended|ending")),
        *((week, len(weekly) > 1 and _have_one_span(weekly, week)) for week in ("W-SAT", "W-SUN")),
        ("W-SAT", _SATURDAY in days.values()),  # only so are they the same weeks
    )
    if week := next((week for week, holds in clues if holds), None):
        return week
    raise DataError(
        f"The weeks of {sundays[0]!r} are stamped with a Sunday. If they start on it, pass "
        f"{option('resample', 'W-SAT')}. If they end on it, pass {option('resample', 'W-SUN')}."
    )
