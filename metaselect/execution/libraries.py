"""The libraries that a computation rests on, with their versions."""

import pickletools
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from pathlib import Path

CORE = ("numpy", "scipy", "scikit-learn", "numba", "pandas")

_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


def installed_version(distribution: str) -> str:
    """The version, or '' if it is not installed."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ""


class Libraries:
    """What is installed now. Make a new one for each run."""

    def __init__(self) -> None:
        self.core = {name: installed_version(name) for name in CORE}

    @cached_property
    def _distributions_of(self) -> Mapping[str, list[str]]:
        return metadata.packages_distributions()

    def used_by(self, plugin: str, files: Iterable[Path], pickled: bytes) -> dict[str, str]:
        """What a plugin declares, what its files import and what its pickled component names, with all they require."""
        imports = (b" ".join(found).decode() for path in files for found in _IMPORT.findall(path.read_bytes()))
        modules = {name for line in imports for name in re.findall(r"(?<![\w.])\w+", line)}
        modules |= {text.partition(".")[0] for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
        waiting = [plugin, *(name for module in sorted(modules) for name in self._distributions_of.get(module, ()))]
        versions: dict[str, str] = {}
        while waiting:
            with suppress(metadata.PackageNotFoundError, ValueError):
                found = metadata.distribution(waiting.pop())
                # Of metaselect's own requirements, only the core ones can move a number.
                if found.name not in (*versions, *CORE, "metaselect"):
                    versions[found.name] = found.version
                    waiting += [
                        re.split(r"[^\w.-]", each)[0] for each in found.requires or () if "extra ==" not in each
                    ]
        return dict(sorted(versions.items()))
