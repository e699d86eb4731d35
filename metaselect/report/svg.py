"""Charts as SVG whose text is left to the browser, which has fonts for every script, and as PDF."""

import io
import re
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from metaselect.quiet import quiet
from metaselect.report.blocks import Picture
from metaselect.report.charts import PHONE_WIDTH, named_points

POINTS_PER_INCH = 72
STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "metaselect",
}
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def laid_out(picture: Picture, for_phone: bool = False) -> Figure:
    """The layout is then fixed, which spares each format a second drawing."""
    size = (PHONE_WIDTH, picture.phone_height or picture.size[1]) if for_phone else picture.size
    with matplotlib.rc_context(STYLE), quiet():  # about glyphs that the font used for the layout lacks
        figure = Figure(size, layout="constrained")
        picture.draw(figure)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
    return figure


def as_svg(figure: Figure) -> str:
    _save(figure, buffer := io.StringIO(), format="svg", metadata=NO_METADATA)
    drawing = buffer.getvalue()
    return drawing[drawing.index("<svg") : drawing.rindex("</svg>")] + _targets(figure) + "</svg>"


def write_pdf(picture: Picture, path: Path) -> None:
    _save(picture.figure, path, format="pdf", metadata={"CreationDate": None})


def _save(figure: Figure, target: Any, **options: Any) -> None:
    with matplotlib.rc_context(STYLE), quiet():
        figure.savefig(target, dpi=150, **options)


def inline(svg: str) -> str:
    """Inside HTML it needs no namespaces."""
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg, count=2)


def _targets(figure: Figure) -> str:
    """An invisible circle with a title over each point that has a name."""
    size, circles = POINTS_PER_INCH * figure.get_size_inches(), []
    for axes, points, names in named_points(figure):
        places = (axes.transData - figure.transFigure).transform(points) * size
        circles += [
            f'<circle cx="{x:.0f}" cy="{size[1] - y:.0f}" r="4"><title>{escape(name)}</title></circle>'
            for (x, y), name in zip(places, names, strict=True)
            if np.isfinite(x + y)
        ]
    return f'<g class="points" fill-opacity="0">{"".join(circles)}</g>' if circles else ""
