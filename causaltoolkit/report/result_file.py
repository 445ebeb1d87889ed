"""A Result as JSON, and back. The file holds no measurements; docs/results.md gives its format."""

import json
from dataclasses import fields
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.limits import MAX_ROWS
from causaltoolkit.data.series import Unit
from causaltoolkit.discovery.links import BLANKS, DECISION, ESTIMATES, EVIDENCE, TOTALS, LinkTable
from causaltoolkit.discovery.validation import validate
from causaltoolkit.effects import same_step
from causaltoolkit.effects.description import Description
from causaltoolkit.effects.equations import Equations
from causaltoolkit.effects.responses import Curve, Effects
from causaltoolkit.errors import DataError, ToolkitError
from causaltoolkit.hookspec import Evidence
from causaltoolkit.options import CORRECTIONS
from causaltoolkit.output import AnyPath
from causaltoolkit.ranges import Choice, Number
from causaltoolkit.results.provenance import Provenance
from causaltoolkit.results.result import Result

FORMAT, FORMAT_VERSION = "causaltoolkit result", 4  # 3 had no totals, and 2 no marks on links
HOW_TO_SAVE = "result.save('name.json') writes one."
DATA_KEYS = {"files": "files", "rows": "n_rows", "runs": "n_runs", "step_seconds": "step_seconds"}
DATA_KEYS |= {"period": "period", "statistic": "statistic"}
# These matrices are stored for the links alone, row by row of the adjacency matrix.
LINK_KEYS = {"cause": "cause_column", "effect": "effect_column"} | {name: name for name in ESTIMATES | TOTALS}
MOST_COLUMNS = 8  # with more, the equations behind the responses of unlinked pairs would swell the file
WHOLE_NUMBERS = ("effects", "variables", "lags", "widths", "df_resid", "cause", "effect")


