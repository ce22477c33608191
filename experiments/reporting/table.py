"""A finished table, and the forms in which it is written."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

GAP = "n/a"
LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def number(value: float, spec: str = ".3f") -> str:
    """A formatted number, or the gap mark."""
    return GAP if pd.isna(value) else format(value, spec)


def mean_and_sd(mean: float, sd: float, starred: bool = False) -> str:
    return GAP if pd.isna(mean) else f"{mean:.3f}{'*' if starred else ''} ({sd:.3f})"


@dataclass(frozen=True)
class Table:
    """Cells that are already text. The frame's named index becomes the first columns."""

    name: str
    caption: str
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, caption: str, rows: list[dict[str, str]], keys: int, notes: list[str]) -> "Table":
        """From one dict a row, whose first `keys` items name the row."""
        frame = pd.DataFrame(rows).fillna("")
        return cls(name, caption, frame.set_index(list(frame.columns[:keys])), [n for n in notes if n])

    def text(self) -> str:
        """For a terminal."""
        header, *rows = self._lines()
        widths = [max(map(len, column)) for column in zip(header, *rows)]
        lines = ["   ".join(map(str.ljust, line, widths)).rstrip() for line in (header, *rows)]
        notes = [textwrap.fill(note, 110) for note in self.notes]
        return "\n".join([self.caption, "", *lines, "", *notes]).rstrip()

    def markdown(self) -> str:
        header, *rows = ([_markdown(cell) for cell in line] for line in self._lines())
        keys = self.frame.index.nlevels
        rule = ["---"] * keys + ["--:"] * (len(header) - keys)
        grid = "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))
        notes = "\n".join(f"- {_markdown(note)}" for note in self.notes)
        return "\n\n".join(filter(None, [f"**{_markdown(self.caption)}**", grid, notes]))

    def latex(self) -> str:
        header, *rows = (" & ".join(map(_latex, line)) + r" \\" for line in self._lines())
        columns = "l" * self.frame.index.nlevels + "r" * self.frame.shape[1]
        lines = [
            r"% Needs \usepackage{adjustbox, booktabs}",
            r"\begin{table}\centering",
            rf"\caption{{{_latex(self.caption)}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{columns}}}",
            *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
            r"\end{tabular}",
            r"\end{adjustbox}",
            rf"\par\smallskip\raggedright\footnotesize {_latex(' '.join(self.notes))}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def write(self, folder: Path) -> None:
        """The CSV and LaTeX files. Markdown goes on the suite's page."""
        self.frame.to_csv(folder / f"{self.name}.csv", lineterminator="\n")
        (folder / f"{self.name}.tex").write_text(self.latex(), encoding="utf-8")

    def _lines(self) -> Iterable[list[str]]:
        flat = self.frame.reset_index()
        if self.frame.index.nlevels > 1:  # name each group of rows once
            flat.iloc[flat.iloc[:, 0].duplicated().to_numpy(), 0] = ""
        return [list(flat.columns), *flat.to_numpy().tolist()]


def _markdown(text: str) -> str:
    return re.sub(r"[\\*|<\[`]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(LATEX_ESCAPES)
