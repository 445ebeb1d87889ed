"""The answer to "which series drives which": data, and views of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.effects.findings import SAME_STEP_COLUMNS, Effects, SameStep, unit_name
from causaltoolkit.errors import DataError, OptionError, unknown_name
from causaltoolkit.evidence import Evidence
from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.ranges import Whole, switch
from causaltoolkit.results.provenance import Record
from causaltoolkit.text import listed

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from causaltoolkit.output import AnyPath

USUAL_STEPS, MOST_STEPS = 20, 10_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The links that one method found. Print it, or read `edges`; in every matrix, row = cause.

    Tables are made on demand, and each is a copy that is yours to change. The examples of the members use
    the `result` below.

    Attributes
    ----------
    method, names
        The method's name and the variables'. A block is one variable.
    pairs, evidence, links, survival
        The plain arrays behind `tested`, `scores` and `p_values`, `adjacency` and `stability`.
    effects, same_step_check, preparation, data_notes
        The data behind `response`, `same_step`, `treatment` and `notes`.
    record, inputs
        The settings and the size of the data, and the files that `save` must not replace.
    series, prepared
        The data as they were read and as the method saw them; None in a result loaded from a file.

    Examples
    --------
    >>> import causaltoolkit as toolkit
    >>> noise = np.random.default_rng(1).normal(size=(600, 3))
    >>> weather = pd.DataFrame(noise, columns=["rain", "river", "wind"])
    >>> weather["river"] += 0.5 * weather["rain"].shift(2, fill_value=0)
    >>> result = toolkit.run("gc_var", weather)
    >>> result.names, result.direction("rain", "river")
    (('rain', 'river', 'wind'), '->')
    """

    method: str
    names: tuple[str, ...]
    pairs: np.ndarray
    evidence: Evidence
    links: np.ndarray
    survival: np.ndarray | None
    effects: Effects | None
    same_step_check: SameStep
    preparation: Mapping[str, tuple[str, ...]] | None
    data_notes: tuple[str, ...]
    record: Record
    series: TimeSeries | None
    prepared: TimeSeries | None
    inputs: tuple[Path, ...]

    @property
    def edges(self) -> pd.DataFrame:
        """One row for each link found, strongest first.

        `lag` is where the direct `response` begins (0: within the step), and `delay` is that as a time.
        `peak_lag` is where it is largest, `estimate` its size there, `sign` the sign of that, and `low` to
        `high` its 95% interval. `effect_size` is the share of the effect's otherwise unexplained variance
        that the cause explains. `form`, `p_value`, `p_adjusted` and `stability` are there if known.

        Examples
        --------
        >>> result.edges[["cause", "effect", "lag", "estimate", "low", "high"]].round(2)
          cause effect  lag  estimate   low  high
        0  rain  river    2      0.57  0.48  0.65
        """
        return self._edges.reset_index(drop=True)

    @property
    def tests(self) -> pd.DataFrame:
        """One row for each pair tested, whether it is a `link` or not. `save` writes it as .tex or .md.

        `statistic` has the degrees of freedom `df`, and `df_resid` too if it is an F. `n` counts the rows
        used and `lags` the lags. A cell is empty where the method has no such number.

        Examples
        --------
        >>> tests = toolkit.run("gc_var", weather, lag=2).tests
        >>> tests.loc[:1, ["cause", "effect", "df", "n", "lags", "link"]]
          cause effect   df    n  lags   link
        0  rain  river  2.0  598     2   True
        1  rain   wind  2.0  598     2  False
        """
        evidence, cells = self.evidence, np.nonzero(self.pairs)

        def known(matrix: np.ndarray | None, blank: float = 0) -> np.ndarray:
            values = np.full(len(cells[0]), np.nan) if matrix is None else matrix[cells]
            return np.where(values == blank, np.nan, values)

        return pd.DataFrame(
            self._ends(cells)
            | {
                "statistic": known(evidence.statistics),
                "df": known(evidence.df),
                "df_resid": known(evidence.df_resid),
                "n": pd.array(known(evidence.n_obs), "Int64"),
                "lags": pd.array(known(evidence.orders), "Int64"),
                "p_value": known(self._p_values, np.nan),
                "p_adjusted": known(self._adjusted, np.nan),
                "score": known(evidence.scores, np.nan),
                "link": self.links[cells],
            }
        )

    @property
    def treatment(self) -> pd.DataFrame:
        """One row for each column as it was read: the `steps` of its preparation, and its effects' `unit`.

        Examples
        --------
        >>> levels = weather.assign(rain=np.exp(weather["rain"].cumsum() / 100))
        >>> toolkit.run("gc_var", levels, transform={"rain": "log_diff"}).treatment["unit"].tolist()
        ['percent', 'its own', 'its own']
        """
        if self.preparation is None:
            raise DataError("This result was saved without a treatment table. Its notes say what was done.")
        units = (
            {} if self.effects is None else dict(zip(self.effects.columns, self.effects.units, strict=True))
        )
        rows = [
            (
                name in units,
                "; ".join(steps) or "left as it is",
                unit_name(units[name]) if name in units else "",
            )
            for name, steps in self.preparation.items()
        ]
        return pd.DataFrame(rows, pd.Index(self.preparation, name="column"), ["analysed", "steps", "unit"])

    @property
    def scores(self) -> pd.DataFrame:
        """Higher is more evidence: a probability for a classifier, and for most tests ``-log10(p)``.

        Examples
        --------
        >>> result.scores.stack().idxmax()
        ('rain', 'river')
        """
        return self._frame(self.evidence.scores)

    @property
    def adjacency(self) -> pd.DataFrame:
        """The decision: True where the row drives the column.

        Examples
        --------
        >>> result.adjacency.loc["rain"].tolist()
        [False, True, False]
        """
        return self._frame(self.links)

    @property
    def tested(self) -> pd.DataFrame:
        """False for the diagonal, for pairs that the method could not test, and for those ruled out.

        Controls, columns that were set aside and prior knowledge rule pairs out.

        Examples
        --------
        >>> toolkit.run("gc_var", weather, causes="rain").tested.sum(axis="columns").tolist()
        [2, 0, 0]
        """
        return self._frame(self.pairs)

    @property
    def p_values(self) -> pd.DataFrame | None:
        """Uncorrected, and 1 where not `tested`. None for a classifier, whose scores are probabilities.

        Examples
        --------
        >>> print(result.p_values.loc["rain", "river"] < 1e-10)
        True
        """
        return None if self._p_values is None else self._frame(self._p_values)

    @property
    def stability(self) -> pd.DataFrame | None:
        """The share of the ``bootstrap=N`` resamples in which each pair was a link, or None.

        Examples
        --------
        >>> print(toolkit.run("gc_var", weather, bootstrap=5).stability.loc["rain", "river"])
        1.0
        """
        return None if self.survival is None else self._frame(self.survival)

    @property
    def same_step(self) -> pd.DataFrame:
        """Pairs that move together within one step, and whose direction cannot be told.

        `correlation` is given the past and the other variables at that step. `form` is ``"nonlinear"`` if
        one of the two follows the size of the other. A link with lag 0 is in `edges` instead.

        Examples
        --------
        >>> stormy = weather.assign(wind=weather["wind"] + weather["rain"])
        >>> toolkit.run("gc_var", stormy).same_step[["first", "second", "correlation"]].round(1)
          first second  correlation
        0  rain   wind          0.7
        """
        columns = self.same_step_check.columns
        return pd.DataFrame(
            {name: pd.Series(columns[name], dtype=kind) for name, kind in SAME_STEP_COLUMNS.items()}
        )

    @property
    def notes(self) -> list[str]:
        """Every change made to the data, the method's remarks, and a warning of a hidden common driver.

        Examples
        --------
        >>> toolkit.run("gc_var", weather.assign(sun=1.0)).notes[0]
        "Set aside 'sun': it is constant."
        """
        return [*self.data_notes, *self.evidence.notes, *self.same_step_check.notes]

    @property
    def settings(self) -> dict[str, Any]:
        """Every option that shapes the answer, defaults included.

        Examples
        --------
        >>> result.settings["correction"]
        'fdr'
        """
        return dict(self.record.settings)

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the software that gave the answer.

        Examples
        --------
        >>> result.versions["numpy"] == np.__version__
        True
        """
        return dict(self.record.versions)

    @property
    def graph(self) -> nx.DiGraph:
        """Every variable as a node, and every link as an edge with the columns of `edges` as attributes.

        Examples
        --------
        >>> list(result.graph.edges(data="lag"))
        [('rain', 'river', 2)]
        """
        import networkx as nx

        graph = nx.DiGraph(method=self.method)
        graph.add_nodes_from(self.names)
        for link in self._edges.to_dict("records"):
            known = {str(name): value for name, value in link.items() if pd.notna(value)}
            graph.add_edge(known.pop("cause"), known.pop("effect"), **known)
        return graph

    def direction(self, first: str | int, second: str | int) -> str:
        """Which way the links between two variables run.

        Parameters
        ----------
        first, second : str or int
            Names or positions.

        Returns
        -------
        str
            ``"->"``, ``"<-"``, ``"<->"`` or ``"none"``.

        Examples
        --------
        >>> result.direction("river", "rain"), result.direction(0, 2)
        ('<-', 'none')
        """
        a, b = self._position(first), self._position(second)
        return ("none", "->", "<-", "<->")[int(self.links[a, b]) + 2 * int(self.links[b, a])]

    def response(
        self,
        cause: str | int,
        effect: str | int,
        steps: int | None = None,
        *,
        cumulative: bool = False,
        direct: bool = False,
    ) -> pd.DataFrame:
        """The change in `effect`, lag by lag, after `cause` is one unit higher for one step.

        Units are the columns' own, or percent for a column that was logged. Differences are undone.

        Parameters
        ----------
        cause, effect : str or int
            Names or positions. Of a block, name one column.
        steps : int, optional
            The last lag. The default is 20, or more after a long delay.
        cumulative : bool, default False
            Add up the lags, which gives the response to a lasting rise.
        direct : bool, default False
            Hold all other variables, and the cause's later values, fixed. By default the change travels
            along all links found, and lingers in the cause as its own past predicts: an impulse response.

        Returns
        -------
        DataFrame
            By lag from 0: `estimate`, and the 95% interval from `low` to `high`. All three are 0 where no
            found path leads from `cause` to `effect`. A curved link shows its average slope.

        Raises
        ------
        DataError
            If a column was set aside, the rows were too few, or the result was saved in format 1.

        References
        ----------
        Lütkepohl (2005), New Introduction to Multiple Time Series Analysis, sections 2.3.2 and 3.7.

        Examples
        --------
        >>> result.response("rain", "river", steps=2).round(2).loc[2].to_dict()
        {'estimate': 0.57, 'low': 0.48, 'high': 0.65}
        """
        effects = self._fitted("responses")
        first, second = self._one_column(cause), self._one_column(effect)
        if not effects.equations.df_resid[second]:
            raise DataError(f"{effects.columns[second]!r} has too few complete rows for a response.")
        if steps is None:
            steps = max(
                USUAL_STEPS, int(np.nan_to_num(effects.links["peak_lag"]).max(initial=0)) + USUAL_STEPS // 2
            )
        else:
            steps = Whole(0, MOST_STEPS)("steps", steps)
        with np.errstate(over="ignore", invalid="ignore"):  # an explosive system may pass all bounds
            rows = effects.response(
                first, second, steps, switch("cumulative", cumulative), switch("direct", direct)
            )
        return pd.DataFrame(rows.T + 0.0, pd.RangeIndex(steps + 1, name="lag"), ["estimate", "low", "high"])

    def spectrum(self, cause: str | int, effect: str | int) -> pd.DataFrame:
        """Geweke's Granger causality by frequency, given the other variables.

        It fits a vector autoregression to the prepared data, of the order `lag` or else by AIC. Any pair
        has a spectrum, whether it is a link or not.

        Parameters
        ----------
        cause, effect : str or int
            Names or positions, of variables or of blocks.

        Returns
        -------
        DataFrame
            By frequency: `causality`, and the `threshold` that an unlinked pair passes at any frequency with
            probability `alpha`. Frequencies are in Hz given ``sampling_rate``, and else in cycles a step.
            ``attrs`` holds that `unit` and the `order`.

        Raises
        ------
        DataError
            If a column was set aside, or the result was loaded from a file, which holds no series.

        References
        ----------
        Geweke (1984), Journal of the American Statistical Association 79(388).

        Examples
        --------
        >>> spectrum = toolkit.run("gc_var", weather, sampling_rate=100).spectrum("rain", "river")
        >>> print(spectrum.index[-1], (spectrum["causality"] > spectrum["threshold"]).all())
        50.0 True
        """
        from causaltoolkit.effects.spectrum import FREQUENCIES, granger_spectrum

        if self.prepared is None:
            raise DataError("A saved result does not hold the series. Run the analysis again for a spectrum.")
        causes, effects, settings = self._columns(cause), self._columns(effect), self.record.settings
        if set(causes) & set(effects):
            raise OptionError("A spectrum needs two different variables.")
        causality, threshold, order = granger_spectrum(
            self.prepared, self._fitted("spectra"), causes, effects, settings
        )
        rate = settings["sampling_rate"]
        table = pd.DataFrame(
            {"causality": causality, "threshold": threshold},
            pd.Index(FREQUENCIES * (rate or 1), name="frequency"),
        )
        table.attrs = {"unit": "Hz" if rate else "cycles a step", "order": order}
        return table

    def plot(
        self,
        kind: str = "both",
        cause: str | int | None = None,
        effect: str | int | None = None,
        **options: Any,
    ) -> Figure:
        """Draw the result.

        Parameters
        ----------
        kind : str, default "both"
            ``"graph"``, ``"heatmap"``, ``"both"``, ``"series"``, ``"response"`` or ``"spectrum"``.
        cause, effect : str or int, optional
            For the last two, the pair to draw. The default is the strongest links.
        **options
            For ``"response"``, the options of `response`. Here a link's default is ``direct=True``.

        Returns
        -------
        Figure
            A notebook shows it. In a script, call ``matplotlib.pyplot.show()``.

        Examples
        --------
        >>> result.plot("response").axes[0].get_title()
        'rain → river'
        """
        from causaltoolkit.report import result_view
        from causaltoolkit.report.canvas import show

        return show(result_view.drawing(self, kind, cause, effect, **options))

    def save(self, path: AnyPath) -> Path:
        """Write the kind of file that the suffix names, whole or not at all, and never over an input.

        Parameters
        ----------
        path : str or Path
            ``.csv`` for `edges`; ``.tex`` or ``.md`` for `tests`; ``.graphml`` for `graph`; ``.html`` for a
            report; ``.png``, ``.svg`` or ``.pdf`` for a picture; ``.json`` for `load_result`.

        Returns
        -------
        Path

        Examples
        --------
        >>> result.save("table.tex").name
        'table.tex'
        """
        from causaltoolkit.report.saving import save_result

        return save_result(self, path)

    def __repr__(self) -> str:
        from causaltoolkit.report import result_view

        return result_view.summary(self)

    def _repr_html_(self) -> str:
        from causaltoolkit.report import result_view

        return result_view.page(self, for_notebook=True)

    @property
    def _p_values(self) -> np.ndarray | None:
        return None if self.evidence.is_classifier else self.evidence.p_values

    @cached_property
    def _adjusted(self) -> np.ndarray | None:
        p_values = self._p_values
        return None if p_values is None else adjust(p_values, self.pairs, self.record.settings["correction"])

    @cached_property
    def _edges(self) -> pd.DataFrame:
        """Indexed by each link's place in `effects.links`."""
        evidence, found = self.evidence, np.nonzero(self.links)
        unknown, measured = np.full(len(found[0]), np.nan), {} if self.effects is None else self.effects.links

        def cells(matrix: np.ndarray | None) -> np.ndarray:
            return unknown if matrix is None else matrix[found]

        lags = np.where(
            (cells(evidence.lags) > 0) | (cells(evidence.within_step) == 1), cells(evidence.lags), np.nan
        )
        columns = self._ends(found) | {
            "lag": pd.array(lags, "Int64"),
            "score": cells(evidence.scores),
            "sign": pd.array(cells(evidence.signs), "Int64"),
            "effect_size": cells(evidence.effect_sizes),
        }
        if evidence.forms is not None:
            columns["form"] = pd.Series([form or "linear" for form in evidence.forms[found]], dtype=str)
        optional = {"p_value": self._p_values, "p_adjusted": self._adjusted, "stability": self.survival}
        columns |= {name: matrix[found] for name, matrix in optional.items() if matrix is not None}
        columns |= {name: measured.get(name, unknown) for name in ("estimate", "low", "high")}
        columns["peak_lag"] = pd.array(measured.get("peak_lag", unknown), "Int64")
        columns["delay"] = (
            (lags * (self.record.step_seconds or np.nan) * 1e6).round().astype("timedelta64[us]")
        )
        order = np.lexsort((-cells(evidence.effect_sizes), -cells(evidence.scores)))
        return pd.DataFrame(columns).take(order)

    def _ends(self, cells: tuple[np.ndarray, ...]) -> dict[str, Any]:
        names = np.array(self.names, dtype=object)
        return {
            "cause": pd.Series(names[cells[0]], dtype=str),
            "effect": pd.Series(names[cells[1]], dtype=str),
        }

    def _frame(self, matrix: np.ndarray | None) -> pd.DataFrame:
        causes = pd.Index(self.names, name="cause")
        return pd.DataFrame(matrix, causes, causes.rename("effect"), copy=True)

    def _position(self, variable: str | int) -> int:
        if str(variable) in self.names:
            return self.names.index(str(variable))
        if isinstance(variable, int | np.integer) and 0 <= variable < len(self.names):
            return int(variable)
        raise OptionError(unknown_name("variable", variable, self.names))

    def _fitted(self, wanted: str) -> Effects:
        if self.effects is None:
            raise DataError(
                f"This result was saved in format 1, which holds no {wanted}. Run the analysis again."
            )
        return self.effects

    def _columns(self, variable: str | int) -> list[int]:
        """The prepared columns of a variable, of a block, or of one of a block's columns."""
        effects = self._fitted("responses")
        is_column = variable in effects.columns and variable not in self.names
        name = str(variable) if is_column else self.names[self._position(variable)]
        members = effects.members.get(name, [name])
        if columns := [effects.columns.index(member) for member in members if member in effects.columns]:
            return columns
        raise DataError(f"{name!r} is a control or was set aside, so it has no effects.")

    def _one_column(self, variable: str | int) -> int:
        first, *others = self._columns(variable)
        if others:
            members = listed([repr(self._fitted("responses").columns[column]) for column in (first, *others)])
            raise OptionError(f"{variable!r} is a block, which has no single unit. Name one of {members}.")
        return first
