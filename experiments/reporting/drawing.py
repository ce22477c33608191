"""The look that all figures share, and how they are saved."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

WIDTH = 7.0  # inches: a page's text width
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#555555"  # told apart with any colour vision
STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "figure.labelsize": 8,
    "grid.color": "#e5e5e5",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
}
DOTS_PER_INCH = 250


def save(figure: Figure, path: Path) -> None:
    """A PNG with a palette, which is a third of the size."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="tiff", dpi=DOTS_PER_INCH)
    image = Image.open(buffer).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE)
    image.save(path, dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
