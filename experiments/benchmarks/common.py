"""What the benchmarks share."""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[2]


def data_folder() -> Path:
    if "METASELECT_DATA" not in os.environ:
        sys.exit("Set METASELECT_DATA to the folder of benchmark data; see docs/development.md.")
    return Path(os.environ["METASELECT_DATA"])


def markdown(rows: list[dict]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([str(row.get(name, "")) for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def machine(*packages: str) -> str:
    names = [line.split(": ")[1] for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", *packages))
    processor = names[0] if names else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, Python {platform.python_version()}, {versions}"
