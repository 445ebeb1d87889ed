"""The answer to "which series drives which": views of one table of links."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.prior import position
from causaltoolkit.effects import same_step
from causaltoolkit.effects.description import Description
from causaltoolkit.effects.responses import unit_name
from causaltoolkit.effects.spectrum import granger_spectrum
from causaltoolkit.errors import DataError, OptionError
from causaltoolkit.numerics.p_values import adjust
from causaltoolkit.ranges import Whole, switch
from causaltoolkit.results.answer import Answer
from causaltoolkit.results.cleaned import cleaned_frame, fitted_var
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.tables import edges_table, tests_table

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure
    from statsmodels.tsa.vector_ar.var_model import VARResultsWrapper

USUAL_STEPS, MOST_STEPS = 20, 10_000


class Result(Answer):
    """The links that one method found. Print it, or read `edges`; in every matrix, row = cause.

    Tables are made on demand, and each is a copy that is yours to change. The effects are fitted when they
    are first needed. The examples of the members use the `result` below.

    Attributes
    ----------
    method, names
        The method's name and the variables'. A block is one variable.
    provenance
        What went into the analysis.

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

    def __init__(
        self, method: str, links: LinkTable, provenance: Provenance, describe: Callable[[], Description]
    ) -> None:
        self.method, self.names, self.provenance = method, links.names, provenance
        self._links, self._describe = links, describe

    @cached_property
    def description(self) -> Description:
        """The plain data behind the tables: all that a report or a file is made from.

        Examples
        --------
        >>> print(result.description.link("rain", "river")["lags"])
        2
        """
        return self._describe()

    @property
    def edges(self) -> pd.DataFrame:
        """One row for each link found, strongest first.

        `total` is what a lasting rise of one unit in the cause does to the effect in the end, with the other
        variables held fixed. `total_low` to `total_high` is its 95% interval, and `settles_after` counts the
        steps until it is nearly reached. All four are empty where the data show no end or no sign. An effect
        that keeps growing has a `rate` for each step instead. `sign` is the total's where that is clear.

        `lag` is where the direct `response` begins (0: within the step), and `delay` is that as a time.
        `peak_lag` is where it is largest, `estimate` its size there, and `low` to `high` its 95% interval.
        `effect_size` is the share of the effect's otherwise unexplained variance that the cause explains.
        `possibly_confounded` is True where a hidden driver of both variables could give the same data.
        `form`, `p_value`, `p_adjusted`, `stability`, `required` and `oriented` are there if known.

        Examples
        --------
        >>> result.edges[["cause", "effect", "lag", "estimate", "low", "high"]].round(2)
          cause effect  lag  estimate   low  high
        0  rain  river    2      0.57  0.48  0.65
        """
        return self._edges.copy()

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
        return tests_table(self._links, self._adjusted)

    @property
    def treatment(self) -> pd.DataFrame:
        """One row for each column as it was read: the `steps` of its preparation, and its effects' `unit`.

        Examples
        --------
        >>> levels = weather.assign(rain=np.exp(weather["rain"].cumsum() / 100))
        >>> toolkit.run("gc_var", levels, transform={"rain": "log_diff"}).treatment["unit"].tolist()
        ['percent', 'its own', 'its own']
        """
        treatment, effects = self.provenance.treatment, self.description.effects
        if treatment is None or effects is None:
            raise DataError("This result was saved without a treatment table. Its notes say what was done.")
        units = dict(zip(effects.columns, map(unit_name, effects.units), strict=True))
        rows = [
            (name in units, "; ".join(steps) or "left as it is", units.get(name, ""))
            for name, steps in treatment.items()
        ]
        return pd.DataFrame(rows, pd.Index(treatment, name="column"), ["analysed", "steps", "unit"])

    @property
    def cleaned(self) -> pd.DataFrame:
        """The data that were analysed, in the columns' own units; `treatment` says what was done to them.

        A column that was logged holds natural logarithms, and one that was differenced its changes.

        Examples
        --------
        >>> np.allclose(result.cleaned, weather)
        True
        """
        return cleaned_frame(*self.provenance.data("the cleaned data"))

    @property
    def scores(self) -> pd.DataFrame:
        """Higher is more evidence: a probability for a classifier, and for most tests ``-log10(p)``.

        Examples
        --------
        >>> result.scores.stack().idxmax()
        ('rain', 'river')
        """
        return self._frame("scores")

    @property
    def adjacency(self) -> pd.DataFrame:
        """The decision: True where the row drives the column.

        Examples
        --------
        >>> result.adjacency.loc["rain"].tolist()
        [False, True, False]
        """
        return self._frame("adjacency")

    @property
    def tested(self) -> pd.DataFrame:
        """False for the diagonal, for pairs that the method could not test, and for those ruled out.

        Controls, columns that were set aside and prior knowledge rule pairs out.

        Examples
        --------
        >>> toolkit.run("gc_var", weather, causes="rain").tested.sum(axis="columns").tolist()
        [2, 0, 0]
        """
        return self._frame("tested")

    @property
    def p_values(self) -> pd.DataFrame | None:
        """Uncorrected, and 1 where not `tested`. None for a classifier, whose scores are probabilities.

        Examples
        --------
        >>> print(result.p_values.loc["rain", "river"] < 1e-10)
        True
        """
        return self._frame("p_values") if self._links.has_p_values else None

    @property
    def stability(self) -> pd.DataFrame | None:
        """The share of the ``bootstrap=N`` resamples in which each pair was a link, or None.

        Examples
        --------
        >>> print(toolkit.run("gc_var", weather, bootstrap=5).stability.loc["rain", "river"])
        1.0
        """
        return self._frame("stability") if "stability" in self._links else None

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
        rows = self.description.same_step
        columns = {
            name: pd.Series([row[place] for row in rows], dtype=kind)
            for place, (name, kind) in enumerate(same_step.COLUMNS.items())
        }
        return pd.DataFrame(columns)

    @property
    def notes(self) -> list[str]:
        """Every change made to the data, the method's remarks, and a warning of a hidden common driver.

        Examples
        --------
        >>> toolkit.run("gc_var", weather.assign(sun=1.0)).notes[0]
        "Set aside 'sun': it is constant."
        """
        return [*self.description.data_notes, *self._links.notes, *self.description.warnings]

    @property
    def settings(self) -> dict[str, Any]:
        """Every option that shapes the answer, defaults included.

        Examples
        --------
        >>> result.settings["correction"]
        'fdr'
        """
        return dict(self.provenance.settings)

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the software that gave the answer.

        Examples
        --------
        >>> result.versions["numpy"] == np.__version__
        True
        """
        return dict(self.provenance.versions)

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
        a, b, found = position(self.names, first), position(self.names, second), self._links["adjacency"]
        if found[a, b]:
            return "<->" if found[b, a] else "->"
        return "<-" if found[b, a] else "none"

    def response(
        self,
        cause: str | int,
        effect: str | int,
        steps: int | None = None,
        *,
        cumulative: bool = False,
        direct: bool = False,
        imposed: bool = False,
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
        imposed : bool, default False
            Set the cause from outside, so that it neither lingers nor reacts, and let the change travel along
            all links. With `cumulative`, this is the effect of a lasting rise through all paths.

        Returns
        -------
        DataFrame
            By lag from 0: `estimate`, and the 95% interval from `low` to `high`. For a pair that is no
            link, it comes from a fit in which it is one. A curved link shows its average slope.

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
        effects = self.description.fitted()
        first, second = self.description.column_of(cause), self.description.column_of(effect)
        if not effects.equations.df_resid[second]:
            raise DataError(f"{effects.columns[second]!r} has too few complete rows for a response.")
        if steps is None:
            links = self.description.links
            latest_peak = int(np.nan_to_num(links["peak_lag"][links["adjacency"]]).max(initial=0))
            steps = max(USUAL_STEPS, latest_peak + USUAL_STEPS // 2)
        else:
            steps = Whole(0, MOST_STEPS)("steps", steps)
        cumulative, direct = switch("cumulative", cumulative), switch("direct", direct)
        with np.errstate(over="ignore", invalid="ignore"):  # an explosive system may pass all bounds
            rows = effects.response(first, second, steps, cumulative, direct, switch("imposed", imposed))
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
        _, prepared = self.provenance.data("a spectrum")
        causes, effects = self.description.columns_of(cause), self.description.columns_of(effect)
        if set(causes) & set(effects):
            raise OptionError("A spectrum needs two different variables.")
        return granger_spectrum(prepared, self.description, causes, effects, self.settings)

    def to_statsmodels(self) -> VARResultsWrapper:
        """The vector autoregression of all variables in `cleaned`, as statsmodels fits it.

        It has orthogonal responses, the variance decomposition, checks of the residuals and forecasts. Its
        order is `lag`, or else chosen by AIC, up to `max_lag` if that was given.

        Returns
        -------
        statsmodels.tsa.vector_ar.var_model.VARResults

        Raises
        ------
        DataError
            If the data have several runs or gaps, which statsmodels cannot fit, or too few rows.

        Examples
        --------
        >>> var = result.to_statsmodels()
        >>> var.k_ar, var.fevd(5).decomp.shape
        (2, (3, 5, 3))
        """
        return fitted_var(*self.provenance.data("a vector autoregression"), self.settings)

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
            ``"graph"``, ``"heatmap"``, ``"both"``, ``"lags"``, ``"series"``, ``"response"`` or
            ``"spectrum"``.
        cause, effect : str or int, optional
            For the last two, the pair to draw. The default is the strongest links.
        **options
            For ``"response"``, the options of `response`. Here a link's default is ``direct=True``.
            For a graph, ``width="effect"`` draws each arrow as wide as its effect is large.

        Returns
        -------
        Figure
            A notebook shows it. In a script, call ``matplotlib.pyplot.show()``.

        Examples
        --------
        >>> result.plot("response").axes[0].get_title()
        'rain → river'
        """
        from causaltoolkit.report.canvas import show

        return show(self._view().drawing(self, kind, cause, effect, **options))

    @cached_property
    def _adjusted(self) -> np.ndarray:
        return adjust(self._links["p_values"], self._links["tested"], self.provenance.settings["correction"])

    @cached_property
    def _edges(self) -> pd.DataFrame:
        return edges_table(self.description.links, self._adjusted, self.provenance.step_seconds)

    def _frame(self, matrix: str) -> pd.DataFrame:
        causes = pd.Index(self.names, name="cause")
        return pd.DataFrame(self._links[matrix], causes, causes.rename("effect"), copy=True)
