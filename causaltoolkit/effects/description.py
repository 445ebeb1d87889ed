"""Describes the links that were found, in one way for every method: lag, sign, size and shape."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causaltoolkit.data.series import TimeSeries, Unit
from causaltoolkit.effects.curves import BEND_SHARE, fit_bend, may_bend
from causaltoolkit.effects.equations import ORDER, Regressions, fit_equations
from causaltoolkit.effects.findings import Curve
from causaltoolkit.effects.peaks import find_peaks
from causaltoolkit.numerics.least_squares import NEGLIGIBLE
from causaltoolkit.numerics.screening import strongest_drivers
from causaltoolkit.options import Options

# The first size gives a coefficient to about 0.01 standard deviations. The second is for fainter links.
USUAL_ROWS, MOST_ROWS, MOST_CELLS, STRETCHES = 50_000, 500_000, 5_000_000, 10
PRECISE_Z = 8.0
CLEAR_Z = 3.0  # a response below this may be no line at all; a hint of where to look lowers it by 1
# Lag 0 is tried past this same-step z, and kept if it leaves less than this share of the delayed response.
ECHO_Z, ECHO_SHARE, ECHO_ROUNDS = 4.0, 0.25, 2
# Dickey and Fuller's rows × (1 - autocorrelation) at the 1% level, and the least autocorrelation of a walk.
WALK_STATISTIC, WALK_MEMORY = 20.7, 0.9
MOST_UNTESTED = 8  # drivers that join an equation although prior knowledge kept them from being tested

Table = dict[str, np.ndarray]  # an entry in each array for each link between two columns
NO_LINKS = {name: np.zeros(0, int) for name in ("cause", "effect", "lag", "sign", "share", "form")}


@dataclass(frozen=True, eq=False)
class Links:
    """The decision, as ``[cause, effect]`` matrices over the prepared columns.

    Attributes
    ----------
    is_tested, is_found, is_at_once
        The pairs tested, the links, and those of them that act within one step.
    is_joined
        Each column and itself, and the columns of one block. Their past is in each other's equations.
    hints, forms, scores
        The method's lags (0 for none), forms and scores.
    lags_stand
        The method's lags are final, and no mere hints.
    """

    is_tested: np.ndarray
    is_found: np.ndarray
    is_at_once: np.ndarray
    is_joined: np.ndarray
    hints: np.ndarray
    forms: np.ndarray | None
    scores: np.ndarray
    lags_stand: bool


@dataclass(frozen=True, eq=False)
class Description:
    """The fit, and for each link between two columns its entry in every array of `table`."""

    fits: Regressions
    table: Table
    curves: dict[int, Curve]

    @property
    def units(self) -> tuple[Unit, ...]:
        """The way back for each column. One that cleaning left all but a random walk counts as one."""
        series, everything = self.fits.series, np.arange(self.fits.size)
        units = [series.units.get(name, Unit()) for name in series.names]
        if self.fits.options.stationarize:
            now, before = self.fits.at(everything, 0), self.fits.at(everything, 1)
            memory = np.vecdot(now, before) / (np.vecdot(before * (now != 0), before) + NEGLIGIBLE)
            for column in np.flatnonzero(1 - memory < min(WALK_STATISTIC / series.n_rows, 1 - WALK_MEMORY)):
                units[column] = replace(units[column], wanders=not units[column].differences)
        return tuple(units)


def describe(
    series: TimeSeries, links: Links, options: Options, *, all_equations: bool = True
) -> Description:
    """Fit the equations, and read each link's description off them, in standard deviations.

    Without `all_equations`, variables that no link leads to are left out. Only responses through all paths
    and the same-step check need those.
    """
    most = max(min(MOST_ROWS, MOST_CELLS // series.n_variables), USUAL_ROWS)
    for rows in [most] if options.lag else [USUAL_ROWS, most]:
        count = int(np.clip(rows // (8 * links.hints.max() + 1), 1, STRETCHES))  # each long beside any delay
        found = _describe(series.stretches(rows, count), links, options, all_equations)
        is_precise = found.table["z"] >= PRECISE_Z
        is_precise[[*found.curves]] = True
        if rows >= min(series.n_rows, most) or is_precise.all():
            break
    return found


def _describe(series: TimeSeries, links: Links, options: Options, all_equations: bool) -> Description:
    causes, effects = np.nonzero(links.is_found)
    is_input = np.array([name in series.exogenous for name in series.names])
    regressors = links.is_found | links.is_joined
    is_untested = ~(links.is_tested | regressors | is_input)
    regressors |= _untested_drivers(series, is_untested, options)
    regressors[:, is_input] = False  # a pulse in a schedule does not come back
    at_once = _acyclic(links.is_at_once, links.scores)
    wanted = np.ones_like(is_input) if all_equations else links.is_found.any(axis=0)
    hints = np.maximum(links.hints, 1) * links.is_found
    fits = fit_equations(series, options, regressors, at_once, hints, np.flatnonzero(wanted))

    differences = np.array([series.units.get(name, Unit()).differences for name in series.names])
    table = find_peaks(fits, causes, effects, differences) | {"cause": causes, "effect": effects}
    is_stronger = ~links.is_found[effects, causes] | (
        links.scores[causes, effects] > links.scores[effects, causes]
    )
    for _ in range(0 if options.lag or links.lags_stand else ECHO_ROUNDS):
        if not _heed_echoes(fits, table, is_stronger, at_once, differences):
            break
    hinted = links.hints[causes, effects]
    _keep_hints(table, hinted, options.conditional)
    table["lag"][at_once[causes, effects]] = 0
    table["sign"] = np.sign(np.nan_to_num(table["estimate"])) * (abs(table["estimate"]) > table["half"])
    table["share"] = table["explained"] / (table["explained"] + fits.ssr[effects] + NEGLIGIBLE)
    table["form"] = np.full(len(causes), "", object) if links.forms is None else links.forms[causes, effects]
    curves = _fit_curves(fits, table, hinted)
    if links.forms is not None:  # a method that names forms may leave some to this fit
        table["form"][table["form"] == ""] = "linear"
    is_block = links.is_joined.sum(axis=0) > 1
    _drop_slopes(table, of_blocks := is_block[causes] | is_block[effects])
    table["sign"][of_blocks] = 0
    return Description(fits, table, curves)


def _keep_hints(table: Table, hints: np.ndarray, conditional: bool) -> None:
    """Keep the method's lag where the fit sees next to nothing, as in a shortcut past a found chain."""
    is_unclear, is_early = (table["z"] < CLEAR_Z) & (hints > 0), table["peak_lag"] < hints
    if conditional:
        is_unclear &= ~is_early | (abs(table["estimate"]) <= table["half"])
    table["lag"][is_unclear] = hints[is_unclear]
    table["peak_lag"][is_unclear & is_early] = np.nan  # a peak before the onset is noise
    _drop_slopes(table, is_unclear & is_early)


