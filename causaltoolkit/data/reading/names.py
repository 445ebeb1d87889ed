"""What a column's name says about its role. The values must always bear it out."""

import re
from functools import lru_cache

from causaltoolkit.data.reading.table import folded

_NAMES = {
    "date": "date dates datum fecha datetime timestamp yearmonth yyyymm yyyymmdd",
    "time": "time times t zeit zeitpunkt temps tiempo tempo data ds period step timestep timepoint epoch "
    "frame sample ms sec seconds minutes hours days weeks months years hhmm hhmmss clock uhrzeit",
    "year": "year yr yy yyyy fy fiscalyear jahr annee an ano anno jaar",
    "quarter": "quarter qtr quartal trimestre",
    "month": "month mon mo mm monat mois mes mese maand",
    "week": "week woche kw semaine semana",
    "day of year": "doy dayofyear yday jday julianday",
    "day": "day dy dd tag jour dia giorno dag",
    "weekday": "weekday dayofweek dow",
    "hour": "hour hh hr stunde heure hora",
    "minute": "minute",
    "second": "second",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# Words that may stand anywhere in a name. A "count" is weak evidence: "open_time", but also "wait_time".
_WORDS = {
    "date": r"date|datum|timestamp|datetime",
    "countdown": r"remaining|countdown|ago|until|rul|\w+s (left|to)|time (left|to)",
    "count": r"(unix)?time|ts|dt|unix|utc|epoch|stamp|at|created|elapsed|m?jd|year|month|week|day|hour|period"
    r"|step|round|lap|wave|beep|prompt|slot|interval|cycle|tick|iter(ation)?|seq(uence)?|game|match(day)?"
    r"|episode|generation|visit|occasion",
}
_UNIT = re.compile(r"[(\[].*|[_ /](s|ms|sec|min|h|utc)$")
_RUN = re.compile(
    r"(subj(ect)?|participant|patient|person|animal|mouse|trial|run|session|replicate|experiment|group"
    r"|country|entity|firm|company|station|site|id)([_ .]?(id|no|nr|number|name|code))?|.+[_ .]id"
)
ROW_NUMBERS = ("index", "id", "row", "obs", "no", "nr", "#", "rownames", "unnamed: 0")


@lru_cache(maxsize=16_384)
def time_kind(name: str) -> str | None:
    """The key of `_NAMES` or `_WORDS` that a name belongs to: "Time (s)" is a "time" and "Jahr" a "year"."""
    kind = _KINDS.get(re.sub(r"[\W_]", "", _UNIT.sub("", folded(name))))
    if kind or is_run_name(name):
        return kind
    return next((kind for kind, words in _WORDS.items() if has_word(name, words)), None)


def is_plainly_time(name: str) -> bool:
    """Whether nobody would expect a variable of this name, as they might of "wait_time" or "T"."""
    if _UNIT.sub("", name).strip() == "T":
        return False
    return time_kind(name) not in (None, "count", "countdown") or name.casefold() in ROW_NUMBERS


def has_word(name: str, pattern: str) -> bool:
    """Whether a word of `name` fits the pattern, as "time" does in "open_time" and "openTime"."""
    words = re.sub(r"[\W\d_]+", " ", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    return bool(re.search(rf"\b(?:{pattern})\b", words))


def is_run_name(name: str) -> bool:
    return bool(_RUN.fullmatch(folded(name)))
