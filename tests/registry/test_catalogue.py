from importlib.metadata import entry_points

import pytest

import metaselect
from helpers import install_plugin
from metaselect import InputError, Measure
from metaselect.registry.catalogue import Catalogue

PLUGIN = """
import metaselect

@metaselect.hookimpl
def register_measures(register):
    register(metaselect.Measure({name!r}, lambda problem: 0.5))
"""


@pytest.fixture
def catalogue(tmp_path, monkeypatch, request):
    def having(source):
        name = request.node.name[-20:].strip("_")
        monkeypatch.syspath_prepend(install_plugin(tmp_path, name, source))
        return Catalogue(entry_points(group="metaselect")), name

    return having


def test_a_plugin_is_found_by_entry_point(catalogue):
    found, package = catalogue(PLUGIN.format(name="half"))
    assert found.choose(Measure, "HALF").owner[:2] == (package, "1.0")


def test_a_plugin_that_fails_to_import_stops_nothing_else(catalogue):
    found, package = catalogue("import no_such_module")
    assert found.choose(Measure, "N1").label == "N1"
    assert package in found.faults[0] and "no_such_module" in found.faults[0]


def test_a_misspelt_hook_is_reported(catalogue):
    found, _ = catalogue(PLUGIN.format(name="half").replace("register_measures", "register_measure"))
    assert "unknown hook 'register_measure'" in found.faults[0]


def test_a_forgotten_decorator_is_reported(catalogue):
    found, _ = catalogue(PLUGIN.format(name="half").replace("@metaselect.hookimpl", ""))
    assert "Put @metaselect.hookimpl above" in found.faults[0]


def test_a_clash_names_both_owners(catalogue):
    found, package = catalogue(PLUGIN.format(name="n1"))
    with pytest.raises(InputError) as refusal:
        found.choose(Measure, "N1")
    assert f"{package} 1.0" in str(refusal.value) and f"metaselect {metaselect.__version__}" in str(refusal.value)
    assert found.choose(Measure, f"{package}:N1").component.function(None) == 0.5


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'naive_bayes'"):
        metaselect.build_classifier("naive_baies")


def test_registering_again_replaces_but_a_packaged_name_is_kept():
    for value in (1.0, 2.0):
        metaselect.register(Measure("mine", lambda problem, value=value: value))
    assert metaselect.profile([[0], [1]], [0, 1], ["mine"])["mine"] == 2
    with pytest.raises(InputError, match="belongs to metaselect"):
        metaselect.register(Measure("F1", lambda problem: 0))


def test_a_scikit_learn_classifier_by_its_class_name_gets_the_seed():
    model = metaselect.build_classifier("RandomForestClassifier", seed=7, n_estimators=3)
    assert (model.estimator.n_estimators, model.estimator.random_state) == (3, 7)


def test_keywords_override_the_parameters_of_a_mapping():
    model = metaselect.build_classifier({"name": "svm", "params": {"C": 1, "gamma": 2}}, C=99)
    assert (model.estimator.C, model.estimator.gamma) == (99, 2)
    assert metaselect.build_meta_learner("regression", seed=3).random_state == 3


def test_a_stored_choice_keeps_its_package(catalogue):
    found, package = catalogue(PLUGIN.format(name="n1"))
    stored = found.choose(Measure, f"{package}:N1").to_dict()
    assert found.choose(Measure, stored).owner.package == package
