"""The paper's Figures 2 and 3, from our own results."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from causaltoolkit import registry
from causaltoolkit.bench import systems
from causaltoolkit.bench.entrants import BASELINE
from causaltoolkit.bench.scoreboard import Scoreboard
from causaltoolkit.bench.suites.synthetic import LENGTHS, SYSTEMS
from causaltoolkit.output import whole_file

MARKERS = "osD^vP<X>*h"
N_COLOURS = 10  # in Matplotlib's cycle


def draw_all(scoreboard: Scoreboard, folder: Path) -> None:
    drawn = {"figure2": accuracy_against_length(scoreboard), "figure3": mmd_histograms(scoreboard.seeds[0])}
    for name, figure in drawn.items():
        with whole_file(folder / f"{name}.png") as draft:
            figure.savefig(draft, dpi=110)


def accuracy_against_length(scoreboard: Scoreboard) -> Figure:
    """Figure 2: a line for each method, with the spread as error bars."""
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    scores = [score for score in scoreboard.scores if score.table in SYSTEMS and score.value is not None]
    methods = list(dict.fromkeys(score.method for score in scores))
    lines = {}
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), SYSTEMS, strict=True):
        for number, method in enumerate(methods):
            points = [
                (int(score.column.removeprefix("T=")), score.value, score.spread or 0)
                for score in scores
                if (score.table, score.method) == (kind, method)
            ]
            dashes = "-" if number < N_COLOURS else "--"
            style = {"color": f"C{number}", "marker": MARKERS[number % len(MARKERS)], "linestyle": dashes}
            if method == BASELINE:
                style = {"color": "black", "marker": "", "linestyle": ":"}
            if points:
                lines[method] = axes.errorbar(*np.array(points).T, markersize=4, capsize=2, **style)
        axes.set(title=f"{kind.capitalize()} test", xlabel="Length", xscale="log", ylim=(0.2, 1.02))
        axes.set_xticks(LENGTHS, map(str, LENGTHS))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Three-way accuracy")
    if lines:
        labels = [method.replace("$", r"\$") for method in lines]
        figure.legend(lines.values(), labels, loc="outside right center", frameon=False)
    return figure


def mmd_histograms(seed: int, n_pairs: int = 30, length: int = 250) -> Figure:
    """Figure 3: the plug-in MMD² of both directions at every step of nonlinear test pairs, by true label."""
    rng, plug_in_mmd = np.random.default_rng(seed), registry.get("sigc").plugin.plug_in_mmd
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    titles = {"->": "X → Y", "<-": "X ← Y", "none": "No causation"}
    bins = np.linspace(-4, 1, 51).tolist()
    for axes, label in zip(figure.subplots(1, 3, sharey=True), systems.LABELS, strict=True):
        pairs = (systems.nonlinear_test_pair(length, label, rng) for _ in range(n_pairs))
        logs = np.log10(np.concatenate([plug_in_mmd(pair) for pair in pairs]).clip(1e-4, 10))
        axes.hist(logs[:, 0], bins, alpha=0.6, label="for Y, with and without X's past")
        axes.hist(logs[:, 1], bins, alpha=0.6, label="for X, with and without Y's past")
        axes.set(title=titles[label], xlabel="log₁₀ of MMD² / own-past error")
    figure.axes[0].set_ylabel("Steps")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return figure
