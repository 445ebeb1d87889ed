"""One benchmark from start to finish: run what is missing, then score all that the folder holds."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from causaltoolkit import registry
from causaltoolkit.bench import downloads, runner, suites
from causaltoolkit.bench.entrants import Presets, enter
from causaltoolkit.bench.plugin_files import register_from
from causaltoolkit.bench.scoreboard import Scoreboard
from causaltoolkit.bench.suite import Suite, load_suite
from causaltoolkit.bench.suites import own
from causaltoolkit.errors import OptionError
from causaltoolkit.options import DataOptions, Options, split_options
from causaltoolkit.output import AnyPath
from causaltoolkit.ranges import Whole


def run(
    suite: str | None = None,
    methods: Any = None,
    *,
    data: Any = None,
    truth: Any = None,
    plugins: AnyPath | Sequence[AnyPath] = (),
    only: str | Sequence[str] = (),
    samples: int | None = None,
    seed: int = 0,
    seeds: int = 3,
    retrain: int = 0,
    out: AnyPath | None = None,
    fresh: bool = False,
    download: bool = False,
    n_jobs: int = 1,
    presets: Presets | None = None,
    **reading: Any,
) -> Scoreboard:
    """Score methods on series whose links are known.

    Parameters
    ----------
    suite
        ``"measured"``, ``"real_world"``, ``"synthetic"``, ``"false_links"``, ``"held_out"``,
        ``"structural"`` or ``"networks"``.
    methods
        Names, with options as in ``"gc_var:max_lag=3"``, or plugins as `causaltoolkit.register` takes them.
        The default is every registered method. An empty list only scores what `out` holds.
    data, truth
        In place of a suite: anything that `causaltoolkit.run` reads, and its links. They are a truth file, a
        list of ``(cause, effect)``, or a dict of such lists under ``"links"`` and ``"absent"``.
    plugins
        Files or modules whose methods are registered first.
    only
        Run only the data sets with one of these phrases in their name.
    samples, seed, seeds
        The number of simulated series in a cell, the first seed, and how many seeds share them.
    retrain
        Also score this many newly trained models of each learned method.
    out, fresh
        The folder that keeps answers and tables, and whether to run again what it holds. By default
        nothing is kept.
    download
        Fetch the public files that the suite lacks.
    n_jobs
        The number of workers; -1 for all cores.
    presets
        Default options, by the method's name.
    **reading
        The options for reading `data`.

    Returns
    -------
    Scoreboard
        It prints as the tables, and ``to_frame()`` has a row for each figure.

    Examples
    --------
    >>> results = run("false_links", ["gc_var"], only="cointegrated", samples=3)
    >>> results.to_frame().set_index("method")["value"].to_dict()
    {'gc_var': 1.0, 'always no causation': 0.0}
    """
    chosen, options = choose_suite(suite, data, truth, reading), Options(seed=seed, n_jobs=n_jobs)
    all_seeds = range(options.seed, options.seed + Whole(1)("seeds", seeds))
    data_sets = chosen.data_sets(_listed(only), samples, all_seeds)
    Whole(0)("retrain", retrain)
    for source in _listed(plugins):
        register_from(source)
    entrants = enter(registry.methods() if methods is None else _listed(methods), presets or {}, retrain)
    if download:
        downloads.download(name for data_set in data_sets for name in data_set.files)
    with TemporaryDirectory() if out is None else nullcontext(str(Path(out))) as name:
        folder = Path(name).expanduser()
        if entrants:
            runner.run_cells(entrants, data_sets, chosen.make_folder(folder), options, fresh)
        scoreboard = Scoreboard(chosen, folder, all_seeds)
    if out is not None:
        scoreboard.save(folder)
        if chosen.name == "synthetic":
            from causaltoolkit.bench import paper_figures  # Matplotlib is slow to load

            paper_figures.draw_all(scoreboard, folder)
    return scoreboard


def choose_suite(name: str | None, data: Any, truth: Any, reading: dict[str, Any]) -> Suite:
    """The suite of this name, or one made of the user's data."""
    how_to_read, others = split_options(reading, {})
    if others != Options():
        raise OptionError("A method's options follow its name, as in 'gc_var:max_lag=3'.")
    if name and data is None and truth is None and how_to_read == DataOptions():
        return load_suite(name)
    if data is not None and truth is not None and not name:
        return own.build(data, truth, how_to_read)
    raise OptionError(f"Give either --suite ({', '.join(suites.NAMES)}), or --data and --truth.")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
