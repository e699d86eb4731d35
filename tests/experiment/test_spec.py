import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from helpers import ROOT, write_spec
from metaselect import InputError
from metaselect.experiment.spec import Experiment

HEAD = "study: classifier_selection\ndatasets:\n  - sample: iris\n"
BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{new}: &{new} [{','.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)
SPECS = [*ROOT.glob("experiments/*.yaml"), ROOT / "plugins/example/experiment.yaml"]


def parse(content):
    Path("spec.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Experiment(Path("spec.yaml"))


def names_and_families(spec):
    return [(entry.name, entry.family) for entry in Experiment(Path(spec)).datasets]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "clasifiers: [knn]", "spec.yaml, line 4, clasifiers: Unknown key. Did you mean 'classifiers'"),
        (HEAD + "classifiers:\n  - knn\n  - tre", r"line 6, classifiers\[2\]: .* Did you mean 'tree'"),
        (HEAD + "classifiers: [{name: knn, params: {k: 3}}]", r"line 4, classifiers\[1\].params: 'knn' does not take"),
        (HEAD + "classifiers: [{name: svm, params: {C: -1}}]", "'C' parameter"),
        (HEAD + "classifiers: [knn, knn]", "listed twice"),
        (HEAD + "scoring: auc", "line 4, scoring: There is no score 'auc'"),
        (HEAD + "measures: [bayes_error]", "Did you mean 'naive_bayes_error'"),
        (HEAD + "folds: 1", "line 4, folds: .* greater than or equal to 2"),
        (HEAD + "seed: 1\nseed: 2", "line 5: the key 'seed' is given twice"),
        (HEAD + "  - path: absent/*.csv", r"line 4, datasets\[2\].path: No file matches"),
        (HEAD + "name: !!python/object/apply:os.getcwd []", "plain data"),
        (HEAD.replace("  -", "\t-"), "spaces, not tabs"),
        ("datasets: [sample:iris]", "study: This key is required"),
        ("", "needs at least the keys"),
        (HEAD + BOMB, "100,000"),
    ],
)
def test_a_fault_gives_its_place_and_remedy(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_as_windows_saves_it(encoding):
    text = HEAD + "name: Größe\nclassifiers: [{name: svm, params: {C: 1e-3}, label: no}]\n"
    experiment = parse(text.replace("\n", "\r\n").encode(encoding))
    [classifier] = experiment.settings.classifiers
    assert (experiment.name, classifier.label, classifier.params) == ("Größe", "no", {"C": 0.001})


def test_a_spec_pasted_from_a_web_page():
    assert parse(HEAD.replace(" ", "\N{NO-BREAK SPACE}")).datasets[0].name == "iris"


def test_paths_are_relative_to_the_spec_and_families_come_from_an_index():
    Path("study/tables").mkdir(parents=True)
    for name in "ab":
        Path(f"study/tables/{name}.csv").write_text("x,class\n1,p\n2,q\n")
    Path("study/index.csv").write_text("name,family\na,kin\n")
    spec = write_spec("study/spec.yaml", datasets=[{"path": "tables/*.csv", "families": "index.csv"}])
    assert names_and_families(spec) == [("a", "kin"), ("b", "b")]


def test_families_may_name_files_but_must_name_some():
    Path("tables").mkdir()
    for name in ("a.csv", "b.v2.csv", "c.csv", "README.md"):
        Path("tables", name).write_text("x,class\n1,p\n2,q\n")
    spec = Path(write_spec(datasets=[{"path": "tables", "families": "index.csv"}]))
    Path("index.csv").write_text("name,family\ntables/a.csv,kin\nb.v2,kin\nc.csv,\n")
    assert names_and_families(spec) == [("a", "kin"), ("b.v2", "kin"), ("c", "c")]
    Path("index.csv").write_text("name,family\nA1,kin\n")
    with pytest.raises(InputError, match="families: It names none of the tables"):
        Experiment(spec)


def test_the_published_schema_is_current_and_fits_the_specs(command):
    schema = json.loads((ROOT / "docs/spec.schema.json").read_text())
    assert json.loads(command("schema").stdout)["properties"].keys() == schema["properties"].keys()
    for spec in SPECS:
        jsonschema.validate(yaml.safe_load(spec.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(HEAD + "fold: 3"), schema)


def test_text_stays_as_it_was_typed():
    Path("spec.yaml").write_text(
        "study: profile\nname: 2024_01\nmax_rows: 1e3\n"
        "datasets: [{sample: iris, family: 1.10, sheet: 2024.10, ignore: [2, 1.50], missing: -9.90}]\n"
    )
    spec = Experiment(Path("spec.yaml")).spec
    [entry] = spec.datasets
    assert (spec.name, spec.max_rows, entry.family, entry.sheet) == ("2024_01", 1000, "1.10", "2024.10")
    assert (entry.ignore, entry.missing) == ([2, "1.50"], ["-9.90"])


def test_measures_beside_a_scenario_are_refused():
    Path("scenario").mkdir()
    Path("scenario/description.txt").touch()
    with pytest.raises(InputError, match="line 3, measures: An ASlib scenario brings its own"):
        parse("study: classifier_selection\ndatasets: [{aslib: scenario}]\nmeasures: [N1]")


def test_families_mix_with_measures_and_with_all():
    def labels(text):
        return [each.label for each in parse(f"{HEAD}measures: {text}").settings.measures]

    assert labels("[N1, linear, L2, balance]") == ["N1", "L1", "L2", "L3", "C1", "C2"]
    assert labels("[{name: N1, label: mine}, all, linear]") == ["mine", *labels("all")]


def test_tables_of_one_name_get_the_families_of_their_paths():
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "train.csv").write_text("x,class\n1,p\n2,q\n")
    Path("index.csv").write_text("name,family\na/train.csv,A\nb/train.csv,B\n")
    spec = write_spec(datasets=[{"path": "*/train.csv", "families": "index.csv"}])
    assert [family for _, family in names_and_families(spec)] == ["A", "B"]