def _drop_slopes(table: Table, links: np.ndarray | int) -> None:
    for name in ("estimate", "half", "opposite", "opposite_lag"):
        table[name][links] = np.nan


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


def _heed_echoes(
    fits: Regressions, table: Table, is_stronger: np.ndarray, at_once: np.ndarray, differences: np.ndarray
) -> bool:
    """Give lag 0 to each link whose delayed response is the echo of one within the step. True if any is.

    If x raises y at once and y's noise is persistent, the past of x predicts a fall of y, as y's own past
    overstates the noise. The sign would be wrong. With x's present in the equation, the echo goes.
    Of two links that go both ways, only the one that `is_stronger` is tried.
    """
    causes, effects = table["cause"], table["effect"]
    resid = fits.resid.astype(np.float32)
    products = (resid @ resid.T)[causes, effects]
    z = products * np.sqrt(fits.df_resid[effects] / (fits.ssr[causes] * fits.ssr[effects] + NEGLIGIBLE))
    is_suspect = is_stronger & (abs(z) > ECHO_Z) & (z * table["estimate"] < 0)
    is_suspect &= (table["z"] >= CLEAR_Z) & ~at_once[causes, effects]
    if not is_suspect.any():
        return False
    suspects, strength = np.zeros_like(at_once), np.zeros(at_once.shape)
    suspects[causes, effects], strength[causes, effects] = is_suspect, abs(z)
    tried = np.flatnonzero(_acyclic(suspects, strength, at_once)[causes, effects])
    if len(tried) == 0:
        return False
    cause, effect, now = causes[tried], effects[tried], np.zeros(len(tried), int)
    changed = np.flatnonzero(np.bincount(effect))
    before, added = fits.keys_of(changed), fits.keys(cause, effect, now, now)
    fits.extend(added)
    lags, sums = table["peak_lag"][tried].astype(int), differences[effect] - differences[cause]
    response = fits.equations()[0].direct(cause, effect, lags.max(), sums)[0]
    is_echo = response[np.arange(len(tried)), lags] / table["estimate"][tried] < ECHO_SHARE
    if not is_echo.all():
        fits.fit(np.append(before, added[is_echo]), changed)
    at_once[cause[is_echo], effect[is_echo]] = True
    if is_echo.any():
        table |= find_peaks(fits, causes, effects, differences)
    return bool(is_echo.any())


