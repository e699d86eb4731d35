"""Hashes that change whenever a computed value could."""

import hashlib
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle

from metaselect.registry.choice import Choice

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


class Fingerprints:
    """Hashes of components and settings. It reads each package once, so make a new one for each run."""

    def __init__(self) -> None:
        self._digest = cache(source_digest)
        self._components: dict[int, tuple[Any, str]] = {}
        self._base = (self._digest("metaselect"), [version(name) for name in LIBRARIES])

    def key(self, *parts: Any) -> str:
        return _hash(repr((self._base, self._plain(parts))).encode())

    def _plain(self, value: Any) -> Any:
        if isinstance(value, Choice):
            return self._component(value), self._plain(value.params)
        if isinstance(value, Mapping):
            return sorted((str(key), self._plain(item)) for key, item in value.items())
        if isinstance(value, list | tuple):
            return [self._plain(item) for item in value]
        return value if isinstance(value, str | int | float | None) else _hash(cloudpickle.dumps(value))

    def _component(self, choice: Choice[Any]) -> str:
        """The component's own code and state, every file of its plugin, and the source of its other packages."""
        component = choice.component
        if id(component) not in self._components:
            plugin = choice.owner.module.partition(".")[0]
            sources = [self._digest(name, "*" if name == plugin else "*.py") for name in packages_of(choice)]
            digest = _hash(repr((tuple(choice.owner), sources)).encode() + cloudpickle.dumps(component))
            self._components[id(component)] = component, digest
        return self._components[id(component)][1]


def packages_of(choice: Choice[Any]) -> list[str]:
    """The top-level packages that a worker must import to run a component."""
    function = choice.component.function
    modules = (choice.owner.module, getattr(getattr(function, "func", function), "__module__", None))
    return sorted({module.partition(".")[0] for module in modules if module} - {"__main__", *sys.stdlib_module_names})


def source_digest(package: str, pattern: str = "*.py") -> str:
    """A hash of a package's files, or '' if it is not installed.

    A plugin that is a lone module in someone's folder is hashed with the Python files beside it, which it may import.
    """
    spec = find_spec(package) if getattr(sys.modules.get(package), "__spec__", True) else None
    if spec is None or not (spec.submodule_search_locations or spec.origin):
        return ""
    if spec.submodule_search_locations:
        files = [path for folder in spec.submodule_search_locations for path in sorted(Path(folder).rglob(pattern))]
    else:
        module = Path(spec.origin or "")
        files = [module] if module.parent == Path(sysconfig.get_path("purelib")) else sorted(module.parent.glob("*.py"))
    kept = (path for path in files if path.is_file() and path.parent.name != "__pycache__")
    return _hash("".join(_hash(path.read_bytes()) for path in kept).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
