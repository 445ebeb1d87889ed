"""Real recordings whose causal direction is known: pairs from the Tuebingen database.

Cite Mooij, Peters, Janzing, Zscheischler & Schölkopf, JMLR 17(32), 2016 when you use them.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from causaltoolkit.errors import OptionError, unknown_name

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Example:
    """One shipped pair.

    `number` is its number in the database, `in_paper` marks the five that Chikahara & Fujino (2018) used,
    and `in_time_order` is False where the rows are not time steps.
    """

    name: str
    number: int
    cause: str
    effect: str
    in_paper: bool = False
    in_time_order: bool = True


CATALOGUE = {
    pair.name: pair
    for pair in (
        Example("temperature", 69, "outside_temperature", "inside_temperature", in_paper=True),
        Example("radiation", 77, "solar_radiation", "temperature", in_paper=True),
        Example("internet", 68, "open_connections", "bytes_sent", in_paper=True),
        Example("sun_spots", 72, "sunspot_area", "temperature_anomaly", in_paper=True),
        Example("river_runoff", 93, "precipitation", "runoff", in_paper=True, in_time_order=False),
        Example("indoor", 48, "outdoor_temperature", "indoor_temperature"),
        Example("ozone_1", 49, "temperature", "ozone"),
        Example("ozone_2", 50, "temperature", "ozone"),
        Example("ozone_3", 51, "temperature", "ozone"),
        Example("co2_flux_1", 81, "temperature", "co2_flux"),
        Example("co2_flux_2", 82, "temperature", "co2_flux"),
        Example("co2_flux_3", 83, "temperature", "co2_flux"),
        Example("electricity", 96, "temperature", "electricity_load"),
    )
}


def example(name: str) -> pd.DataFrame:
    """The named pair of `CATALOGUE`, with the cause in the first column.

    Case, spaces, ``-`` and ``_`` in the name do not matter.

    Examples
    --------
    >>> list(example("radiation"))
    ['solar_radiation', 'temperature']
    """
    import pandas as pd  # the command line lists the catalogue without loading pandas

    for known in CATALOGUE:
        if _letters(known) == _letters(name):
            return pd.read_csv(Path(__file__).with_name(f"{known}.csv.gz"), dtype=float)
    raise OptionError(unknown_name("example", name, CATALOGUE))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, str(name).lower()))
