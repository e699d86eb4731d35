"""Pages as HTML that needs no other file, no script and no network."""

import base64
import io
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from metaselect.quiet import quiet
from metaselect.report.blocks import Block, Picture

STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
}


def render(blocks: Sequence[Block], standalone: bool, pictures: Path | None) -> str:
    def embedded(picture: Picture) -> str:
        png = _png(picture)
        if pictures is not None:
            pictures.mkdir(exist_ok=True)
            (pictures / (re.sub(r"[^\w-]+", "_", picture.name)[-60:] + ".png")).write_bytes(png)
        return base64.b64encode(png).decode()

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("metaselect.report", "."), autoescape=True, trim_blocks=True
    )
    kinds = [(type(block).__name__, block) for block in blocks]
    return environment.get_template("page.html").render(blocks=kinds, standalone=standalone, embedded=embedded)


def _png(picture: Picture) -> bytes:
    with matplotlib.rc_context(STYLE), quiet():  # about glyphs that the font lacks
        figure, buffer = Figure(picture.size, layout="constrained"), io.BytesIO()
        picture.draw(figure)
        figure.savefig(buffer, format="png", dpi=120, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()
