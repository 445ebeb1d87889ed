"""The largest input that is accepted. Anything larger is refused before the work starts."""

from causaltoolkit.errors import DataError

MAX_ROWS = 20_000_000
MAX_VARIABLES = 10_000
MAX_CELLS = 250_000_000
MAX_FILE_BYTES = 2 * 10**9


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise DataError(f"{n_rows:,} rows are past the limit of {MAX_ROWS:,}. Analyse a part of them.")
    if n_columns > MAX_VARIABLES:
        raise DataError(
            f"{n_columns:,} columns are past the limit of {MAX_VARIABLES:,} variables. Pass fewer or, "
            "if time runs across the columns, transpose the data: rows must be time steps."
        )
    if n_rows * n_columns > MAX_CELLS:
        raise DataError(
            f"{n_rows:,} rows of {n_columns:,} columns are past the limit of {MAX_CELLS:,} values. "
            "Pass fewer rows or columns."
        )


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise DataError(
            f"The file's contents are past the limit of {MAX_FILE_BYTES / 1e9:g} GB. "
            "Save only the rows and columns that you need."
        )
