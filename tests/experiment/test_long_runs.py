import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import metaselect
from helpers import (
    METASELECT,
    blobs,
    free_port,
    install_plugin,
    kill,
    started,
    stored_tables,
    wait_for,
    write_spec,
)
from metaselect import Classifier, InputError, Measure

YEAST = {"datasets": [{"sample": "yeast"}], "classifiers": ["knn", "rbf_network"]}
PLUGIN = """
import metaselect

def constant(problem):
    return {}

@metaselect.hookimpl
def register_measures(register):
    register(metaselect.Measure("constant", constant))
"""


def run(spec, **options):
    return metaselect.run(spec, **{"track": False, "jobs": 1} | options)


def write_table(name, seed=0):
    X, y = blobs(seed=seed)
    pd.DataFrame(X, columns=list("abcd")).assign(label=y).to_csv(name, index=False)


def cached_lines(output="metaselect-runs"):
    return sum(path.read_bytes().count(b"\n") for path in Path(output).glob("cache/*"))


def test_only_what_is_new_changed_or_damaged_is_computed():
    write_table("t.csv")
    datasets = [{"sample": "iris"}, {"path": "t.csv"}]
    first = run(write_spec(datasets=datasets))
    again = run("spec.yaml")
    assert again.run.computed == {}
    assert stored_tables(again.run.folder) == stored_tables(first.run.folder)

    for path in Path("metaselect-runs/cache").iterdir():
        path.write_bytes(path.read_bytes().replace(b": 0.", b": 1.", 1)[:-3])
    assert stored_tables(run("spec.yaml").run.folder) == stored_tables(first.run.folder)

    wider = run(write_spec(datasets=datasets, classifiers=["knn", "tree", "naive_bayes"]))
    assert (wider.run.computed["classifier"], wider.run.reused) == (4, {"measure": 8, "classifier": 8})
    write_table("t.csv", seed=1)
    assert run("spec.yaml").run.computed["measure"] == 2


def test_a_profile_study_names_rows_as_the_file_has_them_today():
    X, y = blobs(gap=9)
    y[0] = 1
    frame = pd.DataFrame(X, columns=list("abcd")).assign(label=y)
    for rows, line in ((frame, 2), (frame[::-1], 121)):
        rows.to_csv("t.csv", index=False)
        findings = run(write_spec(study="profile", datasets=["t.csv"], measures=[])).findings
        assert findings["suspects"]["row"].tolist() == [line]
        assert findings["verdicts"]["verdict"][0].startswith("Easy")


def test_editing_a_plugin_never_serves_a_stale_value(tmp_path):
    write_spec(study="profile", datasets=["sample:iris"], measures=["constant"])
    for value in (0.25, 0.125):
        site = install_plugin(tmp_path / "site", "edited", PLUGIN.format(value))
        arguments = [*METASELECT, "run", "spec.yaml", "--no-track", "--json"]
        printed = subprocess.run(arguments, env=os.environ | {"PYTHONPATH": site}, capture_output=True, text=True)
        assert f'"constant": {value}' in printed.stdout, printed.stderr


def test_editing_a_plugins_data_file_never_serves_a_stale_value(tmp_path):
    write_spec(study="profile", datasets=["sample:iris"], measures=["constant"])
    site = install_plugin(tmp_path / "site", "fed", PLUGIN.format("float(open(__path__[0] + '/value.txt').read())"))
    for value in (0.25, 0.75):
        Path(site, "fed/value.txt").write_text(str(value))
        arguments = [*METASELECT, "run", "spec.yaml", "--no-track", "--json"]
        printed = subprocess.run(arguments, env=os.environ | {"PYTHONPATH": site}, capture_output=True, text=True)
        assert f'"constant": {value}' in printed.stdout, printed.stderr


