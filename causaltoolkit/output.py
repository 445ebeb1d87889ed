"""Writes a file whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from causaltoolkit.errors import DataError

AnyPath = str | os.PathLike[str]


def check_target(path: AnyPath, inputs: Iterable[AnyPath] = ()) -> Path:
    """Refuse a `path` that cannot be written, or that is one of the `inputs` under any name."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    with _plain_errors(path):
        if not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: the folder {target.parent} does not exist.")
        if not os.access(target.parent, os.W_OK):
            raise DataError(f"Cannot write {path}: the folder {target.parent} is read-only.")
        if not target.exists():
            return target
        if not target.is_file():
            raise DataError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        sources = (Path(source).expanduser() for source in inputs)
        if any(source.exists() and source.samefile(target) for source in sources):
            raise DataError(f"Cannot write {path}: it is one of the input files. Choose another name.")
        if not os.access(target, os.W_OK):
            raise DataError(f"Cannot write {path}: the file is read-only.")
    return target


@contextmanager
def whole_file(path: AnyPath, inputs: Iterable[AnyPath] = ()) -> Iterator[Path]:
    """Yield a draft's path. The draft replaces `path` only if the block ends without an error."""
    target = check_target(path, inputs)
    draft = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        with _plain_errors(path):
            yield draft
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _plain_errors(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
