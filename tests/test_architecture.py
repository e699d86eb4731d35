import ast
import subprocess
import sys

import metaselect
from helpers import ROOT
from metaselect import testing

THREADED = """
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np, scipy.linalg, sklearn.ensemble, threadpoolctl
import metaselect

def state():
    return [each["num_threads"] for each in threadpoolctl.threadpool_info()]

def call(seed):
    X = np.random.default_rng(seed).normal(size=(200, 4))
    return metaselect.recommend(X, X[:, 0] > 0).expected_error

threadpoolctl.threadpool_limits(2)
before = state()
with ThreadPoolExecutor(4) as pool:
    assert max(pool.map(call, range(8))) < 0.2
assert state() == before
with warnings.catch_warnings(record=True) as heard:
    warnings.warn("still audible", RuntimeWarning)
assert len(heard) == 1
"""


def test_first_calls_from_several_threads_work_and_leave_the_process_as_it_was():
    subprocess.run([sys.executable, "-c", THREADED], check=True)


def test_the_core_names_no_built_in_component_outside_its_defaults():
    ordinary_words = {
        "rows",
        "columns",
        "classes",
        "summary",
        "rank",
        "blend",
        "mean",
        "sd",
        "min",
        "median",
        "max",
        "range",
        "g_mean",
        "purity",
        "mean_rank",
    }
    names = {choice.label for choice in testing.find("metaselect")} - ordinary_words
    for path in set((ROOT / "metaselect").rglob("*.py")) - {ROOT / "metaselect/defaults.py"}:
        texts = {node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant)}
        assert not {text for text in texts if str(text).removeprefix("metaselect:") in names}, path


def test_every_public_function_and_estimator_documents_its_parameters():
    for name in ("load", "profile", "recommend", "rank_transformations", "run", "register", "build_classifier"):
        assert "Parameters\n" in getattr(metaselect, name).__doc__, name
    for name in ("MetaSelectClassifier", "BagClassifier", "EncodedClassifier", "Measure", "Problem", "Encoding"):
        assert "Parameters\n" in getattr(metaselect, name).__doc__, name
