"""Finds real recordings, which may not be redistributed."""

import os
from pathlib import Path

import pytest


def real_data(name):
    """The path `name` in or beside the folder that ``CAUSALTOOLKIT_DATA`` names. Skips the test if absent."""
    if named := os.environ.get("CAUSALTOOLKIT_DATA"):
        folder = Path(named).expanduser().resolve()
        for path in (folder / name, folder.parent / name):
            if path.exists():
                return path
    pytest.skip(f"CAUSALTOOLKIT_DATA leads to no {name}")
