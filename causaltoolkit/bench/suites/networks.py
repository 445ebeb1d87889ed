"""Simulated networks from other fields: fMRI, gene regulation and a toy atmosphere."""

from functools import partial

from causaltoolkit.bench import metrics, public_data, systems
from causaltoolkit.bench.data_sets import recorded, simulated
from causaltoolkit.bench.suite import Suite, Table, across, by_metric

# Bussmann et al. (2021), in the order of public_data.DREAM3, and the mean.
NAVAR = (0.715, 0.682, 0.695, 0.599, 0.597, 0.658)


def build() -> Suite:
    lorenz = simulated("Lorenz-96", lambda rng, _: systems.lorenz96(rng), size=9, batch=1)
    netsim = [
        recorded(f"NetSim, {n}", partial(public_data.netsim, n), public_data.netsim_files(n))
        for n in public_data.NETSIM
    ]
    dream3 = {
        name: recorded(f"DREAM3, {name}", partial(public_data.dream3, name), public_data.dream3_files(name))
        for name in public_data.DREAM3
    }
    measures = {
        "AUROC": metrics.auroc,
        "link F1": metrics.link_f1,
        "macro-F1": metrics.macro_f1,
        "micro-F1": metrics.micro_f1,
        "reverse links": metrics.reverse_rate,
    }
    networks = (
        ("lorenz96", "Lorenz-96: F=40, 10 variables, 500 rows at step 0.1, noise 0.1", [lorenz]),
        ("netsim", f"NetSim: mean of {len(netsim)} recordings", netsim),
        ("dream3", "DREAM3: mean of 5 networks of 100 genes", list(dream3.values())),
    )
    tables = [Table(key, title, by_metric(measures, data_sets)) for key, title, data_sets in networks]
    each = Table(
        "dream3_auroc",
        "DREAM3: AUROC",
        across(metrics.auroc, dream3, mean="mean"),
        {"published: NAVAR-LSTM": dict(zip([*dream3, "mean"], NAVAR, strict=True))},
    )
    return Suite("networks", [*tables, each])
