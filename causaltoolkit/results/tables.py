"""A table of links as DataFrames, with a row for each link or for each pair tested."""

from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.discovery.links import Cells, LinkTable


def named_ends(names: tuple[str, ...], cells: Cells) -> dict[str, Any]:
    """The columns `cause` and `effect`."""
    labels = np.array(names, dtype=object)
    return {
        "cause": pd.Series(labels[cells[-2]], dtype=str),
        "effect": pd.Series(labels[cells[-1]], dtype=str),
    }


def known_lags(links: LinkTable) -> np.ndarray:
    """Each pair's lag; NaN where it is not known."""
    return np.where(links["within_step"], 0, np.where(links["lags"] > 0, links["lags"], np.nan))


def edges_table(links: LinkTable, adjusted: np.ndarray, step_seconds: float | None) -> pd.DataFrame:
    cells = np.nonzero(links["adjacency"])
    lags = known_lags(links)[cells]

    def known(name: str) -> np.ndarray:
        return links[name][cells] if name in links else np.full(len(lags), np.nan)

    columns = named_ends(links.names, cells)
    columns |= {"lag": pd.array(lags, "Int64"), "score": known("scores")}
    columns |= {"sign": pd.array(known("signs"), "Int64"), "effect_size": known("effect_sizes")}
    if "forms" in links:
        columns["form"] = pd.Series([form or "linear" for form in known("forms")], dtype=str)
    if links.has_p_values:
        columns |= {"p_value": known("p_values"), "p_adjusted": adjusted[cells]}
    if "stability" in links:
        columns["stability"] = known("stability")
    columns |= {name: known(name) for name in ("estimate", "low", "high")}
    columns["peak_lag"] = pd.array(known("peak_lag"), "Int64")
    columns["delay"] = (lags * (step_seconds or np.nan) * 1e6).round().astype("timedelta64[us]")
    if "possibly_confounded" in links:  # results of the formats 1 and 2 lack it
        columns["possibly_confounded"] = known("possibly_confounded")
    if "total" in links:  # results of the formats 1 to 3 lack it
        is_decided = known("is_undecided") != 1
        times, rates = np.where(is_decided, [known("settles_after"), known("rate")], np.nan)
        for name in ("total", "total_low", "total_high"):
            columns[name] = np.where(np.isnan(times), np.nan, known(name))
        columns["settles_after"] = pd.array(times, "Int64")
        for name in ("rate", "rate_low", "rate_high") if np.isfinite(rates).any() else ():
            columns[name] = np.where(np.isnan(rates), np.nan, known(name))
    columns |= {name: known(name) for name in ("required", "oriented") if name in links}
    strongest_first = np.lexsort((-known("effect_sizes"), -known("scores")))
    return pd.DataFrame(columns).take(strongest_first).reset_index(drop=True)


def tests_table(links: LinkTable, adjusted: np.ndarray) -> pd.DataFrame:
    cells = np.nonzero(links["tested"])

    def known(name: str) -> np.ndarray:
        values = links[name][cells]
        return np.where(values == 0, np.nan, values)

    columns = named_ends(links.names, cells)
    columns |= {"statistic": known("statistics"), "df": known("df"), "df_resid": known("df_resid")}
    columns |= {"n": pd.array(known("n_obs"), "Int64"), "lags": pd.array(known("orders"), "Int64")}
    for name, matrix in (("p_value", links["p_values"]), ("p_adjusted", adjusted)):
        columns[name] = matrix[cells] if links.has_p_values else np.nan
    return pd.DataFrame(columns | {"score": links["scores"][cells], "link": links["adjacency"][cells]})
