"""The kinds of file that can be saved. Light enough to check a name before the work starts."""

import os
from collections.abc import Sequence
from pathlib import Path

from causaltoolkit.errors import OptionError

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
SUFFIXES = (".csv", ".json", ".graphml", ".tex", ".md", ".html", *PICTURE_SUFFIXES)
TABLE_SUFFIXES = (".csv", ".html", *PICTURE_SUFFIXES)  # comparisons and rolling windows


def check_suffix(path: str | os.PathLike[str], allowed: Sequence[str]) -> str:
    """The suffix of `path` in lower case, or an error that lists the `allowed` ones."""
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise OptionError(f"Cannot save as {str(path)!r}. End the name in one of: {', '.join(allowed)}.")
    return suffix
