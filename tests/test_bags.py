import io

import numpy as np
import pandas as pd
import pytest

import metaselect
from helpers import witness_bags
from metaselect import BagClassifier, InputError


def lesions(count=80, seed=0):
    """A long table in random order, in which the lesion numbered 0 decides a patient's diagnosis."""
    bags, y = witness_bags(count, seed)
    parts = [
        pd.DataFrame(bag, columns=list("abc")).assign(
            patient=f"P{seed}-{k:03}",
            lesion_id=[f"L{k}-{j}" for j in range(len(bag))],
            diagnosis=["benign", "malignant"][label],
        )
        for k, (bag, label) in enumerate(zip(bags, y, strict=True))
    ]
    return pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)


def test_from_a_long_file_to_a_diagnosis_for_each_new_patient(command):
    later = lesions(40, seed=1)
    lesions().to_csv("known.csv", index=False)
    later.drop(columns="diagnosis").to_csv("new.csv", index=False)
    printed = command("recommend known.csv --bag patient --save m.model --json")
    assert printed["unit"] == "bag" and printed["baseline_error"] == 0.5 and printed["expected_error"] < 0.1
    table = pd.read_csv(io.StringIO(command("predict m.model new.csv").stdout))
    truth = later.groupby("patient", sort=False)["diagnosis"].first()
    assert list(table["patient"]) == list(truth.index) and (table["prediction"] == truth.to_numpy()).mean() > 0.9
    assert list(later["lesion_id"][table["deciding_row"] - 2]) == list(table["deciding_lesion_id"])
    assert table.query("prediction == 'malignant'")["deciding_lesion_id"].str.endswith("-0").mean() > 0.9
    namespace = {}
    exec(printed["code"], namespace)
    np.testing.assert_allclose(namespace["model"].predict_proba(later), table.filter(like="probability"), atol=0.01)
    later.drop(columns="patient").to_csv("new.csv", index=False)
    assert "'patient'" in command("predict m.model new.csv", 2).stderr


@pytest.mark.parametrize("options", ["--budget 0", "--members 1 --also logistic", "--budget 20 --aim f1"])
def test_the_options_of_recommend_hold_for_bags(command, options):
    lesions(40).to_csv("known.csv", index=False)
    assert (
        "error per bag" in command(f"recommend known.csv --bag patient --save m.model --report r.html {options}").stdout
    )
    assert metaselect.load_model("m.model").score(lesions(40, 1), lesions(40, 1)["diagnosis"]) > 0.8


def test_a_long_table_gives_what_a_list_of_its_bags_does():
    known, later = lesions().drop(columns="lesion_id"), lesions(20, seed=1)
    model = BagClassifier(bag="patient").fit(known.drop(columns="diagnosis"), known["diagnosis"])
    bags = [rows[list("abc")] for _, rows in later.groupby("patient", sort=False)]
    np.testing.assert_allclose(model.predict_proba(later), model.predict_proba(bags))
    np.testing.assert_allclose(np.concatenate(model.explain(later)), np.concatenate(model.explain(bags)))
    with pytest.raises(InputError, match="name the bag column"):
        BagClassifier().fit(known[list("abc")], known["diagnosis"])


def test_a_contribution_is_the_change_in_the_log_odds_without_that_member():
    model, (bags, y) = BagClassifier().fit(*witness_bags()), witness_bags(40, seed=1)
    explained, without = model.explain(bags), [np.delete(bags[1], k, axis=0) for k in range(len(bags[1]))]
    np.testing.assert_allclose(
        explained[1], model.decision_function(bags[1:2]) - model.decision_function(without), atol=1e-6
    )
    assert np.mean([each.argmax() == 0 for each, label in zip(explained, y, strict=True) if label]) >= 0.9
    huge = np.random.default_rng(0).normal(size=(300, 3))
    huge[123, 0] = 8
    assert model.explain([huge])[0].argmax() == 123


def test_probabilities_are_calibrated_and_noise_promises_nothing():
    bags, _ = witness_bags(200)
    y = np.random.default_rng(0).random(200) < 0.3
    assert np.abs(BagClassifier().fit(bags, y).predict_proba(witness_bags(50, 1)[0])[:, 1] - y.mean()).mean() < 0.07
    assert metaselect.recommend(bags, y).interval[1] > y.mean()
