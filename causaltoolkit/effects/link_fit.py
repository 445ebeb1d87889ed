"""Estimates each link in one way for every method: its lag, sign, size and shape, in standard deviations."""

import numpy as np

from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.effects.ardl import ORDER, fit_equations
from causaltoolkit.effects.curves import BEND_SHARE, fit_bend, may_bend
from causaltoolkit.effects.peaks import find_peaks
from causaltoolkit.effects.responses import Curve
from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit.options import Options

CLEAR_Z = 3.0  # a response below this may be no line at all; a hint of where to look lowers it by 1
# Lag 0 is tried past this same-step z, and kept if it leaves less than this share of the delayed response.
ECHO_Z, ECHO_SHARE, ECHO_ROUNDS = 4.0, 0.25, 2
MOST_UNTESTED = 8  # drivers that join an equation although prior knowledge kept them from being tested


class LinkFit:
    """The equations of a prepared `series`, and what they say of the `links` among its columns.

    Parameters
    ----------
    is_joined
        ``[column, column]``: whether the two are one variable. Their past is in each other's equations.
    lags_stand
        The method's lags are final, and no mere hints.
    all_equations
        Also fit the variables that no link leads to, as responses and the same-step check need.

    Attributes
    ----------
    causes, effects, hints, forms, signs, shares
        For each link: its ends, the method's lag (0 for none), and its form, sign and partial R².
    peaks
        The arrays of `find_peaks`.
    curves
        By cause and effect, for the links that are no line.
    """

    def __init__(
        self,
        series: TimeSeries,
        links: LinkTable,
        is_joined: np.ndarray,
        options: Options,
        lags_stand: bool,
        all_equations: bool,
    ) -> None:
        found, scores, hints = links["adjacency"], links["scores"], links["lags"]
        self.causes, self.effects = np.nonzero(found)
        self.hints, self.forms = hints[found], links["forms"][found]
        differences = np.array([series.units.get(name, Unit()).differences for name in series.names])
        self._sums = differences[self.effects] - differences[self.causes]
        self._at_once = _acyclic(links["within_step"] & found, scores)

        is_input = np.array([name in series.exogenous for name in series.names])
        regressors = found | is_joined
        regressors |= _untested_drivers(series, ~(links["tested"] | regressors | is_input), options)
        regressors[:, is_input] = False  # a pulse in a schedule does not come back
        wanted = np.flatnonzero(found.any(axis=0) | all_equations)
        self.system = fit_equations(series, options, regressors, self._at_once, hints.clip(1) * found, wanted)
        self.peaks = find_peaks(self.system, self.causes, self.effects, self._sums)

        is_stronger = (~found.T | (scores > scores.T))[found]
        for _ in range(0 if options.lag or options.min_lag or lags_stand else ECHO_ROUNDS):
            if not self._heed_echoes(is_stronger):
                break
        self._keep_hints(options.conditional)
        self.peaks["lag"][self._at_once[found]] = 0
        estimate, explained = np.nan_to_num(self.peaks["estimate"]), self.peaks["explained"]
        self.signs = np.sign(estimate) * (abs(estimate) > self.peaks["half"])
        self.shares = explained / (explained + self.system.ssr[self.effects] + NEGLIGIBLE)
        self.curves = self._fit_curves()
        if "forms" in links:  # a method that names forms may leave some to this fit
            self.forms[self.forms == ""] = "linear"
        is_block = is_joined.sum(axis=0) > 1
        self._drop_slopes(is_block[self.causes] | is_block[self.effects], sign=0)

    def _drop_slopes(self, links: np.ndarray | int, sign: int | None = None) -> None:
        for name in ("estimate", "half", "opposite", "opposite_lag"):
            self.peaks[name][links] = np.nan
        if sign is not None:
            self.signs[links] = sign

    def _keep_hints(self, conditional: bool) -> None:
        """Keep the method's lag where the fit sees next to nothing, as in a shortcut past a found chain."""
        peaks, hints = self.peaks, self.hints
        is_unclear, is_early = (peaks["z"] < CLEAR_Z) & (hints > 0), peaks["peak_lag"] < hints
        if conditional:
            is_unclear &= ~is_early | (abs(peaks["estimate"]) <= peaks["half"])
        peaks["lag"][is_unclear] = hints[is_unclear]
        peaks["peak_lag"][is_unclear & is_early] = np.nan  # a peak before the onset is noise
        self._drop_slopes(is_unclear & is_early)

    def _heed_echoes(self, is_stronger: np.ndarray) -> bool:
        """Give lag 0 to each link whose delayed response is the echo of one within the step. True if any is.

        If x raises y at once and y's noise is persistent, the past of x predicts a fall of y, as y's own past
        overstates the noise. The sign would be wrong. With x's present in the equation, the echo goes.
        Of two links that go both ways, only the one that `is_stronger` is tried.
        """
        system, peaks, causes, effects = self.system, self.peaks, self.causes, self.effects
        resid = system.resid.astype(np.float32)
        products = (resid @ resid.T)[causes, effects]
        z = products * np.sqrt(
            system.df_resid[effects] / (system.ssr[causes] * system.ssr[effects] + NEGLIGIBLE)
        )
        is_suspect = is_stronger & (abs(z) > ECHO_Z) & (z * peaks["estimate"] < 0)
        is_suspect &= (peaks["z"] >= CLEAR_Z) & ~self._at_once[causes, effects]
        strength = np.zeros(self._at_once.shape)
        strength[causes, effects] = abs(z) * is_suspect
        tried = np.flatnonzero(_acyclic(strength > 0, strength, self._at_once)[causes, effects])
        if len(tried) == 0:
            return False
        cause, effect, now = causes[tried], effects[tried], np.zeros(len(tried), int)
        changed, lags = np.unique(effect), peaks["peak_lag"][tried].astype(int)
        before, added = system.keys_of(changed), system.keys(cause, effect, now, now)
        system.extend(added)
        response = system.equations()[0].direct(cause, effect, lags.max(), self._sums[tried])[0]
        is_echo = response[np.arange(len(tried)), lags] / peaks["estimate"][tried] < ECHO_SHARE
        if not is_echo.all():
            system.fit(np.append(before, added[is_echo]), changed)
        self._at_once[cause[is_echo], effect[is_echo]] = True
        if is_echo.any():
            self.peaks = find_peaks(system, causes, effects, self._sums)
        return bool(is_echo.any())

    def _may_bend(self) -> np.ndarray:
        """The links that the method calls no line, and those of the rest that a quick check suspects."""
        lags, z, is_fitted = self.peaks["lag"], self.peaks["z"], ~np.isnan(self.peaks["lag"])
        is_suspect = is_fitted & (self.forms != "linear")
        quick = np.flatnonzero(is_fitted & (self.forms == "") & (z >= CLEAR_Z - (self.hints > 0)))
        if len(quick):
            lags = np.where(z >= CLEAR_Z, lags, np.minimum(self.hints, self.system.longest))[quick].astype(
                int
            )
            explained = self.peaks["explained"][quick]
            is_suspect[quick] = may_bend(
                self.system, self.causes[quick], self.effects[quick], lags, explained
            )
        return np.flatnonzero(is_suspect)

    def _fit_curves(self) -> dict[tuple[int, int], Curve]:
        """The curves of the links that are no line. What else is said of those changes to match."""
        system, peaks, forms, curves = self.system, self.peaks, self.forms, {}
        self._drop_slopes(forms == "variance", sign=0)
        best_bends: dict[int, tuple[float, np.ndarray]] = {}
        for link in self._may_bend().tolist():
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
            if is_mainly_curved or not bend.sign or not self.signs[link]:  # a slope would mislead
                self._drop_slopes(link, sign=bend.sign if bend.is_significant and not is_spread else 0)
            if is_mainly_curved:
                peaks["lag"][link] = peaks["peak_lag"][link] = bend.curve.lag
            share = (explained + bend.gain) / (explained + system.ssr[effect] + NEGLIGIBLE)
            self.shares[link] = 0 if is_spread else share
            if bend.curve.lag and bend.gain > best_bends.get(effect, (0,))[0]:
                best_bends[effect] = bend.gain, bend.resid
        for effect, (
            _,
            resid,
        ) in best_bends.items():  # or two effects of one curved cause would move together
            system.resid[effect, system.is_used[effect]] = resid
        return curves


def _untested_drivers(series: TimeSeries, is_open: np.ndarray, options: Options) -> np.ndarray:
    """A common cause that was not tested would bias the links that were, so it is held fixed."""
    chosen = np.zeros_like(is_open)
    if options.conditional and is_open.any():
        order = min(options.lag or ORDER, ORDER)
        for effect, drivers in enumerate(strongest_drivers(series, order, MOST_UNTESTED)):
            chosen[drivers, effect] = True
    return chosen & is_open


def _acyclic(links: np.ndarray, scores: np.ndarray, given: np.ndarray | None = None) -> np.ndarray:
    """The `links`, without the weakest of each cycle that they form, with one another or with those `given`.

    A loop within one step cannot be fitted by least squares.
    """
    kept = np.zeros_like(links)
    if links.any():
        ordered = [*np.argwhere(links)[np.argsort(-scores[links], kind="stable")]]
        reaches = np.eye(len(links), dtype=bool)
        for cause, effect in [*([] if given is None else np.argwhere(given)), *ordered]:
            if not reaches[effect, cause]:
                kept[cause, effect] = True
                reaches[reaches[:, cause]] |= reaches[effect]
    return kept & links
