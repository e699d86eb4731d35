import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import BaseEstimator, ClassifierMixin

import metaselect
from helpers import ROOT, blobs, messy, office_table
from metaselect import BlendClassifier, InputError, MetaSelectClassifier, load_model
from metaselect_plugins.classifiers import members, paper, portfolio

FORMAT_1 = ROOT / "tests/data/model-format-1"
OWN = [each.name for module in (paper, portfolio, members) for each in module.CLASSIFIERS]


class Guess(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))


def rewritten(path, **parts):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, parts.get(Path(name).stem, content))


def test_a_fitted_model_gives_the_table_that_its_saved_copy_gives():
    X, y = messy(90)
    model = metaselect.MetaSelectClassifier(budget=0).fit(X, y)
    model.save("blend.model")
    pd.testing.assert_frame_equal(model.predict_table(X), load_model("blend.model").predict_table(X))


def test_every_built_in_classifier_predicts_the_same_after_saving():
    X, y = messy(90)
    model = BlendClassifier(dict.fromkeys(OWN, 1)).fit(X, y)
    model.save("all.model")
    np.testing.assert_array_equal(load_model("all.model").predict_proba(X), model.predict_proba(X))


def test_from_a_raw_file_to_scores_for_the_next_in_two_commands(command):
    (earlier, y), (later, truth) = office_table(), office_table(100, seed=1)
    earlier.assign(outcome=np.where(y, "=lost", "kept")).to_csv("earlier.csv", index=False)
    later[later.columns[::-1]].assign(extra=1).to_csv("later.csv", index=False, sep=";")
    command("recommend earlier.csv --save m.model")
    table = pd.read_csv(io.StringIO(command("predict m.model later.csv").stdout))
    assert list(table) == ["order_id", "prediction", "probability_=lost", "probability_kept"]
    assert table["order_id"].tolist() == later["order_id"].tolist()
    assert ((table["prediction"] == "'=lost") == truth).mean() > 0.95
    command("predict m.model later.csv --save out.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), table)
    assert "overwrite" in command("predict m.model later.csv --save m.model", 2).stderr
    later.drop(columns="note").to_csv("later.csv", index=False)
    assert "'note'" in command("predict m.model later.csv", 2).stderr


def test_a_logged_model_loads_in_mlflow(command, monkeypatch):
    uri = command("recommend sample:iris --save m.model --track --log-model").stderr.split()[-1]
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('metaselect-runs/mlflow.db').resolve().as_posix()}")
    iris = metaselect.load("sample:iris")
    table = mlflow.pyfunc.load_model(uri).predict(iris.X)
    np.testing.assert_array_equal(table.iloc[:, 1:], load_model("m.model").predict_proba(iris.X))


def test_a_model_that_cannot_be_opened_says_why():
    BlendClassifier({"svm": 1}).fit(*blobs()).save("m.model")
    manifest = json.loads(zipfile.ZipFile("m.model").read("manifest.json"))
    assert list(manifest["needs"]) == ["scikit-learn"]
    rewritten("m.model", manifest=json.dumps(manifest | {"needs": {"scikit-learn": "0.24.2"}}))
    with pytest.raises(InputError, match=r"needs scikit-learn 0\.24\.2"):
        load_model("m.model")
    rewritten("m.model", manifest=json.dumps(manifest | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade metaselect"):
        load_model("m.model")
    Path("m.model").write_bytes(Path("m.model").read_bytes()[:500])
    with pytest.raises(InputError, match="cut off"):
        load_model("m.model")


def test_another_packages_class_is_opened_only_when_it_is_trusted():
    metaselect.register(metaselect.Classifier("guess", Guess))
    BlendClassifier({"guess": 1, "ridge": 1}).fit(*blobs()).save("m.model")
    with pytest.raises(InputError, match=r"--trust test_saved_models\.Guess"):
        load_model("m.model")
    assert load_model("m.model", ["test_saved_models.Guess"]).score(*blobs()) > 0.8
    rewritten("m.model", model=skops.io.dumps(metaselect.run))
    with pytest.raises(InputError, match="If you trust its source"):
        load_model("m.model")


def test_a_saved_model_holds_no_identifier():
    frame, y = office_table()
    MetaSelectClassifier().fit(frame, y).save("m.model")
    inner = zipfile.ZipFile(io.BytesIO(zipfile.ZipFile("m.model").read("model.skops")))
    assert not any(b"A0-17" in inner.read(name) for name in inner.namelist())


def test_a_model_in_format_1_gives_the_probabilities_that_it_gave():
    table = load_model(FORMAT_1 / "office.model").predict_table(FORMAT_1 / "later.csv")
    pd.testing.assert_frame_equal(table, pd.read_csv(FORMAT_1 / "predictions.csv"), check_dtype=False, atol=1e-5)
