"""A Result as JSON, and back. The file holds no measurements; docs/results.md gives its format."""

from __future__ import annotations

import json
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.data.reading.limits import MAX_ROWS
from causaltoolkit.data.series import Unit
from causaltoolkit.effects.findings import LINK_COLUMNS, SAME_STEP_COLUMNS, Curve, Effects, SameStep
from causaltoolkit.errors import DataError, ToolkitError
from causaltoolkit.evidence import BLANKS, Evidence, validate
from causaltoolkit.numerics.responses import Equations
from causaltoolkit.options import CORRECTIONS
from causaltoolkit.output import AnyPath
from causaltoolkit.ranges import Choice, Number
from causaltoolkit.results.provenance import Record
from causaltoolkit.results.result import Result

FORMAT, FORMAT_VERSION = "causaltoolkit result", 2
WHOLE_NUMBERS = ("effects", "variables", "lags", "df_resid", "cause", "effect")


def write_json(result: Result, path: Path) -> None:
    evidence, record, effects = result.evidence, result.record, result.effects
    matrices = {name: getattr(evidence, name) for name in BLANKS}
    matrices |= {"tested": result.pairs, "adjacency": result.links, "stability": result.survival}
    edges = result.edges.assign(delay=lambda table: table["delay"].dt.total_seconds()).astype(object)
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": result.method,
        "names": result.names,
        "edges": edges.where(edges.notna(), None).to_dict("records"),
        "same_step": result.same_step_check.columns,
        "notes": {
            "data": result.data_notes,
            "method": evidence.notes,
            "checks": result.same_step_check.notes,
        },
        "treatment": result.preparation,
        "settings": record.settings,
        "versions": record.versions,
        "data": {
            "files": record.files,
            "rows": record.n_rows,
            "runs": record.n_runs,
            "step_seconds": record.step_seconds,
        },
        "is_classifier": bool(evidence.is_classifier),
        "threshold": None if evidence.threshold is None else float(evidence.threshold),
        "matrices": {name: matrix for name, matrix in matrices.items() if matrix is not None},
        "effects": effects
        and vars(effects) | {"links": {name: _nulls(cells) for name, cells in effects.links.items()}},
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
        if is_ours and content["format_version"] <= FORMAT_VERSION:
            return _result_from(content, file.resolve())
    except OSError as error:
        raise DataError(f"Cannot open {path}: {error.strerror or error}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, ToolkitError) as error:
        raise DataError(
            f"{path} is not a whole saved result. result.save('name.json') writes one."
        ) from error
    if is_ours:
        raise DataError(
            f"{path} has result format {content['format_version']}. Upgrade causaltoolkit to open it."
        )
    raise DataError(f"{path} is not a saved result. result.save('name.json') writes one.")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return (value.astype(int) if value.dtype == bool and value.ndim else value).tolist()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _nulls(cells: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(cells), cells.astype(object), np.array(None))


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 2 added the effects, the treatment, the length of a step and the form of an association."""
    same_step = content["same_step"] | {"form": ["linear"] * len(content["same_step"]["first"])}
    data = content["data"] | {"step_seconds": None}
    return content | {
        "same_step": same_step,
        "data": data,
        "treatment": None,
        "effects": None,
        "threshold": None,
    }


def _result_from(content: dict[str, Any], file: Path) -> Result:
    if content["format_version"] == 1:
        content = _from_format_1(content)
    names, matrices, notes, data = (content[key] for key in ("names", "matrices", "notes", "data"))
    settings, method, treatment = content["settings"], str(content["method"]), content["treatment"]
    Choice(*CORRECTIONS)("correction", settings["correction"])

    def square(name: str, kind: type) -> np.ndarray:
        return np.array(matrices[name], dtype=kind).reshape(len(names), len(names))

    pairs, links = square("tested", bool), square("adjacency", bool)
    given = {name: matrices.get(name) for name in BLANKS} | {
        key: content[key] for key in ("is_classifier", "threshold")
    }
    evidence = validate(Evidence(**given, notes=tuple(notes["method"])), pairs, method)
    together = pd.DataFrame(content["same_step"])[list(SAME_STEP_COLUMNS)].astype(SAME_STEP_COLUMNS)
    step = data["step_seconds"] and Number(0)("step_seconds", data["step_seconds"])
    return Result(
        method=method,
        names=tuple(map(str, names)),
        pairs=pairs,
        evidence=evidence,
        links=links,
        survival=square("stability", float) if "stability" in matrices else None,
        effects=content["effects"] and _effects_from(content["effects"], int(links.sum())),
        same_step_check=SameStep(
            {str(name): together[name].tolist() for name in together}, tuple(notes["checks"])
        ),
        preparation=treatment and {name: tuple(map(str, steps)) for name, steps in treatment.items()},
        data_notes=tuple(notes["data"]),
        record=Record(
            settings,
            dict(content["versions"]),
            tuple(data["files"]),
            int(data["rows"]),
            int(data["runs"]),
            step,
        ),
        series=None,
        prepared=None,
        inputs=(file,),
    )


def _effects_from(content: dict[str, Any], n_links: int) -> Effects:
    def arrays(lists: dict[str, Any]) -> dict[str, Any]:
        return {
            name: np.array(cells, int if name in WHOLE_NUMBERS else float)
            if isinstance(cells, list)
            else cells
            for name, cells in lists.items()
        }

    effects = Effects(
        columns=tuple(map(str, content["columns"])),
        units=tuple(Unit(**unit) for unit in content["units"]),
        members={block: tuple(columns) for block, columns in content["members"].items()},
        equations=Equations(**arrays(content["equations"])),
        is_path=np.array(content["is_path"], bool),
        links=arrays(content["links"]),
        curves={int(link): Curve(**arrays(curve)) for link, curve in content["curves"].items()},
    )
    fit, size = effects.equations, len(effects.columns)
    columns = np.concatenate([fit.effects, fit.variables, effects.links["cause"], effects.links["effect"]])
    is_whole = (
        len(effects.units) == len(fit.df_resid) == size
        and fit.effects.shape
        == fit.variables.shape
        == fit.lags.shape
        == fit.params.shape
        == effects.is_path.shape
        and ((columns >= 0) & (columns < size)).all()
        and ((fit.lags >= 0) & (fit.lags <= MAX_ROWS)).all()
        and fit.cov.shape == ((np.bincount(fit.effects) ** 2).sum(),)
        and all(effects.links[name].shape == (n_links,) for name in LINK_COLUMNS)
    )
    if not is_whole:
        raise ValueError("the parts of the effects do not match")
    return effects
