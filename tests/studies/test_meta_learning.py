"""A paper's study: one's own results, grids, sets of measures, the instance space, and files to publish."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaselect
from helpers import blobs, write_spec
from metaselect import InputError, InstanceSpace
from metaselect.evaluation.validation import Validation
from metaselect.experiment.tracking import Tracker


@pytest.fixture
def accuracies():
    """Thirty tables. One method is best where the classes are apart, and the other where they overlap."""
    Path("tables").mkdir()
    rows = {}
    for k in range(30):
        X, y = blobs(40, 3, gap=[0, 6][k % 2], seed=k)
        pd.DataFrame(X, columns=list("abc")).assign(label=y).to_csv(f"tables/t{k}.csv", index=False)
        rows[f"t{k}"] = {"ours & co": [0.5, 0.99][k % 2], "theirs_2": [0.6, 0.9][k % 2]}
    return pd.DataFrame(rows).T.rename_axis("dataset")


def study(track=False, **keys):
    spec = {"study": "classifier_selection", "datasets": ["tables"], "results": "scores.csv", "measures": ["N3"]}
    return metaselect.run(spec | {"meta_learners": ["knn"]} | keys, track=track, jobs=1)


def test_own_results_and_a_plugin_measure_end_in_figures_and_tables_for_a_paper(accuracies, monkeypatch):
    monkeypatch.setattr(Validation, "predict", lambda *arguments: pytest.fail("a classifier was fitted"))
    metaselect.register(metaselect.Measure("nothing", lambda problem: problem.table.values[0, 2]))
    accuracies.to_csv("scores.csv")
    learners = [{"name": "knn", "measures": [name], "label": name} for name in ("N3", "nothing")]
    result = study(meta_learners=[*learners, "pairwise_ranking", "mean_rank"], track=True)
    pd.testing.assert_frame_equal(result.errors.loc[accuracies.index], 1 - accuracies, check_names=False)
    regret = result.scores.query("protocol == 'source_held_out'").set_index("selector")["regret"]
    assert max(regret["N3"], regret["pairwise_ranking"]) < 0.01 and min(regret["nothing"], regret["mean_rank"]) > 0.02
    pair = result.differences.query("first == 'N3' and second == 'nothing'").iloc[-1]
    assert (
        pair["difference"] == pytest.approx(regret["N3"] - regret["nothing"])
        and pair["high"] < 0
        and pair["p_holm"] < 0.05
    )
    folder = result.run.folder
    assert (folder / "plots/instance_space.pdf").read_bytes().startswith(b"%PDF")
    assert (folder / "plots/instance_space.svg").read_text("utf-8").startswith("<svg")
    table = (folder / "latex/problems_per_best_classifier_by_error.tex").read_text("utf-8")
    assert r"ours \& co & 15 " in table and r"theirs\_2" in table
    client = Tracker(Path("metaselect-runs"))._client
    experiment = client.get_run(result.run.run_id).info.experiment_id
    [run] = client.search_runs([experiment], "params.problem = 't1'")
    assert (run.data.metrics["N3"], run.data.metrics["error/theirs_2"]) == (0, pytest.approx(0.1))


def test_results_may_be_long_in_percent_or_losses(accuracies):
    long = (100 * accuracies).reset_index().melt("dataset", var_name="Algorithm", value_name="accuracy")
    pd.concat(
        [long.assign(fold=1, accuracy=long["accuracy"] - 1), long.assign(fold=2, accuracy=long["accuracy"] + 1)]
    ).assign(dataset=lambda table: table["dataset"] + ".csv").to_csv("scores.csv", index=False, sep=";", decimal=",")
    np.testing.assert_allclose(study().losses.loc[accuracies.index], 1 - accuracies)
    accuracies[1:].to_csv("scores.csv")
    result = study(results_are_losses=True, scoring="f1")
    assert result.losses.loc["t1", "theirs_2"] == 0.9 and any("no results for 't0'" in note for note in result.notes)
    accuracies.rename(index=str.upper).to_csv("scores.csv")
    with pytest.raises(InputError, match="names none of the data sets"):
        study()


def test_a_grid_expands_into_its_settings_and_classes_get_their_own_values():
    grid = {"name": "knn", "grid": {"n_neighbors": [1, 15], "weights": ["distance"]}}
    plain = {"name": "knn", "params": {"n_neighbors": 15, "weights": "distance"}, "label": "plain"}
    result = metaselect.run(write_spec(classifiers=[grid, plain], per_class=True), track=False, jobs=1)
    assert list(result.errors)[:2] == [f"knn(n_neighbors={k}, weights=distance)" for k in (1, 15)]
    assert (result.errors.iloc[:, 1] == result.errors["plain"]).all()
    of_pima = result.tables()["per_class"].query("problem == 'pima'")
    assert np.average(of_pima["value"], weights=[500, 268]) == pytest.approx(result.complexity.loc["pima", "N3"])
    with pytest.raises(InputError, match="limit of 500"):
        metaselect.run(write_spec(classifiers=[{"name": "knn", "grid": {"n_neighbors": list(range(1, 502))}}]))


def test_the_instance_space_finds_the_direction_that_decides_and_places_new_problems():
    rng = np.random.default_rng(0)
    measures = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdef"))
    is_left = measures["c"] < 0
    space = InstanceSpace(measures, pd.DataFrame({"left": 0.2 * ~is_left, "right": 0.2 * is_left, "never": 0.5}))
    assert space.projection["z1"].abs().idxmax() == "c"
    prints = space.footprints
    assert prints.loc["never", "area"] == 0 and prints.loc[["left", "right"], "purity"].min() > 0.9
    assert prints.loc["left", "area"] == pytest.approx(0.5, abs=0.1)
    pd.testing.assert_frame_equal(space.place(measures[7:9]), space.points[7:9])
    rows = metaselect.profile(*blobs(200), "hardness").instance_space
    assert sorted(rows.points.index) == list(range(1, 201)) and rows.footprints["purity"].max() > 0.5
