"""Estimates each link in one way for every method: its lag, sign, size and shape, in standard deviations."""

import numpy as np

from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.prior import one_way
from causaltoolkit.effects.curves import BEND_SHARE, fit_bend, may_bend
from causaltoolkit.effects.lag_selection import ORDER, add_memory, fit_equations
from causaltoolkit.effects.peaks import find_peaks
from causaltoolkit.effects.responses import Curve
from causaltoolkit.effects.simultaneity import Correlations, acyclic, innovations, partners
from causaltoolkit.effects.totals import CLEAR_Z, Totals, find_totals
from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit.options import Options

MOST_UNTESTED = 8  # drivers that join an equation although prior knowledge kept them from being tested


class LinkFit:
    """The equations of a prepared `series`, and what they say of the `links` among its columns.

    Parameters
    ----------
    is_joined
        ``[column, column]``: whether the two are one variable. Their past is in each other's equations.
    all_equations
        Also fit the variables that no link leads to, as responses and the same-step check need.

    Attributes
    ----------
    causes, effects, hints, forms, signs, shares
        For each link: its ends, the method's lag (0 for none), and its form, sign and partial R².
    peaks
        The arrays of `find_peaks`.
    totals
        The responses to a lasting rise.
    other_total, other_half
        The second reading of a link that may or may not act within the step.
    is_undecided
        Whether the two readings differ in sign.
    curves
        By cause and effect, for the links that are no line.
    """

    def __init__(
        self,
        series: TimeSeries,
        links: LinkTable,
        is_joined: np.ndarray,
        options: Options,
        all_equations: bool,
    ) -> None:
        found, hints = links["adjacency"], links["lags"]
        self.causes, self.effects = np.nonzero(found)
        self.hints, self.forms = hints[found], links["forms"][found]
        units = [series.units.get(name, Unit()) for name in series.names]
        differences, self._wanders = np.array([(unit.differences, unit.wanders) for unit in units]).T
        self._sums = differences[self.effects] - differences[self.causes]
        self._at_once = links["within_step"] & found

        is_input = np.array([name in series.exogenous for name in series.names])
        regressors = found | is_joined
        regressors |= _untested_drivers(series, ~(links["tested"] | regressors | is_input), options)
        regressors[:, is_input] = False  # a pulse in a schedule does not come back
        wanted = np.flatnonzero(found.any(axis=0) | all_equations)
        self.system = fit_equations(series, options, regressors, self._at_once, hints.clip(1) * found, wanted)
        is_open = (
            np.zeros_like(found) if options.min_lag else self._orient(links, ~is_joined & options.conditional)
        )
        add_memory(self.system, np.unique(self.effects))

        self.peaks = find_peaks(self.system, self.causes, self.effects, self._sums)
        self._keep_hints(options.conditional, links["required"][found])
        self.peaks["lag"][links["within_step"][found]] = 0
        self.totals = find_totals(
            self.system.equations()[0], self.causes, self.effects, self._sums, self._wanders
        )
        self.signs = _signs(self.peaks, self.totals)
        self.other_total, self.other_half, other_signs = self._other_reading(is_open[found])
        self.is_undecided = np.where(self.signs, self.signs, self.totals.total) * other_signs < 0
        explained = self.peaks["explained"]
        self.shares = explained / (explained + self.system.ssr[self.effects] + NEGLIGIBLE)
        self.curves = self._fit_curves(links["required"][found])
        if "forms" in links:  # a method that names forms may leave some to this fit
            self.forms[self.forms == ""] = "linear"
        is_block = is_joined.sum(axis=0) > 1
        self._drop_slopes(is_block[self.causes] | is_block[self.effects], sign=0)
        self.signs[self.is_undecided] = 0

    def _orient(self, links: LinkTable, may_hold: np.ndarray) -> np.ndarray:
        """Add the terms at lag 0 that prior knowledge calls for. Return the links that it leaves open."""
        system, found, required = self.system, links["adjacency"], links["required"]
        if not found.any():
            return found
        same_step = Correlations(innovations(system), system.is_used)
        is_known = one_way(links["tested"], required)
        in_doubt = self._at_once & links["possibly_confounded"] & ~is_known
        is_open = found & same_step.is_clear & ~(is_known | (self._at_once & ~in_doubt)).T
        is_added = is_known & (is_open | required) & ~self._at_once
        is_added = acyclic(is_added, abs(same_step.correlation), self._at_once)
        self._at_once = self._at_once | is_added
        held = partners(system, same_step, self._at_once, may_hold & ~is_known.T)
        variables, effects = np.nonzero(is_added | held)
        system.extend(system.keys(variables, effects, np.zeros_like(effects), system.orders[effects]))
        return (is_open & ~self._at_once) | in_doubt

    def _other_reading(self, is_open: np.ndarray) -> np.ndarray:
        """Where lag 0 `is_open`: the total, half its interval and the sign, if the fit was wrong about it.

        If x raises y at once and y's noise is persistent, x's past predicts a fall of y. But the same data
        come from an x that reacts to y at once and lowers it later, as a pill does a reading.
        """
        reading = np.full((3, len(is_open)), np.nan)
        if is_open.any():
            system, causes, effects = self.system.copy(), self.causes[is_open], self.effects[is_open]
            changed, sums = np.unique(effects), self._sums[is_open]
            system.fit(np.setxor1d(system.keys_of(changed), system.key(causes, effects, 0)), changed)
            peaks = find_peaks(system, causes, effects, sums)
            totals = find_totals(system.equations()[0], causes, effects, sums, self._wanders)
            # A marked link of lag 0 claims no effect, so its interval need not span this reading.
            half = np.where(self._at_once[causes, effects], np.nan, totals.half)
            reading[:, is_open] = totals.total, half, _signs(peaks, totals) * (peaks["z"] >= CLEAR_Z)
        return reading

    def _drop_peaks(self, links: np.ndarray | int) -> None:
        for name in ("estimate", "half", "opposite", "opposite_lag"):
            self.peaks[name][links] = np.nan

    def _drop_slopes(self, links: np.ndarray | int, sign: int) -> None:
        self._drop_peaks(links)
        self.totals.drop(links)
        self.other_total[links] = np.nan
        self.signs[links] = sign

    def _keep_hints(self, conditional: bool, is_required: np.ndarray) -> None:
        """Keep the method's lag where the fit sees next to nothing, as in a shortcut past a found chain."""
        peaks, hints = self.peaks, self.hints
        is_unclear, is_early = (peaks["z"] < CLEAR_Z) & (hints > 0), peaks["peak_lag"] < hints
        if conditional:
            is_unclear &= ~is_early | (abs(peaks["estimate"]) <= peaks["half"])
        peaks["lag"][is_unclear] = hints[is_unclear]
        # A link that is there only on the user's word may show at no lag at all.
        is_unseen = (peaks["z"] < CLEAR_Z) & (hints == 0) & is_required
        peaks["lag"][is_unseen] = np.nan
        is_noise = (is_unclear & is_early) | is_unseen  # as is a peak before the onset
        peaks["peak_lag"][is_noise] = np.nan
        self._drop_peaks(is_noise)

    def _may_bend(self) -> np.ndarray:
        """The links that the method calls no line, and those of the rest that a quick check suspects."""
        lags, z, is_fitted = self.peaks["lag"], self.peaks["z"], ~np.isnan(self.peaks["lag"])
        is_suspect = is_fitted & (self.forms != "linear")
        quick = np.flatnonzero(is_fitted & (self.forms == "") & (z >= CLEAR_Z - (self.hints > 0)))
        if len(quick):
            hints = np.minimum(self.hints, self.system.longest)
            lags = np.where(z >= CLEAR_Z, lags, hints)[quick].astype(int)
            explained = self.peaks["explained"][quick]
            is_suspect[quick] = may_bend(
                self.system, self.causes[quick], self.effects[quick], lags, explained
            )
        return np.flatnonzero(is_suspect)

    def _fit_curves(self, is_required: np.ndarray) -> dict[tuple[int, int], Curve]:
        """The curves of the links that are no line. What else is said of those changes to match.

        Of a required link the user asks for the size, so it keeps its average slope.
        """
        system, peaks, forms, curves = self.system, self.peaks, self.forms, {}
        self._drop_slopes((forms == "variance") & ~is_required, sign=0)
        best_bends: dict[int, tuple[float, np.ndarray]] = {}
        for link in np.setdiff1d(self._may_bend(), np.flatnonzero(is_required)).tolist():
            cause, effect = int(self.causes[link]), int(self.effects[link])
            is_spread, explained = forms[link] == "variance", peaks["explained"][link]
            hint = self.hints[link] if is_spread else None
            bend = fit_bend(system, cause, effect, is_spread, 0 if peaks["lag"][link] == 0 else hint)
            if bend is None or not (
                forms[link] or (bend.is_significant and bend.gain > BEND_SHARE * explained)
            ):
                continue
            if not (is_spread or bend.is_significant or peaks["z"][link] >= CLEAR_Z):
                self._drop_slopes(link, sign=0)  # a factor of a product, say, shows no line and no curve
                continue
            curves[cause, effect], forms[link] = bend.curve, forms[link] or "nonlinear"
            is_mainly_curved = is_spread or bend.gain > explained
            turns_back = bend.is_significant and not bend.sign
            if is_mainly_curved or turns_back or not self.signs[link]:  # a slope would mislead
                has_sign = is_mainly_curved and bend.is_significant and not is_spread
                self._drop_slopes(link, sign=bend.sign if has_sign else 0)
            if is_mainly_curved:
                peaks["lag"][link] = peaks["peak_lag"][link] = bend.curve.lag
            share = (explained + bend.gain) / (explained + system.ssr[effect] + NEGLIGIBLE)
            self.shares[link] = 0 if is_spread else share
            if bend.curve.lag and bend.gain > best_bends.get(effect, (0,))[0]:
                best_bends[effect] = bend.gain, bend.resid
        # Or two effects of one curved cause would move together.
        for effect, (_, resid) in best_bends.items():
            system.resid[effect, system.is_used[effect]] = resid
        return curves


def _signs(peaks: dict[str, np.ndarray], totals: Totals) -> np.ndarray:
    """The total's where that is clear. Otherwise the peak's, if no part of the response is against it."""
    peak, half = np.nan_to_num(peaks["estimate"]), peaks["half"]
    # The largest of many lags passes its own interval easily, so against the total it must do more.
    needed = np.where(peak * totals.total < 0, CLEAR_Z / 2 * half, half)
    by_peak = np.sign(peak) * (abs(peak) > needed) * np.isnan(peaks["opposite"])
    return np.where(abs(totals.total) > totals.half, np.sign(totals.total), by_peak)


def _untested_drivers(series: TimeSeries, is_open: np.ndarray, options: Options) -> np.ndarray:
    """A common cause that was not tested would bias the links that were, so it is held fixed."""
    chosen = np.zeros_like(is_open)
    if options.conditional and is_open.any():
        order = min(options.lag or ORDER, ORDER)
        for effect, drivers in enumerate(strongest_drivers(series, order, MOST_UNTESTED)):
            chosen[drivers, effect] = True
    return chosen & is_open
