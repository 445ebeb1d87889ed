"""Links that rest on the user's knowledge: required ones, and same-step associations that it orients."""

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.discovery.blocks import Blocks
from causaltoolkit.discovery.links import LinkTable
from causaltoolkit.discovery.prior import one_way, wanted_pairs, with_required
from causaltoolkit.effects.description import describe
from causaltoolkit.hookspec import MethodInfo
from causaltoolkit.options import Options

LEVEL_SHARE = 0.2  # of alpha: the method has had its own chance of a false link on the same pair


def with_prior_knowledge(
    info: MethodInfo, links: LinkTable, series: TimeSeries, prepared: TimeSeries, options: Options
) -> LinkTable:
    """The decided `links`, with a link of lag 0 for each association that has only one direction left."""
    if options.required:
        variables = np.take(
            links.names, Blocks.of(series, options).owners[prepared.positions_in(series.names)]
        )
        links = with_required(links, variables.tolist(), options)
    is_open = (
        one_way(wanted_pairs(links.names, options), links["required"]) & links["tested"] & ~links["adjacency"]
    )
    if options.min_lag or not is_open.any():
        return links
    together = np.zeros_like(is_open)
    for first, second, _, _, p_adjusted, _ in describe(info, links, series, prepared, options).same_step:
        together[links.names.index(first), links.names.index(second)] = (
            p_adjusted <= LEVEL_SHARE * options.level
        )
    oriented = is_open & (together | together.T)
    return links.with_links(oriented, within_step=True, oriented=True) if oriented.any() else links
