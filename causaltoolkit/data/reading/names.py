"""What a column's name says about its role. The values must always bear it out."""

import re
from functools import lru_cache

from causaltoolkit.data.reading.table import plain

_NAMES = {
    "date": "date dates datum fecha datetime timestamp yearmonth yyyymm yyyymmdd",
    "time": "time times t zeit zeitpunkt temps tiempo tempo data ds period step timestep timepoint epoch "
    "frame sample ms sec seconds minutes hours days weeks months years",
    "year": "year yr yyyy fy fiscalyear jahr annee an ano anno jaar",
    "quarter": "quarter qtr quartal trimestre",
    "month": "month mon mo mm monat mois mes mese maand",
    "week": "week woche kw semaine semana",
    "day of year": "doy dayofyear yday",
    "day": "day dy dd tag jour dia giorno dag",
    "weekday": "weekday dayofweek dow",
    "hour": "hour hh hr stunde heure hora",
    "minute": "minute",
    "second": "second",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_UNIT = re.compile(r"[(\[].*|[_ /](s|ms|sec|min|h|utc)$")
_DATE_WORD = re.compile(r"(^|[\W_])(date|datum|timestamp)($|[\W_])")
_RUN = re.compile(
    r"(subj(ect)?|participant|patient|person|animal|mouse|trial|run|session|replicate|experiment|group"
    r"|country|entity|firm|company|station|site|id)([_ .]?(id|no|nr|number|name|code))?|.+[_ .]id"
)
_ROW_NUMBERS = ("index", "id", "row", "obs", "no", "nr", "#", "rownames", "unnamed: 0")


@lru_cache(maxsize=4096)
def time_kind(name: str) -> str | None:
    """The key of `_NAMES` that a name belongs to: "Time (s)" is a "time" and "Jahr" a "year"."""
    kind = _KINDS.get(re.sub(r"[\W_]", "", _UNIT.sub("", plain(name))))
    return kind or ("date" if _DATE_WORD.search(plain(name)) else None)


def is_run_name(name: str) -> bool:
    return bool(_RUN.fullmatch(plain(name)))


def is_row_number_name(name: str) -> bool:
    return name.casefold() in _ROW_NUMBERS
