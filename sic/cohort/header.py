"""Which of a file's first rows names the columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sic.cohort.spelling import name_key, tidy
from sic.data import listing
from sic.limits import check_size

SEARCHED_ROWS = 100


@dataclass(frozen=True)
class Header:
    """A row that may be the header. `separator` and `lines_read` describe it in a text file."""

    cells: Sequence[str]
    row: int
    separator: str | None = None
    lines_read: int = 0

    def shortfall(self, wanted: Sequence[str]) -> int:
        """How many of the wanted columns the row lacks."""
        if not (absent := set(wanted) - set(self.cells)):
            return 0
        return len(set(map(name_key, absent)) - set(map(name_key, self.cells)))


def find_header(candidates: Iterable[Header], wanted: Sequence[str], source: str) -> Header | None:
    """The first row that has every wanted name; failing that, the likeliest, for an error to quote."""
    best, best_rank = None, (len(wanted) + 1, 0)
    for candidate in candidates:
        check_size(0, len(candidate.cells), source)
        filled = sum(bool(cell.strip()) for cell in candidate.cells)
        rank = (candidate.shortfall(wanted), -filled)
        if filled and rank < best_rank:
            best, best_rank = candidate, rank
            if rank[0] == 0:
                break
    return best


def column_names(header: Header, source: str) -> tuple[list[str], frozenset[str]]:
    """A name for every column, and which of these names were made up."""
    given = [tidy(cell) for cell in header.cells]
    names = [name or f"(column {position})" for position, name in enumerate(given, 1)]
    if repeated := [repr(name) for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"{source}: the header in row {header.row} has more than one column named {listing(repeated)}. "
            "Give each column its own name."
        )
    return names, frozenset(names) - frozenset(given)
