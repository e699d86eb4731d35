"""Spreading kernels over the cores.

These are plain threads: numba's own pool is unsafe after a fork or under concurrent callers, and cannot be interrupted.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS that compiled code calls, so that the controller finds it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

# Work is counted in arithmetic steps.
WORTH_THREADS = 4_000_000
STEPS_PER_SPAN = 2_000_000_000


def thread_map(function: Callable[[T], R], items: Sequence[T], work: float) -> list[R]:
    """Map in order, in threads if the work repays starting them."""
    threads = min(numba.config.NUMBA_NUM_THREADS, len(items))
    if work < WORTH_THREADS or threads < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def over_spans(function: Callable[[int, int], R], count: int, work: float) -> list[R]:
    """Call `function(start, stop)` on spans that cover `range(count)`, each short enough for Ctrl-C to be prompt."""
    spans = 1 if work < WORTH_THREADS else max(2 * numba.config.NUMBA_NUM_THREADS, int(work / STEPS_PER_SPAN))
    step = max(1, -(-count // spans))
    return thread_map(lambda start: function(start, min(start + step, count)), range(0, count, step), work)


class _BlasLimit:
    """BLAS has one setting for the whole process. The first caller lowers it, and the last restores it."""

    lock, callers = threading.Lock(), 0
    limiter: Any = None


@contextmanager
def no_library_threads() -> Iterator[None]:
    """Give BLAS and OpenMP one thread.

    Their idle threads spin, which starves the kernels, and their number changes the rounding of sums.
    """
    controller = _controller("sklearn" in sys.modules)
    with _BlasLimit.lock:
        if not _BlasLimit.callers:
            _BlasLimit.limiter = controller.select(user_api="blas").limit(limits=1)
        _BlasLimit.callers += 1
    try:
        with controller.select(user_api="openmp").limit(limits=1):  # OpenMP's setting belongs to each thread.
            yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.callers -= 1
            if not _BlasLimit.callers:
                _BlasLimit.limiter.restore_original_limits()


@cache
def _controller(has_openmp: bool) -> ThreadpoolController:
    """A controller knows only the libraries loaded before it, and scikit-learn brings OpenMP."""
    return ThreadpoolController()
