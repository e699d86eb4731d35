"""Drawings. Each takes its data and then a matplotlib figure, so that nothing is drawn for the terminal.

Each is drawn twice, and lays itself out for a phone where `is_narrow` says so.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from metaselect.arrays import Floats

BLUE, ORANGE, GREY, INK = "#2f6db3", "#d9722b", "#b9c1ca", "#1d2733"
PHONE_WIDTH = 3.9
"""In inches. On a screen of 390 pixels, text of 9 points then has 11."""


def is_narrow(figure: Any) -> bool:
    return bool(figure.get_figwidth() <= PHONE_WIDTH)


def short(label: object, most: int = 24) -> str:
    """Long names often differ only at their ends, so it is the middle that is cut."""
    text = " ".join(str(label).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def short_labels(labels: Iterable[object], most: int = 24) -> list[str]:
    """Those that would still look the same are numbered."""
    texts = [short(label, most) for label in labels]
    counts = Counter(texts)
    return [text if counts[text] == 1 else f"{text} ({place})" for place, text in enumerate(texts, start=1)]


def name_points(axes: Any, points: Floats, names: Sequence[str]) -> None:
    """Let the page tell each point's name when it is touched."""
    named_points(axes.figure).append((axes, points, names))


def named_points(figure: Any) -> list[tuple[Any, Floats, Sequence[str]]]:
    return vars(figure).setdefault("named_points", [])
