import os
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

import metaselect
from helpers import METASELECT, ROOT, blobs


@pytest.mark.parametrize(
    ("line", "needless"),
    [
        ("--help", "numpy|pandas|numba"),
        ("profile sample:iris --measures feature,linear,neighbourhood,statistical", "sklearn|mlflow|matplotlib"),
    ],
)
def test_a_command_imports_no_heavy_library_that_it_does_not_need(line, needless):
    arguments = [sys.executable, "-X", "importtime", *METASELECT[1:], *line.split()]
    printed = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert not re.search(rf"\| +({needless})$", printed.stderr, re.MULTILINE)


def test_profile_as_json_equals_python_and_writes_nothing(command):
    printed = command("profile sample:pima --json")
    assert [printed[key] for key in ("rows", "features", "classes", "target")] == [768, 8, 2, "class"]
    pima = metaselect.load("sample:pima")
    assert printed["measures"] == dict(metaselect.profile(pima.X, pima.y))
    assert not list(Path().iterdir())


def test_json_is_strict_about_undefined_and_infinite(command):
    Path("t.csv").write_text("a,class\n1,x\n2,y\n")
    assert command("profile t.csv --measures F1_raw,N2 --json")["measures"] == {"F1_raw": "inf", "N2": None}


def test_suspects_are_listed_by_their_row_in_the_file(command):
    X, y = blobs(gap=9)
    y[40] = 1 - y[40]
    Path("t.csv").write_text("A title\n\n" + pd.DataFrame(X, columns=list("abcd")).assign(y=y).to_csv(index=False))
    assert [suspect["row"] for suspect in command("profile t.csv --json")["suspects"]] == [44]


@pytest.mark.parametrize("name", ["profile", "transform", "recommend"])
def test_users_text_stays_text_and_fits_80_columns(command, name):
    X, y = blobs(60, classes=3)
    frame = pd.DataFrame(X, columns=["<script>", "[red]b", "$x^$", "d"])
    frame.assign(label=pd.Series(["=1+1", "<img src=x>", "$\\frac$"])[y].to_numpy()).to_csv("t.csv", index=False)
    result = command(f"{name} t.csv --report r.html" + " --save s.csv" * (name != "recommend"))
    page = Path("r.html").read_text(encoding="utf-8")
    assert (
        page.count("<script") == 1
        and "<img src=x" not in page
        and "http" not in re.sub(r"base64,[^\"]*|http-eq", "", page)
    )
    assert "<svg" in page
    if name == "profile":
        assert "&lt;script&gt;" in page and "[red]b" in result.stdout
    if name != "recommend":
        assert max(map(len, result.stdout.splitlines())) <= 80
        assert ",'=1+1" in Path("s.csv").read_text() and ",=1+1" not in Path("s.csv").read_text()


def test_a_table_too_wide_for_the_terminal_goes_on_below_with_its_names_whole(command):
    lines = command(
        "transform sample:pima --transformations unchanged,least_complex_columns --scoring balanced_accuracy"
    ).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert sum(line.startswith("transformation ") and "counts" not in line for line in lines) >= 2
    assert sum(line.startswith("= unchanged") for line in lines) == 2


def test_a_saved_transformation_reads_back_as_a_table(command):
    printed = command("transform sample:musk1 --transformations average,max_member=1 --save out.csv --json")
    assert printed["best"] == printed["ranking"][0]["transformation"]
    again = command("profile out.csv --ignore bag --measures N1 --json")
    assert (again["rows"], again["measures"]["N1"]) == (92, printed["ranking"][0]["N1"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("profile absent.csv", "absent.csv: Cannot read the file"),
        ("profile sample:irs", "Did you mean 'iris'"),
        ("profile sample:iris --target clas", "Did you mean 'class'"),
        ("profile sample:iris --measures N9", "There is no measure 'N9'"),
        ("profile t.csv --save t.csv", "would overwrite the data"),
        ("profile sample:iris --report absent/r.html", "there is no folder absent"),
        ("transform sample:iris --transformations average", "Name the bag column"),
        ("recommend sample:iris --knowledge absent", "not a result folder"),
        ("ui", "There are no runs"),
        ("plugins new json", "has a module 'json' already"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(command, line, message):
    result = command(line, status=2)
    assert message in result.stderr and result.stdout == ""


def test_plugins_lists_kind_summary_package_and_version(command):
    assert re.search(rf"N1\* +Rows on the .* metaselect +{metaselect.__version__}", command("plugins").stdout)


def installed_in(site, package):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
    return os.environ | {"PYTHONPATH": str(site)}


def test_a_new_plugin_installs_and_passes_its_own_tests(command, tmp_path):
    command("plugins new my-idea")
    environment = installed_in(tmp_path / "site", tmp_path / "my-idea")
    assert subprocess.run([sys.executable, "-m", "pytest", "my-idea"], env=environment).returncode == 0


def test_the_example_plugin_passes_its_tests_and_runs_a_spec_with_all_four_kinds(tmp_path):
    example = ROOT / "plugins/example"
    environment = installed_in(tmp_path / "site", example)
    subprocess.run([sys.executable, "-m", "pytest", example / "tests"], env=environment, check=True)
    subprocess.run([*METASELECT, "run", example / "experiment.yaml", "--no-track"], env=environment, check=True)
    [folder] = Path("metaselect-runs/results").iterdir()
    meta = metaselect.MetaDataset.load(folder)
    assert meta.errors.loc["musk1 / median", "random_features"] < 0.35
    assert meta.complexity["hubness"].between(0.1, 1).all()
    assert "average_rank" in (folder / "scores.csv").read_text()


def test_guesses_are_told_before_the_work_and_only_once(command, monkeypatch):
    assert command("profile sample:iris").stderr.count("The target is") == 1
    monkeypatch.setattr("metaselect.geometry.problem.Problem.__init__", Mock(side_effect=KeyboardInterrupt))
    assert "The target is 'class'" in command("profile sample:iris", status=130).stderr