def test_copies_of_a_table_are_one_family_and_a_result_is_not_overwritten():
    for name, seed in (("a.csv", 0), ("b.csv", 1), ("c.csv", 0), ("d.csv", 2)):
        write_table(name, seed)
    pd.read_csv("c.csv", dtype=str)[::-1].to_csv("c.csv", index=False)
    result = run(write_spec(datasets=["a.csv", "b.csv", *({"path": f"{n}.csv", "family": "kin"} for n in "cd")]))
    assert result.problems["family"].to_dict() == {"a": "a", "b": "b", "c": "a", "d": "a"}

    with pytest.raises(InputError, match="would overwrite"):
        result.meta_dataset.save(result.run.folder)
    for names in (["a", "b"], ["c"]):
        result.meta_dataset.take(names).save("knowledge")
        assert list(metaselect.MetaDataset.load("knowledge").errors.index) == names


def test_a_component_registered_in_python_works_with_several_jobs_and_is_never_stale():
    write_spec(study="profile", measures=["scaled"])
    for factor in (1, 2):
        metaselect.register(Measure("scaled", lambda problem, factor=factor: factor * len(problem)))
        assert run("spec.yaml", jobs=2).complexity["scaled"].tolist() == [150 * factor, 768 * factor]


def test_each_kind_of_trouble_costs_its_own_item_alone(command):
    class Sleeper(DummyClassifier):
        def fit(self, X, y):
            time.sleep(600)

    metaselect.register(Classifier("sleeper", Sleeper))
    metaselect.register(Measure("crash", lambda problem: os._exit(1)))
    metaselect.register(Measure("raises", lambda problem: 1 / 0))
    Path("bad.csv").write_text("a,class\n" + "1,x\n2,y\n" * 20 + "secret,x\n")
    keys = {"measures": ["crash", "raises", "F1"], "classifiers": ["sleeper", "knn"], "time_limit": 3}
    result = command(f"run {write_spec(datasets=['sample:pima', 'bad.csv'], **keys)} --no-track --json", status=1)
    reasons = {failure["item"]: failure["reason"] for failure in result["failures"]}
    assert reasons.keys() == {"reading", "crash", "raises", "sleeper"}
    assert (
        "died" in reasons["crash"] and "ZeroDivisionError" in reasons["raises"] and "time limit" in reasons["sleeper"]
    )
    assert "row 42" in reasons["reading"] and "secret" not in reasons["reading"]
    assert result["winners"][0]["classifier"] == "knn"


def test_too_many_class_pairs_are_refused_before_any_work():
    Path("t.csv").write_text("a,class\n" + "".join(f"{k % 7},c{k % 400}\n" for k in range(2000)))
    with pytest.raises(InputError, match="limit of 50,000 problems"):
        run(write_spec(datasets=["t.csv"]))


def test_an_output_that_cannot_be_written_is_a_clear_error():
    Path("taken").write_text("")
    with pytest.raises(InputError, match="Cannot write to taken"):
        run(write_spec(), output="taken")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return stored_tables(run(write_spec(folder / "spec.yaml", **YEAST), output=folder).run.folder)


def test_a_killed_run_goes_on_where_it_stopped(unbroken):
    write_spec(**YEAST)
    for lines in (20, 100):
        with started([*METASELECT, "run", "spec.yaml", "--no-track"]):
            wait_for(lambda lines=lines: cached_lines() >= lines)
    resumed = run("spec.yaml", jobs=2)
    assert resumed.run.reused["measure"] == 90
    assert stored_tables(resumed.run.folder) == unbroken


