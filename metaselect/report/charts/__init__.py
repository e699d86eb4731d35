"""Drawings. Each takes its data and then a matplotlib figure, so that nothing is drawn for the terminal."""

BLUE, ORANGE, GREY, INK = "#2f6db3", "#d9722b", "#b9c1ca", "#1d2733"


def short(label: object, most: int = 24) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= most else text[: most - 1] + "…"
