"""The public data files: where they are kept, and fetching them when the user asks."""

import csv
import os
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

import pooch

from causaltoolkit.bench.data_sets import DataSet, Sample
from causaltoolkit.errors import DataError


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """For each file's name, its ``url`` and ``sha256``."""
    with Path(__file__).with_name("public_files.csv").open(encoding="utf-8") as listing:
        return {row["file"]: row for row in csv.DictReader(listing)}


def find_folder(name: str, files: Collection[str]) -> Path:
    """The folder that ``CAUSALTOOLKIT_DATA`` names, or else the user's cache.

    If that has none of the `files`, but a folder `name` in it or beside it has, it is the latter.
    """
    named = Path(os.environ.get("CAUSALTOOLKIT_DATA") or pooch.os_cache("causaltoolkit")).expanduser()
    for folder in (named, named / name, named.resolve().parent / name):
        if any((folder / file).is_file() for file in files):
            return folder
    return named


def data_folder() -> Path:
    return find_folder("public", catalogue())


def absent(names: Iterable[str]) -> list[str]:
    """Those of the files that are not in the data folder."""
    return [name for name in names if not (data_folder() / name).is_file()]


def public_file(name: str) -> Path:
    """The path of a file in the data folder, checked against its hash. Never touches the network."""
    path = data_folder() / name
    if absent([name]):
        raise DataError(f"{path} is missing. Run the harness with --download, or set CAUSALTOOLKIT_DATA.")
    if pooch.file_hash(str(path)) != catalogue()[name]["sha256"]:
        raise DataError(f"{path} is not the published file: its hash differs. Remove it and use --download.")
    return path


def public_data(name: str, read: Callable[..., Sample], *files: str) -> DataSet:
    """A data set of one sample, which `read` makes from the paths of these public files."""
    return DataSet(name, lambda *_: read(*map(public_file, files)), files=files)


def download(names: Iterable[str]) -> None:
    """Fetch the files that are absent. One that fails its hash is not kept."""
    pooch.get_logger().setLevel("WARNING")
    for name in absent(names):
        path, entry = data_folder() / name, catalogue()[name]
        try:
            pooch.retrieve(entry["url"], f"sha256:{entry['sha256']}", fname=path.name, path=path.parent)
        except (OSError, ValueError) as error:
            raise DataError(f"Cannot download {name} from {entry['url']}: {error}") from error