def test_a_cluster_gives_the_same_tables_even_if_a_worker_is_killed(unbroken, monkeypatch):
    pytest.importorskip("distributed")
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--nthreads", 1, "--no-nanny", *local]
    with started([*dask, "scheduler", "--port", port, *local]), started(worker) as last, started(worker) as doomed:
        from distributed import Client

        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)

        def progress(stage, done, total):
            if stage == "Cross-validating" and done == 20:
                kill(doomed)

        result = run(write_spec(**YEAST), scheduler=address, progress=progress)
        assert doomed.returncode == -signal.SIGKILL
        assert stored_tables(result.run.folder) == unbroken

        with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match=r"has scikit-learn .*, not 0.1"):
            patch.setattr("metaselect.execution.libraries.installed_version", lambda name: "0.1")
            run("spec.yaml", scheduler=address)

        metaselect.register(Measure("local", blobs))  # No worker can import the tests' helpers.
        with pytest.raises(InputError, match="lacks 'helpers'"):
            run(write_spec(measures=["local"]), scheduler=address)

        # The one thread that is left does the work, and not this process.
        metaselect.register(Measure("parent", eval("lambda problem: __import__('os').getppid()", {})))
        alone = run(write_spec(study="profile", measures=["parent"]), scheduler=address)
        assert set(alone.complexity["parent"]) == {last.pid}

        monkeypatch.setattr("metaselect.execution.cluster.CONNECT_SECONDS", 1)
        with pytest.raises(InputError, match="no worker left"):
            run(write_spec(seed=1), scheduler=address, progress=lambda stage, *_: stage == "Measuring" and kill(last))


def test_another_score_fits_no_classifier_again():
    run(write_spec())
    result = run(write_spec(scoring="roc_auc"))
    assert "classifier" not in result.run.computed and result.run.reused["classifier"] == 8
    assert result.losses.iloc[1].tolist() == [0, 0]
    assert len(pd.read_csv(result.run.folder / "fold_scores.csv")) == 8 * 3
    assert metaselect.MetaDataset.load(result.run.folder).losses.equals(result.losses)


def test_one_measure_under_two_labels_gives_the_same_tables_again():
    keys = {"study": "transformation_selection", "datasets": ["sample:iris"], "transformations": ["rank", "pca"]}
    write_spec(**keys, measures=["N1", {"name": "N1", "label": "b"}])
    assert stored_tables(run("spec.yaml").run.folder) == stored_tables(run("spec.yaml").run.folder)


def test_a_new_version_of_a_wrapped_library_is_recomputed_and_recorded(tmp_path):
    write_spec(study="profile", datasets=["sample:iris"], measures=["constant"])
    site = install_plugin(tmp_path / "site", "wrapper", "import wrapped\n" + PLUGIN.format("wrapped.VALUE"))
    for folder in ("wrapped", "wrapped_library-0.dist-info"):
        Path(site, folder).mkdir()
    Path(site, "wrapped_library-0.dist-info/top_level.txt").write_text("wrapped")
    for version in ("1.5", "2.25"):
        Path(site, "wrapped/__init__.py").write_text(f"VALUE = {version}")
        Path(site, "wrapped_library-0.dist-info/METADATA").write_text(f"Name: wrapped-library\nVersion: {version}\n")
        arguments = [*METASELECT, "run", "spec.yaml", "--no-track", "--json"]
        printed = subprocess.run(arguments, env=os.environ | {"PYTHONPATH": site}, capture_output=True, text=True)
        assert f'"constant": {version}' in printed.stdout, printed.stderr
        manifests = [path.read_text() for path in Path().glob("metaselect-runs/results/*/manifest.json")]
        assert any(f'"wrapped-library": "{version}"' in text for text in manifests)


def test_workers_end_with_a_parent_that_was_killed():
    script = (
        "import metaselect, os, pathlib, time\n"
        "def wait(problem):\n"
        "    pathlib.Path('pid').write_text(str(os.getpid()))\n"
        "    time.sleep(600)\n"
        "metaselect.register(metaselect.Measure('wait', wait))\n"
        "metaselect.run({'study': 'profile', 'datasets': ['sample:iris'], 'measures': ['wait']}, track=False)"
    )
    with started([sys.executable, "-c", script]) as parent:
        wait_for(lambda: Path("pid").exists() and Path("pid").read_text())
        parent.kill()
        status = Path(f"/proc/{Path('pid').read_text()}/status")
        wait_for(lambda: not status.exists() or "zombie" in status.read_text(), seconds=30)
