"""Spreading kernels over the cores.

These are plain threads: numba's own pool is unsafe after a fork or under concurrent callers, and cannot be interrupted.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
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


def no_library_threads() -> AbstractContextManager[Any]:
    """Idle BLAS and OpenMP threads spin, which starves other work, and their number changes the rounding."""
    return _controller("sklearn" in sys.modules).limit(limits=1)


@cache
def _controller(has_openmp: bool) -> ThreadpoolController:
    """A controller knows only the libraries loaded before it, and scikit-learn brings OpenMP."""
    return ThreadpoolController()
