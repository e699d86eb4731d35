"""Time everything that users call, beside the peers and release 0.2.0, and write docs/performance.md. Linux only.

Name sections as arguments to print only those. A section's docstring is its title and its text on the page.
"""

import contextlib
import inspect
import sys
import tempfile

import speed_at_scale
import speed_of_jobs
import speed_of_measures
from common import ROOT, machine
from costs import MEMORY_GB, command, release

SECTIONS = [*speed_of_measures.SECTIONS, *speed_of_jobs.SECTIONS, *speed_at_scale.SECTIONS]


def main() -> None:
    page = [
        "# Performance\n",
        "`python experiments/benchmarks/performance.py` wrote this page in one run on\n"
        f"{machine('pymfe', 'problexity')}.\n\n"
        "Each cell is a new process. Python calls are timed after a small warm-up, as the best of those that fit in\n"
        "1.5 s. Commands include start-up and reading a CSV file. Memory is the peak of the largest process, imports\n"
        f"included, under a cap of {MEMORY_GB} GB. Tables with a name are real, and the rest are generated. The code\n"
        "was profiled on tables of these shapes, and on the real ones.\n",
    ]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for study in ("profile", "recommend", "transform"):  # to compile
            command(study, "sample:yeast")
            command(study, "sample:yeast", **release())
        for section in (each for each in SECTIONS if each.__name__ in sys.argv or not sys.argv[1:]):
            page += [f"## {inspect.getdoc(section)}\n", section()]
            print(*page[-2:], sep="\n", flush=True)
    if not sys.argv[1:]:
        (ROOT / "docs/performance.md").write_text("\n".join(page))


if __name__ == "__main__":
    main()
