import numpy as np
import pandas as pd
import pytest
from reference import Reference
from scipy.spatial.distance import cdist

import metaselect
from helpers import REFERENCE_DATA, blobs, messy, needs_reference_data
from metaselect.geometry import problem as problem_module
from metaselect.registry.lookup import builtin, installed

TOLERANCE = {"L1": 1e-3, "Hubs": 1e-4}


def assert_matches_reference(X, y, metric="euclidean", groups=None, skip=()):
    problem = metaselect.Problem(X, y, metric=metric, groups=groups)
    first, second, weight = problem.interpolation
    expected = Reference(X, y, metric, groups).values(
        list(zip(problem.order[first], problem.order[second], weight, strict=True))
    )
    found = dict(metaselect.profile(X, y, metric=metric, groups=groups))
    assert found.keys() == expected.keys()
    for name in found.keys() - set(skip):
        assert found[name] == pytest.approx(expected[name], abs=TOLERANCE.get(name, 1e-6)), name


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", [0, 1])
def test_categories_gaps_and_groups_match_the_literal_reference(metric, grouped, seed):
    X, y = messy(90, 2 + seed, seed)
    assert_matches_reference(X, y, metric, np.random.default_rng(seed).integers(20, size=90) if grouped else None)


@pytest.mark.parametrize(("rows", "columns"), [(700, 2), (400, 1), (300, 70)])
def test_tables_large_enough_for_threads_match_the_literal_reference(rows, columns):
    assert_matches_reference(*blobs(rows, columns, gap=1))


@pytest.mark.parametrize("values", [[60], [150], [90, 70, 3]])
def test_text_columns_with_many_rare_values_match_the_literal_reference(values):
    (X, y), rng = blobs(400, 3, gap=1), np.random.default_rng(0)
    frame = pd.DataFrame(X).assign(
        **{f"of {n}": [f"t{k}" for k in (n * rng.random(400) ** 2).astype(int)] for n in values}
    )
    assert_matches_reference(frame, y)
    problem = metaselect.Problem(frame, y)
    assert problem.spectrum == pytest.approx(np.linalg.eigvalsh(np.cov(problem.X.T, bias=True))[::-1], abs=1e-12)


def test_mostly_zero_counts_and_dependent_columns_match_the_literal_reference():
    (X, y), rng = blobs(400, 3, gap=1), np.random.default_rng(0)
    assert_matches_reference(np.column_stack([X, X[:, 0] - 2 * X[:, 1], rng.poisson(0.015, (400, 60))]), y)


