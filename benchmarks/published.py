"""Runs the cells behind the manual's figures: ``python -m benchmarks.published ours|peers [FOLDER]``.

The samples are as many as about 20 processor minutes allow for our methods, and 10 for the outside tools.
"""

import time
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers import PRESET, register_peers
from causaltoolkit.bench.entrants import enter
from causaltoolkit.bench.runner import run_cells
from causaltoolkit.bench.suite import load_suite
from causaltoolkit.errors import ToolkitError
from causaltoolkit.options import Options


class Step(NamedTuple):
    """One run of the harness. Without `samples` each data set has its own number."""

    suite: str
    methods: str
    only: tuple[str, ...] = ()
    samples: int | None = None


NONLINEAR = "gc_gam gc_kernel mmd_test"
EVERY = f"auto gc_var {NONLINEAR} transfer_entropy sigc sigc_tri rcc"
PAIRS = ("linear pairs", "nonlinear pairs")
TRIPLES = ("chain", "common cause")
RECORDED = ("whole", "rivers", "yeast, joined")
WINDOWS = tuple(
    f"{name}, windows" for name in ("temperature", "radiation", "internet", "sun_spots", "river_runoff")
)
UNLINKED, PLANTED = ("unlinked, T=200",), ("planted", "variance link", "long delay", "cointegrated")

PLANS = {
    "ours": [
        Step("measured", "auto gc_var sigc sigc_tri rcc"),
        Step("measured", NONLINEAR, samples=150),
        Step("measured", "transfer_entropy", samples=60),
        Step("measured_networks", "auto gc_var sigc"),
        Step("real_world", EVERY, RECORDED),
        Step("real_world", "auto gc_var sigc", WINDOWS),
        Step("structural", "auto gc_var"),
        Step("structural", "gc_gam mmd_test", samples=6),
        Step("held_out", "auto gc_var"),
        Step("held_out", f"{NONLINEAR} sigc rcc", samples=6),
        Step("held_out", "sigc_tri transfer_entropy", samples=3),
        Step("networks", "auto gc_var"),
        Step("networks", "gc_gam mmd_test sigc", ("Lorenz-96", "NetSim"), 3),
        Step("synthetic", "auto sigc", PAIRS),
        Step("synthetic", "gc_var sigc_tri rcc", PAIRS, 300),
        Step("synthetic", f"{NONLINEAR} transfer_entropy", PAIRS, 135),
        Step("synthetic", "sigc:decision=most_probable rcc:decision=most_probable", PAIRS, 135),
        Step("synthetic", EVERY, TRIPLES, 60),
        Step("false_links", "auto gc_var sigc", (*UNLINKED, *PLANTED), 300),
        Step("false_links", NONLINEAR, (*UNLINKED, *PLANTED), 60),
    ],
    "peers": [
        Step("measured", "statsmodels_var varlingam pcmci_plus"),
        Step("measured_networks", "statsmodels_var varlingam"),
        Step("measured_networks", "pcmci_plus", ("pairs",)),  # three of the networks take it many minutes
        Step("structural", "statsmodels_var varlingam pcmci_plus", ("same step",)),
        Step("real_world", "statsmodels_var varlingam pcmci_plus", RECORDED),
        Step("networks", "statsmodels_var"),
        Step("networks", "varlingam pcmci_plus", ("Lorenz-96", "NetSim"), 3),
        Step("held_out", "statsmodels_var"),
        Step("held_out", "varlingam pcmci", samples=12),
        Step("synthetic", "statsmodels_var varlingam pcmci", PAIRS, 135),
        Step("synthetic", "statsmodels_var varlingam pcmci", TRIPLES, 60),
        Step("false_links", "statsmodels_var varlingam pcmci", (*UNLINKED, *PLANTED), 60),
        Step("structural", "statsmodels_var varlingam pcmci_plus", ("15 variables",), 6),
        Step("synthetic", "pcmci_cmiknn", ("nonlinear pairs, T=250",), 18),
    ],
}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.published", description=__doc__)
    parser.add_argument("plan", choices=PLANS)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("bench_results"))
    parser.add_argument("--methods", nargs="+", help="only these of the plan's methods")
    parser.add_argument("--suites", nargs="+", help="only these of the plan's suites")
    parser.add_argument("--n-jobs", type=int, default=1)
    asked = parser.parse_args()
    presets = dict.fromkeys(register_peers(with_cmiknn=True), PRESET)
    for suite, names, only, samples in PLANS[asked.plan]:
        methods = [name for name in names.split() if name in (asked.methods or [name])]
        if not methods or suite not in (asked.suites or [suite]):
            continue
        start = time.monotonic()
        try:
            chosen, entrants = load_suite(suite), enter(methods, presets)
            data_sets, folder = chosen.data_sets(only, samples), chosen.make_folder(asked.folder)
            run_cells(entrants, data_sets, folder, Options(n_jobs=asked.n_jobs), fresh=False)
            outcome = f"{time.monotonic() - start:.0f} s"
        except ToolkitError as error:  # such as recordings or a library that are not at hand
            outcome = f"left out. {error}"
        print(f"{suite}, {' '.join(methods)}: {outcome}", flush=True)


if __name__ == "__main__":
    main()
