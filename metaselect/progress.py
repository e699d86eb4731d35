"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the stage, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass
