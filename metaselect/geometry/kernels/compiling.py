"""How kernels are compiled."""

import logging
import pickle
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, event
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


class _ForgivingCache(caching.FunctionCache):
    """A file that a crash or a full disk left empty or cut short is compiled again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except EOFError, pickle.UnpicklingError:
            self.flush()
            return None


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function with numba, cached on disk and free to run beside other threads."""
    if function.__module__.startswith("metaselect.geometry."):
        # numba notices edits to a kernel's own file only, not to the subroutines compiled into it. It files by name.
        function.__qualname__ += f"_{_geometry_checksum():08x}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # numba caches beside the code, or else in the user's cache folder, and raises when it can write to neither.
    try:
        compiled._cache = _ForgivingCache(function)  # This is all that `enable_caching` does.
    except RuntimeError:
        _CompileNotice.outlook = "No folder can keep them for the next run; name one in NUMBA_CACHE_DIR."
    return compiled


def awaits_compiling(compiled: Any) -> bool:
    """Whether this kernel has a folder for its cache, and nothing in it yet."""
    folder = compiled.stats.cache_path
    return folder is not None and not any(Path(folder).glob(f"*.{compiled.py_func.__qualname__}-*.nbi"))


@cache
def _geometry_checksum() -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))


subroutine: Callable[[F], F] = register_jitable(_nrt=False, **_OPTIONS)
"""For what only kernels call. It cannot allocate, and so needs no reference counts and compiles sooner."""
summing_subroutine: Callable[[F], F] = register_jitable(_nrt=False, **_OPTIONS | {"fastmath": {"contract", "reassoc"}})
"""One that may add in any order, which lets its sums vectorise."""


class _CompileNotice(event.Listener):
    """Says once what the first run after installing is waiting for."""

    said, outlook = False, "This takes about 15 s, once after installing."

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("metaselect"):
            self.said = True
            logging.getLogger("metaselect").info(f"Compiling the numeric code for this processor. {self.outlook}")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