def _fit_curves(fits: Regressions, table: Table, hints: np.ndarray) -> dict[int, Curve]:
    """The curves of the links that are no line. Their entries in `table` change to match."""
    causes, effects, forms = table["cause"], table["effect"], table["form"]
    is_fitted, is_unsaid = ~np.isnan(table["lag"]), forms == ""
    is_suspect = is_fitted & (forms != "linear")
    if (quick := np.flatnonzero(is_fitted & is_unsaid & (table["z"] >= CLEAR_Z - (hints > 0)))).size:
        lags = np.where(table["z"] >= CLEAR_Z, table["lag"], np.minimum(hints, fits.longest))[quick]
        is_suspect[quick] = may_bend(
            fits, causes[quick], effects[quick], lags.astype(int), table["explained"][quick]
        )
    _drop_slopes(table, forms == "variance")
    table["sign"][forms == "variance"] = 0
    curves = {}
    cleaner: dict[int, tuple[float, np.ndarray]] = {}
    for link in np.flatnonzero(is_suspect).tolist():
        is_spread, explained = forms[link] == "variance", table["explained"][link]
        lag = 0 if table["lag"][link] == 0 else hints[link] if is_spread else None
        bend = fit_bend(fits, causes[link], effects[link], is_spread, lag)
        if bend is None or (
            is_unsaid[link] and not (bend.is_significant and bend.gain > BEND_SHARE * explained)
        ):
            continue
        if not (is_spread or bend.is_significant or table["z"][link] >= CLEAR_Z):
            _drop_slopes(table, link)  # a factor of a product, say: alone it shows no line and no curve
            table["sign"][link] = 0
            continue
        curves[link], forms[link] = bend.curve, forms[link] or "nonlinear"
        is_bend_larger = bend.gain > explained
        if is_spread or is_bend_larger or not bend.sign or not table["sign"][link]:  # a slope would mislead
            _drop_slopes(table, link)
            table["sign"][link] = 0 if is_spread else bend.sign * bend.is_significant
        if is_spread or is_bend_larger:
            table["lag"][link] = table["peak_lag"][link] = bend.curve.lag
        share = (explained + bend.gain) / (explained + fits.ssr[effects[link]] + NEGLIGIBLE)
        table["share"][link] = 0 if is_spread else share
        if bend.curve.lag and bend.gain > cleaner.get(effects[link], (0,))[0]:
            cleaner[effects[link]] = bend.gain, bend.resid
    for effect, (_, resid) in cleaner.items():  # or two effects of one curved cause would move together
        fits.resid[effect, fits.is_used[effect]] = resid
    return curves
