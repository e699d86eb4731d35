"""Silencing warnings in one thread, without touching what other threads see.

`warnings.catch_warnings` swaps a global list, so two threads that overlap can leave every warning silenced for good.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_is_quiet = ContextVar("is_quiet", default=False)
_lock = threading.Lock()


class _MatchesWhileQuiet(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _is_quiet.get()


class _AnyWarningWhileQuiet(Warning, metaclass=_MatchesWhileQuiet):
    """A filter on this category matches every warning of a quiet thread, and nothing else."""


_FILTER = ("ignore", None, _AnyWarningWhileQuiet, None, 0)


@contextmanager
def quiet() -> Iterator[None]:
    """Ignore this thread's warnings. Thousands of fits would each warn about convergence."""
    token = _is_quiet.set(True)
    filters: Any = warnings.filters
    with _lock:
        filters.insert(0, _FILTER)
    try:
        yield
    finally:
        _is_quiet.reset(token)
        with _lock:
            # Another thread's `catch_warnings` may have put a copy of the list in its place meanwhile.
            lists: list[Any] = [filters] if filters is warnings.filters else [filters, warnings.filters]
            for each in lists:
                with suppress(ValueError):
                    each.remove(_FILTER)