def test_tied_distances_and_duplicates_match_the_literal_reference():
    X, y = blobs(150, 3, gap=1.5)
    assert_matches_reference(X.round(), y, skip=["N1", "L1", "L2", "L3"])  # These have several right answers here.


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
@pytest.mark.parametrize("seed", range(3))
def test_neighbours_are_exact_in_clusters_too_tight_for_single_precision(metric, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((4, 5))[rng.integers(4, size=600)] + rng.normal(size=(600, 5)) * 10.0 ** -(3 + 2 * seed)
    problem = metaselect.Problem(X, rng.integers(3, size=600), metric=metric)
    distances = cdist(problem.X, problem.X) if metric == "euclidean" else cdist(problem.X, problem.X, "cityblock") / 5
    np.fill_diagonal(distances, np.inf)
    to_enemy = np.where(problem.y[:, None] == problem.y, np.inf, distances).min(axis=1)
    assert problem.distances_from([5, 0]) == pytest.approx(distances[[5, 0]], rel=1e-9, abs=0)
    assert problem.neighbours.distances == pytest.approx(np.sort(distances)[:, :10], rel=0, abs=2e-12)
    assert problem.neighbours.enemy_distance == pytest.approx(to_enemy, rel=1e-9, abs=0)
    assert (problem.neighbours.local_set == 1 + (distances <= to_enemy[:, None] - 1e-12).sum(axis=1)).all()


def test_a_line_of_five_rows_by_hand():
    result = metaselect.profile([[0], [1], [3], [4], [10]], list("aaabb"))
    assert result["N1"] == 2 / 5
    assert result["N3"] == 2 / 5
    assert result["N2_raw"] == pytest.approx((1 + 1 + 2 + 6 + 6) / (4 + 3 + 1 + 1 + 7))
    assert (result["F2"], result["F3"], result["T2_raw"]) == (0, 0, 5)


@needs_reference_data
def test_the_reference_cases():
    expected = pd.read_csv(REFERENCE_DATA / "cases-expected.csv")
    for (file, metric), rows in expected.groupby(["file", "metric"]):
        table = pd.read_csv(REFERENCE_DATA / "cases" / file)
        result = metaselect.profile(table.iloc[:, :-1], table.iloc[:, -1], metric=metric)
        for name, value in zip(rows["measure"], rows["value"], strict=True):
            tolerance = 1.01 / len(table) if name == "L2" else TOLERANCE.get(name, 1e-6)
            assert result[name] == pytest.approx(value, abs=tolerance, rel=1e-6, nan_ok=True), (file, metric, name)


@pytest.mark.parametrize("seed", range(6))
def test_no_measure_moves_with_row_order_or_column_units(seed):
    rng = np.random.default_rng(seed)
    X, y = messy(70, 2 + seed % 3, seed)
    X = X.round(seed % 2 * 3)  # Every other table is full of ties.
    order = rng.permutation(len(y))
    moved = X.assign(a=X["a"] * 1000 + 5, b=X["b"] / 64 - 3).iloc[order]
    free_of_units = [
        each
        for each in installed().entries(metaselect.Measure)
        if each.component.family not in ("statistical", "pymfe")
    ]
    before, after = metaselect.profile(X, y, free_of_units), metaselect.profile(moved, y[order], free_of_units)
    assert dict(after) == pytest.approx(dict(before), abs=1e-5, nan_ok=True)


def test_interpolated_points_join_two_different_rows_of_one_class():
    problem = metaselect.Problem(*blobs(600, classes=3))
    first, second, weight = problem.interpolation
    assert (problem.y[first] == problem.y).all() and (problem.y[second] == problem.y).all()
    assert (first != second).all()
    assert np.quantile(weight, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.06)


def test_f1_alone_computes_no_distance(monkeypatch):
    monkeypatch.setattr(problem_module, "lay_out", lambda *arguments: pytest.fail("distances were laid out"))
    assert metaselect.profile([[0], [2], [4], [6]], list("aabb"), ["f1"])["F1"] == pytest.approx(1 / (1 + 16 / 4))


def test_an_undefined_value_comes_with_its_reason():
    result = metaselect.profile([[0], [1]], ["a", "b"])
    assert np.isnan(result["N2"])
    assert any(note.startswith("N2 is undefined: no row has") for note in result.notes)


def test_a_table_in_which_nothing_varies():
    result = metaselect.profile(np.ones((6, 2)), [0, 1] * 3)
    assert (result["F1"], result["F3"], result["N2"], result["T3"]) == (1, 1, 1, 0)
    assert result["N3"] == pytest.approx(3 / 5)


def test_groups_keep_a_row_from_finding_its_own_copy():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(150, 3)), 2, axis=0), np.repeat(rng.integers(2, size=150), 2)
    assert metaselect.profile(X, y, ["N3"])["N3"] == 0
    assert metaselect.profile(X, y, ["N3"], groups=np.arange(300) // 2)["N3"] > 0.4


def test_a_sampled_profile_keeps_rare_classes_and_the_whole_counts():
    X, y = blobs(5000)
    y[:3] = 2
    sampled, exact = metaselect.profile(X, y, max_rows=2500), metaselect.profile(X, y, max_rows=None)
    assert sampled.is_sampled and not exact.is_sampled
    assert sampled.diagnosis.problem.counts[2] == 3
    assert [sampled[name] for name in ("T2", "T3", "C1", "C2")] == [exact[name] for name in ("T2", "T3", "C1", "C2")]
    assert abs(sampled["N3"] - exact["N3"]) < 3 * sampled.measures.loc["N3", "spread"]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [np.inf]], [0, 1], "infinite value in row 2"),
        ([[1], [2]], [0, 0], "only one class"),
        ([[1], [2]], [0, 1, 1], "one value for each of the 2 rows"),
        ([1, 2], [0, 1], "must be a table"),
        (np.ones((50, 1)), np.linspace(0, 1, 50), "looks continuous"),
    ],
)
def test_bad_input_names_its_cause(X, y, message):
    with pytest.raises(metaselect.InputError, match=message):
        metaselect.profile(X, y)


@pytest.mark.parametrize("classes", [2, 300])
def test_n2_under_other_labels_is_that_of_a_brute_force_search(classes):
    rng = np.random.default_rng(classes)
    problem = metaselect.Problem(rng.random((900, 3)), np.arange(900) % classes)
    labelings = np.array([rng.permutation(problem.y) for _ in range(4)])
    rows = np.random.default_rng(problem.seed).permutation(900)[:256]
    distances = cdist(problem.X[rows], problem.X) + np.where(rows[:, None] == np.arange(900), np.inf, 0)
    alike = labelings[:, rows, None] == labelings[:, None, :]
    friend, enemy = (np.where(side, distances, np.inf).min(axis=2).sum(axis=1) for side in (alike, ~alike))
    assert builtin(metaselect.Measure, "N2_raw").component.shuffled(problem, labelings) == pytest.approx(friend / enemy)
