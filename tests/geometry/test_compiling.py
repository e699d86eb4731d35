import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from helpers import ROOT
from metaselect.geometry.kernels.compiling import awaits_compiling, kernel

PROGRAM = """
import metaselect

@metaselect.kernel
def twice(number):
    return 2 * number

print(twice(21), len(twice.stats.cache_hits))
"""


def test_code_in_a_read_only_folder_is_compiled_once(tmp_path):
    Path("program.py").write_text(PROGRAM)
    Path("__pycache__").touch()  # Unlike permissions, a file in the way stops the root user too.
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}

    def run(user_cache):
        variables = environment | {"XDG_CACHE_HOME": str(tmp_path / user_cache)}
        return subprocess.check_output([sys.executable, "program.py"], env=variables, text=True).split()

    assert [run("cache"), run("cache")] == [["42", "0"], ["42", "1"]]
    for index in Path("cache").rglob("*.nbi"):
        index.write_bytes(b"")
    assert [run("cache"), run("cache")] == [["42", "0"], ["42", "1"]]
    assert run("program.py/no-folder") == ["42", "0"]


def test_a_changed_subroutine_reaches_the_kernels_of_other_files():
    shutil.copytree(ROOT / "metaselect", "metaselect", ignore=shutil.ignore_patterns("__pycache__"))
    program = "import metaselect; print(metaselect.Problem([[0], [1], [4]], [0, 0, 1]).distances_from([0])[0, 1])"
    source = Path("metaselect/geometry/kernels/distance.py")
    assert float(subprocess.check_output([sys.executable, "-c", program])) == 1 / 4
    source.write_text(source.read_text().replace("    return total\n", "    return 4 * total\n"))
    assert float(subprocess.check_output([sys.executable, "-c", program])) == 1 / 2


def test_a_kernel_awaits_compiling_until_its_first_call():
    Path("program.py").write_text("def thrice(number):\n    return 3 * number\n")
    thrice = kernel(runpy.run_path("program.py", run_name="__main__")["thrice"])
    assert awaits_compiling(thrice)
    assert thrice(2) == 6
    assert not awaits_compiling(thrice)