def write_json(result: Result, path: Path) -> None:
    described, provenance, links = result.description, result.provenance, result.description.links
    edges = result.edges.assign(delay=lambda table: table["delay"].dt.total_seconds()).astype(object)
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": result.method,
        "names": result.names,
        "edges": edges.where(edges.notna(), None).to_dict("records"),
        "same_step": result.same_step.to_dict("list"),
        "notes": {"data": described.data_notes, "method": links.notes, "checks": described.warnings},
        "treatment": provenance.treatment,
        "settings": provenance.settings,
        "versions": provenance.versions,
        "data": {key: getattr(provenance, name) for key, name in DATA_KEYS.items()},
        "is_classifier": links.is_classifier,
        "threshold": None if links.threshold is None else float(links.threshold),
        "matrices": {name: links[name] for name in EVIDENCE | DECISION if name in links},
        "effects": described.effects and _stored_effects(described.effects, links),
    }
    # A line for each key: short enough at the top to read, and no indentation on a million numbers.
    dump = partial(json.dumps, allow_nan=False, separators=(",", ":"), default=_plain)
    lines = ",\n".join(f"{dump(key)}: {dump(value)}" for key, value in content.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def load_result(path: AnyPath) -> Result:
    """Read back a Result that ``result.save("name.json")`` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    Result
        It does all that the original did, except draw the series and fit a spectrum.

    Raises
    ------
    DataError
        If the file is no saved result, is damaged, or comes from a later release.

    Examples
    --------
    >>> load_result(result.save("result.json")).edges.equals(result.edges)
    True
    """
    file = Path(path).expanduser()
    try:
        content = json.loads(file.read_bytes())
        is_ours = content["format"] == FORMAT
        if is_ours and (version := content["format_version"]) <= FORMAT_VERSION:
            return _result_from(content, file.resolve())
    except OSError as error:
        raise DataError(f"Cannot open {path}: {error.strerror or error}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ToolkitError) as error:
        raise DataError(f"{path} is not a whole saved result. {HOW_TO_SAVE}") from error
    if is_ours:
        raise DataError(f"{path} has result format {version}. Upgrade causaltoolkit to open it.")
    raise DataError(f"{path} is not a saved result. {HOW_TO_SAVE}")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return (value.astype(int) if value.dtype == bool and value.ndim else value).tolist()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _stored_effects(effects: Effects, links: LinkTable) -> dict[str, Any]:
    columns = {
        key: links[name][links["adjacency"]]
        for key, name in LINK_KEYS.items()
        if name in links or name not in TOTALS
    }
    ends = zip(columns["cause"], columns["effect"], strict=True)
    curves = {link: effects.curves[pair] for link, pair in enumerate(ends) if pair in effects.curves}
    nulled = {key: np.where(np.isfinite(cells), cells, np.array(None)) for key, cells in columns.items()}
    return vars(effects) | {"curves": curves, "links": nulled, "with_link": _unlinked_fits(effects)}


def _unlinked_fits(effects: Effects) -> list[list] | None:
    """A cause, an effect and their equation, for each pair without a link. Older formats have None."""
    if effects.with_link is None:
        return None
    pairs = permutations(range(len(effects.columns)), 2) if len(effects.columns) <= MOST_COLUMNS else ()
    fits = [[*pair, effects.with_link(*pair)] for pair in pairs if not effects.is_linked(*pair)]
    return [fit for fit in fits if fit[-1] is not None]


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 2 added the effects, the treatment, the length of a step and the form of an association."""
    content["same_step"]["form"] = ["linear"] * len(content["same_step"]["first"])
    content["data"]["step_seconds"] = None
    return content | dict.fromkeys(["treatment", "effects", "threshold"])


def _from_format_3(content: dict[str, Any]) -> dict[str, Any]:
    """Format 4 added bins of lags, usual changes, the fits of unlinked pairs, and two labels for tables."""
    if effects := content["effects"]:
        effects["equations"]["widths"] = [1] * len(effects["equations"]["lags"])
        effects |= {"changes": [1] * len(effects["columns"]), "with_link": None}
    content["data"] |= {"period": "", "statistic": ""}
    return content


def _result_from(content: dict[str, Any], file: Path) -> Result:
    if content["format_version"] == 1:
        content = _from_format_1(content)
    if content["format_version"] <= 3:
        content = _from_format_3(content)
    notes, data, treatment = content["notes"], content["data"], content["treatment"]
    Choice(*CORRECTIONS)("correction", content["settings"]["correction"])
    provenance = Provenance(
        content["settings"],
        dict(content["versions"]),
        tuple(data["files"]),
        int(data["rows"]),
        int(data["runs"]),
        data["step_seconds"] and Number(0)("step_seconds", data["step_seconds"]),
        inputs=(file,),
        period=str(data["period"]),
        statistic=str(data["statistic"]),
        treatment=treatment and {name: tuple(map(str, steps)) for name, steps in treatment.items()},
    )
    links, effects = _links_from(content), None
    if content["effects"]:
        links, effects = _with_effects(links, content["effects"])
    together = pd.DataFrame(content["same_step"])[list(same_step.COLUMNS)].astype(same_step.COLUMNS)
    rows = list(together.itertuples(index=False, name=None))
    description = partial(Description, links, effects, rows, list(notes["checks"]), list(notes["data"]))
    return Result(str(content["method"]), links, provenance, description)


def _links_from(content: dict[str, Any]) -> LinkTable:
    names, matrices = tuple(map(str, content["names"])), content["matrices"]

    def square(name: str) -> np.ndarray:
        return np.array(matrices[name], type(BLANKS[name])).reshape(len(names), len(names))

    given: dict = {name: matrices.get(name) for name in EVIDENCE} | {
        "notes": tuple(content["notes"]["method"])
    }
    evidence = Evidence(**given, is_classifier=content["is_classifier"], threshold=content["threshold"])
    links = validate(evidence, names, square("tested"), content["method"])
    return links.with_matrices(
        **{name: square(name) for name in DECISION if name == "adjacency" or name in matrices}
    )


def _with_effects(links: LinkTable, content: dict[str, Any]) -> tuple[LinkTable, Effects]:
    stored, size, unlinked = _arrays(content["links"]), len(content["columns"]), content["with_link"]
    ends = list(zip(stored["cause"].tolist(), stored["effect"].tolist(), strict=True))
    fits = {(cause, effect): _equations(fit, size) for cause, effect, fit in unlinked or ()}
    effects = Effects(
        columns=tuple(map(str, content["columns"])),
        units=tuple(Unit(**unit) for unit in content["units"]),
        members={block: tuple(columns) for block, columns in content["members"].items()},
        equations=_equations(content["equations"], size),
        is_path=np.array(content["is_path"], bool),
        curves={ends[int(link)]: Curve(**_arrays(curve)) for link, curve in content["curves"].items()},
        changes=tuple(map(float, content["changes"])),
        with_link=None if unlinked is None else partial(_looked_up, fits),
    )
    cells, keys = (
        np.nonzero(links["adjacency"]),
        [key for key in LINK_KEYS if key in stored or key not in TOTALS],
    )
    is_whole = (
        len(effects.units) == len(effects.changes) == size
        and effects.is_path.shape == effects.equations.effects.shape
        and np.isin(ends, range(size)).all()
        and all(stored[key].shape == cells[0].shape for key in keys)
    )
    if not is_whole:
        raise ValueError("the parts of the effects do not match")
    return links.with_cells(cells, {LINK_KEYS[key]: stored[key] for key in keys}), effects


def _looked_up(fits: dict[tuple[int, int], Equations], cause: int, effect: int) -> Equations | None:
    return fits.get((cause, effect))


def _equations(content: dict[str, Any], size: int) -> Equations:
    fit = Equations(**_arrays(content))
    is_whole = (
        len(fit.df_resid) == size
        and all(
            array.shape == fit.effects.shape for array in (fit.variables, fit.lags, fit.widths, fit.params)
        )
        and np.isin([fit.effects, fit.variables], range(size)).all()
        and ((fit.lags >= 0) & (fit.widths > 0) & (fit.lags + fit.widths <= MAX_ROWS)).all()
        and fit.cov.shape == ((np.bincount(fit.effects) ** 2).sum(),)
    )
    if not is_whole:
        raise ValueError("the parts of the equations do not match")
    return fit


def _arrays(content: dict[str, Any]) -> dict[str, Any]:
    lists = {name: cells for name, cells in content.items() if isinstance(cells, list)}
    return content | {
        name: np.array(cells, int if name in WHOLE_NUMBERS else float) for name, cells in lists.items()
    }
