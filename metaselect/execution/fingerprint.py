"""Hashes that change whenever a computed value could."""

import hashlib
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from metaselect.execution.libraries import Libraries, installed_version
from metaselect.registry.choice import Choice


class Requirements(NamedTuple):
    """What another machine must have to give the same numbers."""

    sources: Mapping[str, str]
    """The digest of each package whose code a component is."""
    versions: Mapping[str, str]

    def unmet(self) -> list[str]:
        """How this process differs."""
        faults = []
        for name, digest in self.sources.items():
            if (own := source_digest(name)) != digest:
                faults.append(f"has other code for {name!r}" if own else f"lacks {name!r}")
        for name, version in self.versions.items():
            if (own := installed_version(name)) != version:
                faults.append(f"has {name} {own}, not {version}" if own else f"lacks {name!r}")
        return faults


class Fingerprints:
    """Hashes of components and settings. It reads each package once, so make a new one for each run."""

    def __init__(self) -> None:
        self._digest = cache(source_digest)
        self._components: dict[int, tuple[Any, str]] = {}
        self._libraries = Libraries()
        self._base = (self._digest("metaselect"), self._libraries.core)

    def requirements(self, choices: Sequence[Choice[Any]]) -> Requirements:
        packages = {"metaselect", *(name for choice in choices for name in packages_of(choice))}
        versions = dict(self._libraries.core)
        for choice in choices:
            versions |= self._versions(choice)
            if choice.owner.version and choice.owner.package != "metaselect":
                versions[choice.owner.package] = choice.owner.version
        return Requirements({name: self._digest(name) for name in sorted(packages)}, versions)

    def _versions(self, choice: Choice[Any]) -> dict[str, str]:
        """The libraries that a third party's component wraps."""
        if choice.owner.package == "metaselect":
            return {}
        files = source_files(choice.owner.module.partition(".")[0]) if choice.owner.module else []
        return self._libraries.used_by(choice.owner.package, files, cloudpickle.dumps(choice.component))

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
        """The component's own code and state, every file of its plugin, and the packages and libraries it uses."""
        component = choice.component
        if id(component) not in self._components:
            plugin = choice.owner.module.partition(".")[0]
            sources = [self._digest(name, "*" if name == plugin else "*.py") for name in packages_of(choice)]
            digest = _hash(
                repr((tuple(choice.owner), sources, self._versions(choice))).encode() + cloudpickle.dumps(component)
            )
            self._components[id(component)] = component, digest
        return self._components[id(component)][1]


def packages_of(choice: Choice[Any]) -> list[str]:
    """The top-level packages that a worker must import to run a component."""
    function = choice.component.function
    modules = (choice.owner.module, getattr(getattr(function, "func", function), "__module__", None))
    return sorted({module.partition(".")[0] for module in modules if module} - {"__main__", *sys.stdlib_module_names})


def source_digest(package: str, pattern: str = "*.py") -> str:
    """A hash of a package's files, or '' if it is not installed."""
    files = source_files(package, pattern)
    return _hash("".join(_hash(path.read_bytes()) for path in files).encode()) if files else ""


def source_files(package: str, pattern: str = "*.py") -> list[Path]:
    """A plugin that is a lone module in someone's folder comes with the Python files beside it, which it may import."""
    spec = find_spec(package) if getattr(sys.modules.get(package), "__spec__", True) else None
    if spec is None or not (spec.submodule_search_locations or spec.origin):
        return []
    if spec.submodule_search_locations:
        files = [path for folder in spec.submodule_search_locations for path in sorted(Path(folder).rglob(pattern))]
    else:
        module = Path(spec.origin or "")
        files = [module] if module.parent == Path(sysconfig.get_path("purelib")) else sorted(module.parent.glob("*.py"))
    return [path for path in files if path.is_file() and path.parent.name != "__pycache__"]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
