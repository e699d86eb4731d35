"""Kill a run at ten moments, resume each, and compare its tables with those of an unbroken run on one job."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUN = [sys.executable, "-m", "metaselect", "run", "spec.yaml"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def finished(output: str, *options: str) -> dict[str, str]:
    subprocess.run([*RUN, "--output", output, *options], check=True, **QUIET)
    latest = max(Path(output).glob("results/*/manifest.json"), key=lambda path: path.stat().st_mtime).parent
    return {path.name: path.read_text() for path in latest.glob("*.csv") if path.stem != "fit_seconds"}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("spec.yaml").write_text("study: classifier_selection\ndatasets: [sample:iris, sample:yeast]\n")
        expected, start = finished("one", "--jobs", "1"), time.perf_counter()
        print("two jobs:", "identical" if finished("two", "--jobs", "2") == expected else "DIFFERENT")
        whole = time.perf_counter() - start
        for tenth in range(10):
            process = subprocess.Popen([*RUN, "--output", str(tenth)], start_new_session=True, **QUIET)
            time.sleep(moment := whole * (tenth + 0.5) / 10.5)
            os.killpg(process.pid, signal.SIGKILL)
            same = process.wait() == -signal.SIGKILL and finished(str(tenth)) == expected
            print(f"killed after {moment:.1f} of {whole:.1f} s:", "identical" if same else "DIFFERENT")
