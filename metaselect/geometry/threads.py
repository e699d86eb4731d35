"""Spreading kernels over the cores.

These are plain threads: numba's own pool is unsafe after a fork or under concurrent callers, and cannot be interrupted.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS that compiled code calls, so that the controller finds it)
from threadpoolctl import ThreadpoolController

# Work is counted in arithmetic steps.
WORTH_THREADS = 4_000_000
STEPS_PER_SPAN = 2_000_000_000


def thread_map[T, R](function: Callable[[T], R], items: Sequence[T], work: float) -> list[R]:
    """Map in order, in threads if the work repays starting them."""
    return list(lazily_in_threads(function, items, work))


def lazily_in_threads[T, R](function: Callable[[T], R], items: Sequence[T], work: float) -> Iterator[R]:
    """The same, with each result as soon as those before it are there."""
    threads = min(numba.config.NUMBA_NUM_THREADS, len(items))
    if work < WORTH_THREADS or threads < 2:
        yield from map(function, items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(function, items)


def over_spans[R](function: Callable[[int, int], R], count: int, work: float) -> list[R]:
    """Call `function(start, stop)` on spans that cover `range(count)`, each short enough for Ctrl-C to be prompt."""
    if work < WORTH_THREADS and count:
        return [function(0, count)]
    spans = max(2 * numba.config.NUMBA_NUM_THREADS, int(work / STEPS_PER_SPAN))
    step = max(1, -(-count // spans))
    return thread_map(lambda start: function(start, min(start + step, count)), range(0, count, step), work)


class _BlasLimit:
    """BLAS has one setting for the whole process. The first caller lowers it, and the last restores it."""

    lock, callers = threading.Lock(), 0
    before: dict[Any, int]


@contextmanager
def no_library_threads() -> Iterator[None]:
    """Give BLAS and OpenMP one thread.

    Their idle threads spin, which starves the kernels, and their number changes the rounding of sums.
    """
    blas, openmp = _libraries("sklearn" in sys.modules)
    with _BlasLimit.lock:
        if not _BlasLimit.callers:
            _BlasLimit.before = _lowered(blas)
        _BlasLimit.callers += 1
    before = _lowered(openmp)  # OpenMP's setting belongs to each thread.
    try:
        yield
    finally:
        _set_threads(before)
        with _BlasLimit.lock:
            _BlasLimit.callers -= 1
            if not _BlasLimit.callers:
                _set_threads(_BlasLimit.before)


def _lowered(libraries: Sequence[Any]) -> dict[Any, int]:
    before = {library: library.num_threads for library in libraries}
    _set_threads(dict.fromkeys(libraries, 1))
    return before


def _set_threads(threads: dict[Any, int]) -> None:
    for library, count in threads.items():
        library.set_num_threads(count)


@cache
def _libraries(has_openmp: bool) -> list[Sequence[Any]]:
    """A controller knows only the libraries loaded before it, and scikit-learn brings OpenMP."""
    controller = ThreadpoolController()
    return [controller.select(user_api=api).lib_controllers for api in ("blas", "openmp")]
