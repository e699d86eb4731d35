"""The time and peak memory of a process. `python costs.py GB COMMAND...` runs one under a cap on its memory."""

import io
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
METASELECT = Path(sys.executable).with_name("metaselect")
MEMORY_GB = 16
RELEASE_COMMIT = "7cff001"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    fault: str = ""

    def __str__(self) -> str:
        spelt = f"{1000 * self.seconds:.3g} ms" if self.seconds < 0.9995 else f"{self.seconds:.3g} s"
        return self.fault or spelt

    @property
    def with_memory(self) -> str:
        return self.fault or f"{self}, {self.megabytes:,.0f} MB"


def process(arguments: list, cap_gb: float = MEMORY_GB, **environment: str) -> tuple[Cost, int, str]:
    """Started by a small process in between, since a child inherits its parent's peak."""
    launch = [sys.executable, __file__, str(cap_gb), *map(str, arguments)]
    done = subprocess.run(launch, env=os.environ | environment, capture_output=True, text=True, check=True)
    seconds, megabytes, status = map(float, done.stdout.split())
    return Cost(seconds, megabytes), int(status), done.stderr


@cache
def call(name: str, shape: str, limit: float = 900, **environment: str) -> Cost:
    cost, status, printed = process([sys.executable, HERE / "calls.py", name, shape, round(limit)], **environment)
    if status == -signal.SIGALRM:
        return Cost(round(limit), 0, f"over {round(limit)} s")
    if status:
        return Cost(float("inf"), 0, "out of memory" if "MemoryError" in printed else "crashes")
    return cost._replace(seconds=float(printed.split()[-1]))


def command(*arguments: object, repeats: int = 1, **environment: str) -> Cost:
    runs = [process([METASELECT, *arguments], **environment) for _ in range(repeats)]
    assert all(status == 0 for _, status, _ in runs), runs[0][2]
    return min(cost for cost, _, _ in runs)


def run_spec(study: str, *datasets: object, **keys: object) -> Cost:
    """Into a new folder, so that nothing is cached."""
    Path("spec.yaml").write_text(json.dumps({"study": study, "datasets": datasets, **keys}, default=str))
    return command("run", "spec.yaml", "--output", tempfile.mkdtemp(dir="."))


@cache
def release() -> dict[str, str]:
    """The environment in which release 0.2.0 stands in for the installed code."""
    folder = Path("release").resolve()
    archive = subprocess.check_output(["git", "-C", HERE.parents[1], "archive", "--format=zip", RELEASE_COMMIT])
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    return {"PYTHONPATH": f"{folder}:{folder / 'plugins'}"}


def speed_up(ours: Cost, *others: Cost) -> str:
    best = min(others)
    ratio = best.seconds / ours.seconds
    return "" if ratio == float("inf") else f"{'over ' * bool(best.fault)}{ratio:,.{int(ratio < 10)}f} x"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (int(float(sys.argv[1]) * 2**30),) * 2)
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(sys.argv[2:], stdout=sys.stderr).pid, 0)
    print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
