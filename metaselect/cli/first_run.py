"""The first command after installing. numba compiles one kernel at a time, so a second process takes half of them."""

import subprocess
import sys

lazy import numba

lazy from metaselect.data.load import load
lazy from metaselect.geometry.neighbours import is_first_run
lazy from metaselect.studies.profile.study import profile
lazy from metaselect.studies.quick_models import QuickModels

SAMPLE = "sample:pima"


def compile_on_two_cores() -> None:
    """Each process profiles a sample, with measures that need other kernels, and leaves those in numba's cache."""
    if numba.config.NUMBA_NUM_THREADS < 2 or not is_first_run():
        return
    # If the helper fails, its kernels are compiled here when they are needed.
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL):
        sample = load(SAMPLE)
        profile(sample, measures=["feature", "linear", "network"])
        QuickModels(sample, seed=0)


if __name__ == "__main__":
    import metaselect

    metaselect.profile(metaselect.load(SAMPLE), measures=["neighbourhood"])
