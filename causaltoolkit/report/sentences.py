"""A link as a person would say it, in the user's own units."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causaltoolkit.data.series import Unit
from causaltoolkit.effects.responses import Effects
from causaltoolkit.results.result import Result
from causaltoolkit.text import with_interval

# A name that ends in its unit, as in "rain (mm)" or "flow [m³/s]". A longer plain word is a remark instead.
NAME_AND_UNIT = re.compile(r"(.*\S)\s*[(\[](?![^\W\d_]{4,}[)\]]|\d+[)\]])([^\s()\[\]]{1,10})[)\]]")
VERBS = {1: "raises", -1: "lowers", 0: "changes"}
NOUNS = {1: "rise", -1: "fall", 0: "change"}


@dataclass(frozen=True)
class Quantity:
    """A column in speech: its `name` without the `symbol` of its unit, and how it was transformed."""

    name: str
    symbol: str
    unit: Unit

    @classmethod
    def of(cls, effects: Effects, column: int) -> Quantity:
        name, unit, symbol = effects.columns[column], effects.units[column], ""
        if match := NAME_AND_UNIT.fullmatch(name):
            name, symbol = match.groups()
        return cls(f"{name} per step" if unit.is_rate else name, "%" if unit.is_log else symbol, unit)

    def amount(self, number: str) -> str:
        return number + (f" {self.symbol}" if self.symbol not in ("", "%") else self.symbol)


def sentence(result: Result, row: Mapping[str, Any]) -> str:
    """What a `row` of ``result.edges``, without its empty cells, says."""
    if "estimate" in row:
        return _with_size(result, row)
    cause, effect, form = row["cause"], row["effect"], row.get("form")
    later = f" {_after(result, row['lag'])}" if "lag" in row else ""
    if form == "variance":
        return f"{cause} helps to predict how widely {effect} swings{later}."
    bend = ", not in a straight line" if form == "nonlinear" else ""
    if row.get("sign") and row.get("possibly_confounded"):
        return f"More {cause} goes with {'more' if row['sign'] > 0 else 'less'} {effect}{later}{bend}."
    if row.get("sign"):
        return f"More {cause} tends to {'raise' if row['sign'] > 0 else 'lower'} {effect}{later}{bend}."
    return f"{cause} helps to predict {effect}{later}{bend}."


def _with_size(result: Result, row: Mapping[str, Any]) -> str:
    link, effects = result.description.link(row["cause"], row["effect"]), result.description.fitted()
    cause, effect = Quantity.of(effects, link["cause_column"]), Quantity.of(effects, link["effect_column"])
    target = effect.name
    if cause.unit.differences and cause.unit.differences == effect.unit.differences:
        subject = f"A rise of {cause.amount('1') if cause.symbol else 'one unit'} in {cause.name}"
        target = f"the {'growth of' if effect.unit.is_log else 'change in'} {effect.name}"
        effect = replace(effect, symbol="percentage points") if effect.unit.is_log else effect
    else:
        subject = f"{cause.amount('1') if cause.symbol else 'One unit'} more {cause.name}"
        subject += " for one step" if cause.unit.differences else ""

    sign = -1 if row["high"] < 0 else 1
    is_marked, way = bool(row.get("possibly_confounded")), -1 if row["high"] < 0 else int(row["low"] > 0)
    ends = sorted([sign * row["low"], sign * row["high"]])
    size, low, high = with_interval(sign * row["estimate"], *ends)
    average = " on average" if row.get("form") == "nonlinear" else ""
    when = f"most {_after(result, row['peak_lag'])}"
    if row.get("lag", np.inf) < row["peak_lag"]:
        when = f"first {_after(result, row['lag'])} and {when}"
    change = _change(is_marked, way, target, f"{effect.amount(size)} ({low} to {high})")
    said = f"{subject} {change}{average}, {when}."
    if not np.isnan(link["opposite"]):
        other = effect.amount(with_interval(abs(link["opposite"]), *ends)[0])
        change = _change(is_marked, int(np.sign(link["opposite"])), None, other)
        said += f" But {_after(result, int(link['opposite_lag']))} it {change}."
    if effect.unit.differences > cause.unit.differences:
        said += " The change builds on earlier ones, so it does not fade by itself."
    return said


def _change(is_marked: bool, way: int, target: str | None, amount: str) -> str:
    """A link that a shared driver could explain is not said to do anything. None is the last `target`."""
    if is_marked:
        return f"goes with a {NOUNS[way]} of {amount}" + (f" in {target}" if target else "")
    return f"{VERBS[way]} {target or 'it'} by {amount}"


def _after(result: Result, lag: int) -> str:
    return f"after {result.provenance.time(lag)}" if lag else "within the same step"
