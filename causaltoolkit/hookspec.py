"""The contract between the core and a method: the one file a plugin author must read.

A plugin is a module, a class or an object with functions marked `@hookimpl`. It is announced in the
entry-point group ``causaltoolkit.methods`` under its name, or passed to `causaltoolkit.register`.
A hook may leave out the arguments that it does not need.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    import numpy as np

    from causaltoolkit.data.series import TimeSeries
    from causaltoolkit.learning.model_file import Model
    from causaltoolkit.options import Options
    from causaltoolkit.ranges import Range

hookspec = pluggy.HookspecMarker("causaltoolkit")
hookimpl = pluggy.HookimplMarker("causaltoolkit")


@dataclass(frozen=True)
class MethodInfo:
    """What the core must know about a method before it runs it.

    Attributes
    ----------
    name, summary
        The name that users type, and one line for ``causaltoolkit methods``.
    options
        The method's own options and their defaults. They arrive in ``options.extra``.
    training_options
        The same for the `train` hook.
    min_rows, max_rows, max_variables
        Size limits. The core refuses data outside them.
    uses_time_order
        False for a method that treats rows as independent draws.
    manages_gaps
        True for a method that itself keeps one column's gaps from costing other pairs their rows, as one
        that works pair by pair does. Any other is called once for each group of columns with like gaps.
    tests_blocks
        True for a method that writes one joint test into every cell of a pair of ``series.blocks``.
    lags_are_hints
        True if the method's `lags` only say where to look. The core's own fit then gives each link its lag.
    models_levels
        True for a method that models unit roots and fixed effects itself. The default preparation then
        removes seasons only.
    ranges
        For any of `options` and `training_options`, the values allowed: a `Whole`, `Number` or `Choice` from
        `causaltoolkit.ranges`. The core checks what users give against them.
    statistic
        Its name in a saved table. By default it is F if it has `df_resid`, and chi-square if only `df`.

    Examples
    --------
    >>> from causaltoolkit.ranges import Whole
    >>> info = MethodInfo("trees", "Boosted trees.", options={"depth": 4}, ranges={"depth": Whole(1, 12)})
    >>> info.min_rows
    10
    """

    name: str
    summary: str
    options: Mapping[str, Any] = field(default_factory=dict)
    training_options: Mapping[str, Any] = field(default_factory=dict)
    min_rows: int = 10
    max_rows: int | None = None
    max_variables: int | None = None
    uses_time_order: bool = True
    manages_gaps: bool = False
    tests_blocks: bool = False
    lags_are_hints: bool = False
    models_levels: bool = False
    ranges: Mapping[str, Range] = field(default_factory=dict)
    statistic: str = ""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Square arrays in the order of ``series.names``: row = cause, column = effect.

    Give `p_values` or `links`; all else is optional. The diagonal is ignored.

    Attributes
    ----------
    p_values
        Uncorrected. The core corrects them and decides at the user's ``alpha``.
    links
        The method's own yes or no, for a decision that is no test. It overrides `p_values`.
    scores
        Higher is more evidence. The default is ``-log10(p_values)``.
    is_classifier
        The scores are probabilities. Any `p_values` are then tail areas among unlinked simulations: they
        set the threshold, and users do not see them.
    lags, signs, effect_sizes, forms
        The delay in steps; +1, -1 or 0 for no single sign; the share of the effect's unexplained variance
        that the cause explains; and ``"linear"``, ``"nonlinear"`` or ``"variance"``. The core measures
        those that a method leaves out.
    notes
        Sentences for ``result.notes``.
    tested
        False for a pair that the method could not test. It is then no link and no part of the correction,
        and its other cells are ignored, so they may hold NaN.
    within_step
        True where the cause acts within one time step. The link's lag is then 0.
    statistics, df, df_resid, n_obs, orders
        For ``result.tests``: the test statistic, its degrees of freedom (`df_resid` is the second of an F
        statistic), the rows used and the number of lags. 0 stands for none.
    threshold
        For a classifier, the probability that a pair had to pass. The report states it.
    possibly_confounded
        True where a hidden driver of both variables could explain a link. By default the core decides.

    Examples
    --------
    The first of two variables drives the second, two steps later:

    >>> evidence = Evidence(p_values=np.array([[1, 1e-6], [0.4, 1]]), lags=np.array([[0, 2], [0, 0]]))
    >>> evidence.links is None  # so the core decides
    True
    """

    p_values: np.ndarray | None = None
    links: np.ndarray | None = None
    scores: np.ndarray | None = None
    is_classifier: bool = False
    lags: np.ndarray | None = None
    signs: np.ndarray | None = None
    effect_sizes: np.ndarray | None = None
    forms: np.ndarray | None = None
    notes: Sequence[str] = ()
    tested: np.ndarray | None = None
    within_step: np.ndarray | None = None
    statistics: np.ndarray | None = None
    df: np.ndarray | None = None
    df_resid: np.ndarray | None = None
    n_obs: np.ndarray | None = None
    orders: np.ndarray | None = None
    threshold: float | None = None
    possibly_confounded: np.ndarray | None = None


class CausalMethod:
    """The hooks. `describe` and `find_evidence` are required.

    Examples
    --------
    `register` shows a whole plugin. These are the hooks that it may have:

    >>> [name for name in vars(CausalMethod) if not name.startswith("_")]
    ['describe', 'find_evidence', 'train']
    """

    @hookspec(firstresult=True)
    def describe(self) -> MethodInfo:  # type: ignore[empty-body]
        """Return the method's name, summary, options and limits."""

    @hookspec(firstresult=True)
    def find_evidence(self, series: TimeSeries, options: Options, pairs: np.ndarray) -> Evidence:  # type: ignore[empty-body]
        """Return the evidence that each variable drives each other one.

        The core has read, checked and stationarized the data. It will correct for multiple tests and
        build the Result. Print nothing, and draw random numbers from ``options.seed`` only.

        Parameters
        ----------
        series
            At least two variables, each with mean 0 and variance 1, none constant or a copy of others.
            It may have gaps and several runs: ``series.windows(order)`` steps around both.
        options
            The shared options, and the method's own in ``options.extra``.
        pairs
            ``pairs[cause, effect]`` is True where the user wants an answer. Other cells are ignored, so a
            method may skip them to save time.
        """

    @hookspec(firstresult=True)
    def train(  # type: ignore[empty-body]
        self, examples: Sequence[tuple[TimeSeries, np.ndarray]] | None, options: Options
    ) -> Model:
        """Fit a learned method and return its model. It comes back later as ``options.model``.

        Parameters
        ----------
        examples
            The user's series, prepared as for `find_evidence`, each with its true links as a boolean
            ``[cause, effect]`` matrix. None asks for the method's own simulations.
        options
            ``seed``, ``n_jobs`` and ``progress``, and the training options in ``options.extra``.
        """
