"""Pages as HTML that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2

from metaselect.report.blocks import Block, Picture
from metaselect.report.svg import as_svg, inline, laid_out


def render(blocks: Sequence[Block], standalone: bool) -> str:
    def drawings(picture: Picture) -> list[str]:
        """One for a desk and one for a phone, since a chart that is merely shrunk cannot be read."""
        return [inline(picture.svg), inline(as_svg(laid_out(picture, for_phone=True)))]

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("metaselect.report", "."), autoescape=True, trim_blocks=True
    )
    script = Path(__file__).with_name("page.js").read_text(encoding="utf-8")
    # The page allows this one script by its hash, so that nothing in a user's text could run.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    kinds = [(type(block).__name__, block) for block in blocks]
    return environment.get_template("page.html").render(
        blocks=kinds, standalone=standalone, drawings=drawings, script=script, script_hash=script_hash
    )
