"""A table as it stands in the user's file, which can say where each of its cells came from."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sic.cohort.spelling import counted, name_key
from sic.data import listing


def row_list(rows: np.ndarray | Sequence[int]) -> str:
    """`row 7` or `rows 7, 9, 12`."""
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows)}"


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def among(texts: pa.Array | pa.ChunkedArray, spellings: Collection[str]) -> np.ndarray:
    """Which texts are one of these lower-case spellings, in any case."""
    return pc.is_in(pc.utf8_lower(texts), pa.array(spellings)).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Sheet:
    """The cells below a file's header.

    Attributes
    ----------
    source : str
        The file's name.
    cells : dict
        An Arrow array per column: text, or numbers where the file's format has types.
    rows : ndarray
        The row numbers that a spreadsheet shows for the file.
    separator, decimal : str or None
        The field separator of a text file, and its decimal mark if that is known.
    unnamed : set of str
        The names given to columns that have none.
    skipped : sequence of int
        The empty rows between the header and the last row.
    remarks : list of str
        What the user should be told about the reading. Readers of columns add to it.
    """

    source: str
    cells: dict[str, pa.ChunkedArray]
    rows: np.ndarray
    separator: str | None = None
    decimal: str | None = None
    unnamed: frozenset[str] = frozenset()
    skipped: Sequence[int] = ()
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.cells:
            names[name_key(name)].append(name)
        return dict(names)

    def matches(self, name: str) -> list[str]:
        """The column of exactly this name, or else those that differ from it only in spelling."""
        return [name] if name in self.cells else self._names_by_key.get(name_key(name), [])

    def column(self, name: str) -> "Column":
        """The one column that `name` means."""
        found = self.matches(name)
        if len(found) > 1:
            raise ValueError(f"{self.source}: {name!r} could be column {' or '.join(map(repr, found))}.")
        if not found:
            close = difflib.get_close_matches(name_key(name), self._names_by_key, n=1, cutoff=0.75)
            guess = f" Did you mean {self._names_by_key[close[0]][0]!r}?" if close else ""
            present = listing(map(quoted, self.cells), most=30)
            raise ValueError(f"{self.source} has no column {name!r}.{guess} Its columns are {present}.")
        return Column(self, found[0])

    def names(self, typed: Iterable[str]) -> list[str]:
        """The file's spelling of names that the user typed, singly or joined by commas."""
        parts = (part for name in typed for part in ([name] if self.matches(name) else name.split(",")))
        return list(dict.fromkeys(self.column(part).name for part in parts if part))

    def filter(self, keep: np.ndarray) -> "Sheet":
        """The rows where `keep` is true."""
        if keep.all():
            return self
        kept = pa.table(self.cells).filter(keep)
        return replace(self, cells=dict(zip(self.cells, kept.columns)), rows=self.rows[keep])

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Column:
    """One column of a sheet."""

    sheet: Sheet
    name: str

    @property
    def cells(self) -> pa.ChunkedArray:
        """Text or numbers, with nulls for empty cells."""
        return self.sheet.cells[self.name]

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """Each cell as text, without padding."""
        cells = self.cells
        if pa.types.is_floating(cells.type):
            numbers = cells.to_numpy()
            cells = pa.chunked_array([pa.array(numbers, from_pandas=True)])
            if not (np.abs(numbers) > 2**53).any() and not (numbers % 1 > 0).any():
                cells = cells.cast(pa.int64())  # or a long identifier would be written as 1.2e+10
        return pc.utf8_trim_whitespace(cells.cast(pa.string()))

    @cached_property
    def distinct(self) -> tuple[np.ndarray, pa.Array]:
        """A code for each row, and the text of each code. An empty cell has the text ""."""
        encoded = self.text.fill_null("").combine_chunks().dictionary_encode()
        return encoded.indices.to_numpy(), encoded.dictionary

    def rewritten(self, cells: pa.ChunkedArray) -> "Column":
        """The same place in the file, with other cells."""
        return Column(replace(self.sheet, cells={self.name: cells}), self.name)

    def values_in(self, where: np.ndarray) -> list[str]:
        """The different texts in some rows, in order of appearance."""
        return pc.unique(self.text.filter(where).fill_null("")).to_pylist()

    def about(self, problem: str, where: np.ndarray | None = None) -> str:
        """A sentence that names the file, the column and the rows of a mask."""
        rows = "" if where is None else f" in {row_list(self.sheet.rows[where])}"
        return f"{self.sheet.source}: column {self.name!r} {problem}{rows}."

    def holding(self, where: np.ndarray) -> str:
        """A sentence that quotes the cells of some rows."""
        return self.about(f"has {listing(map(quoted, self.values_in(where)), most=3)}", where)


def missing_remark(column: Column, missing: np.ndarray) -> str:
    """`3 missing, written as 'n/a'`, or "" if nothing is missing."""
    if not missing.any():
        return ""
    count = int(missing.sum())
    written = [] if count == column.cells.null_count else list(filter(None, column.values_in(missing)))
    how = f", reading {listing(map(quoted, written), most=3)} as missing" if written else ""
    return f"{counted(count, 'value')} missing{how}"
