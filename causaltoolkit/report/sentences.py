"""A link as a person would say it, in the user's own units."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from causaltoolkit.data.series import Unit
from causaltoolkit.discovery.links import TOTALS
from causaltoolkit.effects.responses import PERCENT, Effects
from causaltoolkit.results.result import Result
from causaltoolkit.text import number_text, with_interval

# A name that ends in its unit, as in "rain (mm)" or "flow [m³/s]". A longer plain word is a remark instead.
NAME_AND_UNIT = re.compile(
    r"(.*\S)\s*[(\[](?![^\W\d_]{4,}(?:-[^\W\d_]+)*[)\]]|\d+[)\]])([^\s()\[\]]{1,10})[)\]]"
)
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


def has_total(result: Result, row: Mapping[str, Any]) -> bool:
    """Whether the fit has a response to a lasting rise, even one that does not settle or has two readings."""
    return not np.isnan(result.description.link(row["cause"], row["effect"]).get("total", np.nan))


def sentence(result: Result, row: Mapping[str, Any]) -> str:
    """What a `row` of ``result.edges``, without its empty cells, says."""
    if "estimate" in row or has_total(result, row):
        return LinkSentences(result, row).said()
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


class LinkSentences:
    """The sentences on one link that has a size. All are about the same round change of its cause."""

    def __init__(self, result: Result, row: Mapping[str, Any]) -> None:
        self.result, self.row, effects = result, row, result.description.fitted()
        link: dict[str, Any] = dict.fromkeys(TOTALS, np.nan)  # results of the formats 2 and 3 have none
        link |= result.description.link(row["cause"], row["effect"])
        self.link, ends = link, (link["cause_column"], link["effect_column"])
        self.cause, self.effect = (Quantity.of(effects, column) for column in ends)
        change = effects.changes[ends[0]]
        self.rise = f"rise of {self.cause.amount(number_text(change))} in {self.cause.name}"
        self.factor = PERCENT * np.log1p(change / PERCENT) if self.cause.unit.is_log else change
        self.directly = "directly " if effects.has_detour(*ends) else ""
        self.average = " on average" if row.get("form") == "nonlinear" else ""

    def said(self) -> str:
        link = self.link
        if link["is_undecided"] == 1:
            return self._two_readings()
        if not np.isnan(link["rate"]):
            rate = self._change(link["rate"], link["rate_low"], link["rate_high"])
            every = self.result.provenance.time(1).removeprefix("1 ")
            return (
                f"A lasting {self.rise} {rate} every {every}{self.average}, and the data show no end to that."
            )
        if link["total_low"] * link["total_high"] > 0 or "estimate" not in self.row:
            return self._total()
        return self._peak()

    def _total(self) -> str:
        link, lag = self.link, self.row.get("lag")
        change = self._change(link["total"], link["total_low"], link["total_high"])
        said, time = f"A lasting {self.rise} {change}{self.average}", link["settles_after"]
        if np.isnan(time):
            return f"{said} {_after(self.result, link['horizon'])}. The data do not show where that ends."
        if lag is not None:
            when = _after(self.result, lag)
            said += (
                f", {when}" if time <= lag else f", starting {when} and settling {_after(self.result, time)}"
            )
        return f"{said}.{self._overshoot()}"

    def _overshoot(self) -> str:
        """A response that a total alone would misrepresent."""
        link, way = self.link, np.sign(self.link["total"])
        if not np.isnan(link["opposite"]):
            lag = link["opposite_lag" if link["opposite"] * way < 0 else "peak_lag"]
            return f" Part of the response, {_after(self.result, lag)}, goes the other way."
        least_move = min(way * link["low"], way * link["high"])
        most_total = max(way * link["total_low"], way * link["total_high"])
        if least_move > most_total:
            size, *ends = abs(self._sizes(link["estimate"], link["low"], link["high"]))
            size = self.effect.amount(with_interval(size, *sorted(ends))[0])
            return f" It overshoots: the move {_after(self.result, link['peak_lag'])} is {size}."
        return ""

    def _peak(self) -> str:
        link, when = self.link, f"most {_after(self.result, self.row['peak_lag'])}"
        if self.row.get("lag", np.inf) < link["peak_lag"]:
            when = f"first {_after(self.result, self.row['lag'])} and {when}"
        change = self._change(link["estimate"], link["low"], link["high"])
        said = f"A {self.rise} for one step {change}{self.average}, {when}."
        if not np.isnan(link["opposite"]):
            said += f" The response {_after(self.result, link['opposite_lag'])} goes the other way."
        if not np.isnan(link["total"]):
            _, low, high = with_interval(*self._sizes(link["total"], link["total_low"], link["total_high"]))
            by_then = "" if np.isnan(link["horizon"]) else f" {_after(self.result, link['horizon'])}"
            said += f" The total for a lasting rise is unclear: {low} to {self.effect.amount(high)}{by_then}."
        return said

    def _two_readings(self) -> str:
        pair = f"{self.row['cause']}->{self.row['effect']}"
        advice = f"required={pair!r} says that it does, and min_lag=1 that it does not."
        readings = self._sizes(self.link["total"], self.link["other_total"])
        if not readings.prod() < 0:  # then the peaks differ in sign, and the totals are unclear
            return f"The sign depends on whether {self.cause.name} acts within the step. {advice}"
        later, at_once = readings[::-1] if self.link.get("within_step") else readings
        later, at_once = (self.effect.amount(number_text(size, "+")) for size in (later, at_once))
        return (
            f"The data leave the sign open. A lasting {self.rise} goes with a change in {self.effect.name} "
            f"of about {at_once} if it acts within the step, and of about {later} if only later. {advice}"
        )

    def _sizes(self, *per_unit: float) -> np.ndarray:
        """For the cause's round change. A change of a logarithm becomes a true percentage."""
        sizes = self.factor * np.array(per_unit)
        return PERCENT * np.expm1((sizes / PERCENT).clip(max=100)) if self.effect.unit.is_log else sizes

    def _change(self, estimate: float, low: float, high: float) -> str:
        """A link that a shared driver could explain is not said to do anything."""
        way = -1 if high < 0 else int(low > 0)
        size, *ends = self._sizes(estimate, low, high) * (way or 1)
        size, start, end = with_interval(size, *sorted(ends))
        amount = f"{self.effect.amount(size)} ({start} to {end})"
        if self.row.get("possibly_confounded"):
            return f"goes with a {NOUNS[way]} of {amount} in {self.effect.name}"
        return f"{self.directly}{VERBS[way]} {self.effect.name} by {amount}"


def _after(result: Result, lag: float) -> str:
    return f"after {result.provenance.time(lag)}" if lag else "within the same step"
