"""Systems that Granger's assumptions do not fit: links within one step, sensor noise, hidden drivers."""

from functools import partial

from causaltoolkit.bench import metrics, systems
from causaltoolkit.bench.data_sets import simulated
from causaltoolkit.bench.suite import ScoreTable, across, by_metric

LENGTH = 500
SAME_STEP = {"F1": metrics.link_f1, "found": metrics.found_within_step, "lag 0": metrics.given_lag_0}
# The sensor noise, in standard deviations of the signal, and the share of pairs with a hidden driver.
OBSCURED = {"clear": (0.0, 0.0), "sensor noise": (1.0, 0.0), "hidden drivers": (0.0, 0.5), "both": (1.0, 0.5)}


def tables() -> list[ScoreTable]:
    same_step, obscured = [], {}
    for noise in ("Gaussian", "skewed or flat"):
        draw = partial(systems.structural_var, LENGTH, noise == "Gaussian")
        data = simulated(f"same step, {noise}", draw, size=60, batch=6)
        same_step += by_metric(SAME_STEP, data, prefix=f"{noise}: ")
    for kind, (sensor_noise, confounded) in OBSCURED.items():
        draw = partial(systems.obscured_var, LENGTH, sensor_noise, confounded)
        obscured[kind] = simulated(f"15 variables, {kind}", draw, size=15, batch=1)
    title = f"Six variables, T={LENGTH}, by noise: link F1; same-step links found; of those, given lag 0"
    return [
        ScoreTable("same_step", title, same_step),
        ScoreTable("obscured", f"15 variables, T={LENGTH}: link F1", across(metrics.link_f1, obscured)),
        ScoreTable("obscured_auroc", f"15 variables, T={LENGTH}: AUROC", across(metrics.auroc, obscured)),
    ]
