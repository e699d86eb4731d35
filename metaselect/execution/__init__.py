"""Running tasks: in this process, or cached and in parallel."""

from collections.abc import Callable, Sequence

from metaselect.execution.task import Outcome, Task, perform
from metaselect.geometry.threads import no_library_threads

Progress = Callable[[str, int, int], None]
"""Told the stage, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Executor:
    """Runs tasks one after another in this process."""

    def __init__(self, progress: Progress = no_progress) -> None:
        self.progress = progress

    def run(self, stage: str, tasks: Sequence[Task]) -> list[list[Outcome]]:
        """For each task, the outcome of each of its choices."""
        results = []
        with no_library_threads():
            for done, task in enumerate(tasks):
                self.progress(stage, done, len(tasks))
                results.append(perform(task.work, task.data(), task.settings, task.choices))
        self.progress(stage, len(tasks), len(tasks))
        return results
