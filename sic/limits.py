"""The largest tables accepted. They lie far above real cohorts and stop a mistake from exhausting memory."""

MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
MAX_FILE_BYTES = 2_000_000_000


def check_size(n_rows: int, n_columns: int, name: str = "X", n_bytes: int = 0) -> None:
    """Raise `ValueError` if a table of this size is past a limit."""
    for found, limit, what in (
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
        (n_bytes, MAX_FILE_BYTES, "bytes"),
    ):
        if found > limit:
            raise ValueError(f"{name} has more than {limit:,} {what}, which is the limit. Use a part of it.")
