"""Systems that Granger's assumptions do not fit: links within one step, sensor noise, hidden drivers."""

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import DataSet, simulated
from causaltoolkit.bench.suite import Column, Suite, Table, across

LENGTH = 500
# The sensor noise, in standard deviations of the signal, and the share of pairs with a hidden driver.
OBSCURED = {"clear": (0.0, 0.0), "sensor noise": (1.0, 0.0), "hidden drivers": (0.0, 0.5), "both": (1.0, 0.5)}


def build() -> Suite:
    measures = {"F1": metrics.link_f1, "found": metrics.found_within_step, "lag 0": metrics.given_lag_0}
    same_step = [
        Column(f"{noise}: {heading}", metric, [_same_step(noise)])
        for noise in ("Gaussian", "skewed or flat")
        for heading, metric in measures.items()
    ]
    obscured = {kind: _obscured(kind) for kind in OBSCURED}
    tables = [
        Table(
            "same_step",
            f"Six variables, T={LENGTH}, by noise: link F1; same-step links found; of those, given lag 0",
            same_step,
        ),
        Table("obscured", f"15 variables, T={LENGTH}: link F1", across(metrics.link_f1, obscured)),
        Table("obscured_auroc", f"15 variables, T={LENGTH}: AUROC", across(metrics.auroc, obscured)),
    ]
    return Suite("structural", tables)


def _same_step(noise: str) -> DataSet:
    return simulated(
        f"same step, {noise}",
        lambda rng, _: systems.structural_var(LENGTH, noise == "Gaussian", rng),
        size=60,
        batch=6,
    )


def _obscured(kind: str) -> DataSet:
    return simulated(
        f"15 variables, {kind}",
        lambda rng, _: systems.obscured_var(LENGTH, *OBSCURED[kind], rng),
        15,
        batch=1,
    )
