"""Worker processes that can die, or be killed at a time limit, at the cost of one item.

A process does one item at a time, so it is always known which item was to blame.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
from loky import BrokenProcessPool, ProcessPoolExecutor

from metaselect.errors import describe
from metaselect.execution.task import Failed, Task, perform
from metaselect.geometry.problem import Problem

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
IDLE_SECONDS = 600


class Job(NamedTuple):
    """A task on its way to a worker. Its choices are pickled together, so that they still share their functions."""

    pickled: bytes
    size: int
    time_limit: float | None

    @classmethod
    def of(cls, task: Task[Any], choices: Sequence[Any], time_limit: float | None) -> Job:
        pickled = cloudpickle.dumps((partial(task.work, task.data(), **task.settings), choices))
        return cls(pickled, len(choices), time_limit if task.work.has_time_limit else None)


class Sandboxes:
    """The worker processes of one run. They are new for each run, so they import today's code."""

    def __init__(self, kernel_threads: int) -> None:
        # One BLAS and OpenMP thread everywhere, so that the number of jobs cannot change the rounding.
        self._env = dict.fromkeys(THREAD_VARIABLES, "1")
        self._env["NUMBA_NUM_THREADS"] = str(kernel_threads)
        self._pools: list[ProcessPoolExecutor] = []
        self._idle: list[ProcessPoolExecutor] = []
        self._lock, self._closed = threading.Lock(), False
        # Nothing is ever sent. The pipe closes when this process ends, however it ends and on any system.
        self._lifeline, self._held_end = multiprocessing.Pipe(duplex=False)

    def warm_up(self) -> None:
        """Let one worker import the kernels while the caller is busy with something else."""
        pool = self._take()
        pool.submit(_import, cloudpickle.dumps(Problem))
        self._idle.append(pool)

    def run(self, job: Job) -> list[Any]:
        """The record of each of a job's choices."""
        if job.time_limit is None:
            with suppress(BrokenProcessPool):  # Then the choices are tried singly, to find the culprit.
                return self._submit(job, slice(None))
        return [self._run_alone(job, slot) for slot in range(job.size)]

    def _run_alone(self, job: Job, slot: int) -> Any:
        for _ in range(2):  # A worker may also have been killed from outside.
            try:
                return self._submit(job, slice(slot, slot + 1))[0]
            except TimeoutError:
                return Failed(f"stopped at the time limit of {job.time_limit:g} s")
            except BrokenProcessPool:
                continue
        return Failed("its worker process died, by a crash or for lack of memory")

    def _take(self) -> ProcessPoolExecutor:
        """An idle worker, or else a new one."""
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle:
                return self._idle.pop()
            multiprocessing.current_process().daemon = False  # A Dask worker is a daemon, which may have no child.
            pool = ProcessPoolExecutor(
                1, timeout=IDLE_SECONDS, initializer=_prepare, initargs=(self._lifeline,), env=self._env
            )
            self._pools.append(pool)
            return pool

    def _submit(self, job: Job, slots: slice) -> list[Any]:
        pool = self._take()
        try:
            if job.time_limit is not None:
                pool.submit(_import, job.pickled).result()  # Starting up is not the fit's time.
            records = pool.submit(_perform, job, slots).result(job.time_limit)
        except TimeoutError, BrokenProcessPool:
            with self._lock:
                self._pools.remove(pool)
            pool.shutdown(kill_workers=True)
            raise
        self._idle.append(pool)
        return records

    def close(self) -> None:
        with self._lock:
            self._closed, pools = True, list(self._pools)
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _prepare(lifeline: Any) -> None:
    def leave_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # A plugin's prints must not mix with the results.
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _import(pickled: bytes) -> None:
    with suppress(Exception):  # `_perform` reports it.
        cloudpickle.loads(pickled)


def _perform(job: Job, slots: slice) -> list[Any]:
    try:
        prepare, choices = cloudpickle.loads(job.pickled)
    except Exception as error:
        return [Failed(f"a worker could not load it ({describe(error)})")] * len(range(job.size)[slots])
    return perform(prepare, choices[slots])
