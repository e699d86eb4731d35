"""The one executor. Every study hands it tasks, and it decides where they run and what is cached."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from typing import Any

from metaselect.execution.task import Failed, Record, Task, Work, perform
from metaselect.geometry.threads import lazily_in_threads, no_library_threads
from metaselect.progress import Progress, no_progress
lazy from metaselect.execution.cache import Cache
lazy from metaselect.execution.workers import Workers

STEPS_PER_CELL = 100
"""A rough guess at the `work` of a study of one table."""
CHECK_SECONDS = 1
"""How often the workers are asked whether they are still there."""


class Executor:
    """Runs tasks in this process, or in `workers` if there are any, and skips what `cache` has.

    A component's exception is recorded as `Failed`, or passed on if `raises` is set. In this process, tasks share
    the cores if `work`, their rough number of steps, repays threads.
    """

    def __init__(
        self,
        progress: Progress = no_progress,
        *,
        raises: bool = False,
        workers: Workers | None = None,
        cache: Cache | None = None,
        work: float = 0,
    ) -> None:
        self.progress, self.raises, self.workers, self.cache = progress, raises, workers, cache
        self.work = work
        self.computed: Counter[str] = Counter()
        self.reused: Counter[str] = Counter()
        """The numbers of records, by kind of work."""

    def run[R: Record](self, stage: str, tasks: Sequence[Task[R]]) -> list[list[R | Failed]]:
        """For each task, the record of each of its choices."""
        results: list[list[Any]] = [self._look_up(task) for task in tasks]
        missing = {
            index: slots
            for index, records in enumerate(results)
            if (slots := [slot for slot, record in enumerate(records) if record is None])
        }
        self.progress(stage, len(tasks) - len(missing), len(tasks))
        wanted = {index: [tasks[index].choices[slot] for slot in slots] for index, slots in missing.items()}
        finished = self._in_workers(tasks, wanted) if self.workers else self._in_this_process(tasks, wanted)
        for done, (index, records) in enumerate(finished, start=len(tasks) - len(missing) + 1):
            for slot, record in zip(missing[index], records, strict=True):
                results[index][slot] = record
            self._keep(tasks[index], wanted[index], records)
            self.progress(stage, done, len(tasks))
        return results

    def prepare[W: Work[Any]](self, work: Callable[..., W], *arguments: Any) -> W:
        """Build work in this process, for `apply`."""
        with no_library_threads():
            return work(*arguments)

    def apply[R: Record](self, stage: str, work: Work[R], choices: Sequence[Any]) -> list[R | Failed]:
        """Run work that the caller has prepared and goes on using, which therefore stays in this process."""
        self.progress(stage, 0, len(choices))
        with no_library_threads():
            return perform(lambda: work, choices, self.raises, lambda done: self.progress(stage, done, len(choices)))

    def _in_this_process[R: Record](
        self, tasks: Sequence[Task[R]], wanted: dict[int, list[Any]]
    ) -> Iterator[tuple[int, Any]]:
        def alone(index: int) -> tuple[int, Any]:
            task = tasks[index]
            with no_library_threads():
                return index, perform(partial(task.work, task.data(), **task.settings), wanted[index], self.raises)

        return lazily_in_threads(alone, list(wanted), self.work)

    def _in_workers[R: Record](
        self, tasks: Sequence[Task[R]], wanted: dict[int, list[Any]]
    ) -> Iterator[tuple[int, Any]]:
        """Only a few tasks are sent ahead, since each holds a copy of its data."""
        workers, waiting = self.workers, iter(wanted)
        assert workers is not None
        running: dict[Future[Any], int] = {}
        while True:
            for index in islice(waiting, 4 * workers.count - len(running)):
                running[workers.submit(tasks[index], wanted[index])] = index
            if not running:
                return
            finished = wait(running, CHECK_SECONDS, FIRST_COMPLETED).done
            if not finished:
                workers.check()
            for future in finished:
                yield running.pop(future), workers.result(future)

    def _look_up[R: Record](self, task: Task[R]) -> list[Any]:
        """The cached record of each choice, or None."""
        if self.cache is None:
            return [None] * len(task.choices)
        records = self.cache.read(task)
        self.reused += Counter(task.work.kind for record in records if record is not None)
        return records

    def _keep[R: Record](self, task: Task[R], choices: Sequence[Any], records: Sequence[R | Failed]) -> None:
        self.computed[task.work.kind] += len(records)
        if self.cache is not None:
            # Failures are not kept: their cause may be gone next time.
            pairs = zip(choices, records, strict=True)
            self.cache.write(task, [(choice, record) for choice, record in pairs if not isinstance(record, Failed)])
