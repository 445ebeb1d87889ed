"""A link as a person would say it, in the user's own units."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from causaltoolkit.data.series import Unit
from causaltoolkit.text import with_interval

if TYPE_CHECKING:
    from causaltoolkit.results.result import Result

# A name that ends in its unit, as in "rain (mm)" or "flow [m³/s]". A longer plain word is a remark instead.
NAME_AND_UNIT = re.compile(r"(.*\S)\s*[(\[](?![^\W\d_]{4,}[)\]]|\d+[)\]])([^\s()\[\]]{1,10})[)\]]")


@dataclass(frozen=True)
class Quantity:
    """A column in speech: its `name` without the `symbol` of its unit, and how it was transformed."""

    name: str
    symbol: str
    unit: Unit

    @classmethod
    def of(cls, column: str, unit: Unit) -> Quantity:
        name, symbol = match.groups() if (match := NAME_AND_UNIT.fullmatch(column)) else (column, "")
        return cls(name + " per step" * unit.is_rate, "%" if unit.is_log else symbol, unit)

    def amount(self, number: str) -> str:
        return number + (f" {self.symbol}" if self.symbol not in ("", "%") else self.symbol)


def quantities(result: Result, link: int) -> tuple[Quantity, Quantity]:
    """The two columns that describe the link with this place in ``result.effects.links``."""
    effects = result.effects
    assert effects is not None
    cause, effect = (effects.links[end][link] for end in ("cause", "effect"))
    return Quantity.of(effects.columns[cause], effects.units[cause]), Quantity.of(
        effects.columns[effect], effects.units[effect]
    )


def sentence(result: Result, link: int, row: Mapping[str, Any]) -> str:
    """What a `row` of ``result.edges``, without its empty cells, says."""
    if "estimate" in row:
        return _with_size(result, link, row)
    cause, effect, form = row["cause"], row["effect"], row.get("form")
    later = f" {_after(result, row['lag'])}" if "lag" in row else ""
    if form == "variance":
        return f"{cause} helps to predict how widely {effect} swings{later}."
    bend = ", not in a straight line" * (form == "nonlinear")
    if row.get("sign"):
        return f"More {cause} tends to {'raise' if row['sign'] > 0 else 'lower'} {effect}{later}{bend}."
    return f"{cause} helps to predict {effect}{later}{bend}."


def _with_size(result: Result, link: int, row: Mapping[str, Any]) -> str:
    assert result.effects is not None
    (cause, effect), links = quantities(result, link), result.effects.links
    one, target, lasts = cause.amount("1") if cause.symbol else "one unit", effect.name, ""
    if cause.unit.differences and cause.unit.differences == effect.unit.differences:
        subject = f"A rise of {one} in {cause.name}"
        target = f"the {'growth of' if effect.unit.is_log else 'change in'} {effect.name}"
        effect = Quantity(effect.name, "percentage points", effect.unit) if effect.unit.is_log else effect
    else:
        subject = f"{one.replace('one unit', 'One unit')} more {cause.name}" + " for one step" * bool(
            cause.unit.differences
        )
    if effect.unit.differences > cause.unit.differences:
        lasts = " The change builds on earlier ones, so it does not fade by itself."

    way = 1 if row["low"] > 0 else -1 if row["high"] < 0 else 0
    ends = sorted([row["low"] * (way or 1), row["high"] * (way or 1)])
    size, low, high = with_interval(row["estimate"] * (way or 1), *ends)
    verb = ("changes", "raises", "lowers")[way]
    average = " on average" * (row.get("form") == "nonlinear")
    peak = _after(result, row["peak_lag"])
    when = f"most {peak}"
    if row.get("lag", np.inf) < row["peak_lag"]:
        when = f"first {_after(result, row['lag'])} and most {peak}"
    said = f"{subject} {verb} {target} by {effect.amount(size)} ({low} to {high}){average}, {when}."
    if not np.isnan(opposite := links["opposite"][link]):
        other, lag = with_interval(abs(opposite), *ends)[0], int(links["opposite_lag"][link])
        verb = "raises" if opposite > 0 else "lowers"
        said += f" But {_after(result, lag)} it {verb} it by {effect.amount(other)}."
    return said + lasts


def _after(result: Result, lag: int) -> str:
    return f"after {result.record.time(lag)}" if lag else "within the same step"
