"""A Result as JSON, and back. The file holds no measurements; docs/results.md gives its format."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causaltoolkit.errors import DataError, ToolkitError
from causaltoolkit.evidence import BLANKS, Evidence, validate
from causaltoolkit.inference.same_step import COLUMNS, SameStep
from causaltoolkit.options import CORRECTIONS
from causaltoolkit.output import AnyPath
from causaltoolkit.report.record import Record
from causaltoolkit.result import Result

FORMAT, FORMAT_VERSION = "causaltoolkit result", 1


def write_json(result: Result, path: Path) -> None:
    evidence = result.evidence
    matrices = {name: getattr(evidence, name) for name in BLANKS}
    matrices |= {"tested": result.pairs, "adjacency": result.links, "stability": result.survival}
    edges = result.edges.astype(object)
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": result.method,
        "names": result.names,
        "edges": edges.where(edges.notna(), None).to_dict("records"),
        "same_step": result.same_step.to_dict("list"),
        "notes": {
            "data": result.data_notes,
            "method": evidence.notes,
            "checks": result.same_step_check.notes,
        },
        "settings": result.settings,
        "versions": result.versions,
        "data": {"files": result.record.files, "rows": result.record.n_rows, "runs": result.record.n_runs},
        "is_classifier": bool(evidence.is_classifier),
        "matrices": {name: _rows(matrix) for name, matrix in matrices.items() if matrix is not None},
    }
    # A line for each key: short enough at the top to read, and no indentation on a million numbers.
    dump = partial(json.dumps, allow_nan=False, separators=(",", ":"))
    lines = ",\n".join(f"{dump(key)}: {dump(value)}" for key, value in content.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def load_result(path: AnyPath) -> Result:
    """Read back a Result that ``result.save("name.json")`` wrote, in this release or an earlier one."""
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


def _rows(matrix: np.ndarray) -> list[list[Any]]:
    return (matrix.astype(int) if matrix.dtype == bool else matrix).tolist()


def _result_from(content: dict[str, Any], file: Path) -> Result:
    names, matrices, notes, data = (content[key] for key in ("names", "matrices", "notes", "data"))
    if content["settings"]["correction"] not in CORRECTIONS:
        raise ValueError("unknown correction")

    def square(name: str, kind: type) -> np.ndarray:
        return np.array(matrices[name], dtype=kind).reshape(len(names), len(names))

    pairs, method = square("tested", bool), str(content["method"])
    arrays = {name: matrices.get(name) for name in BLANKS}
    evidence = Evidence(**arrays, is_classifier=content["is_classifier"], notes=tuple(notes["method"]))
    together = pd.DataFrame(content["same_step"])[list(COLUMNS)].astype(COLUMNS)
    return Result(
        method=method,
        names=tuple(map(str, names)),
        pairs=pairs,
        evidence=validate(evidence, pairs, method),
        links=square("adjacency", bool),
        survival=square("stability", float) if "stability" in matrices else None,
        record=Record(content["settings"], tuple(data["files"]), int(data["rows"]), int(data["runs"])),
        series=None,
        prepared=None,
        inputs=(file,),
        data_notes=tuple(notes["data"]),
        find_same_step=partial(SameStep, together, tuple(notes["checks"])),
        find_versions=dict(content["versions"]).copy,
    )
