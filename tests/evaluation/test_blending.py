import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import f1_score, log_loss

from metaselect.evaluation.assessment import Assessment
from metaselect.evaluation.blending import Blender, Truth, mixture_weights
from metaselect.evaluation.calibration import Calibration, Support
from metaselect.evaluation.decision import class_weights, decide
from metaselect.evaluation.folds import forward_splits
from metaselect.evaluation.scores import Score

HALVES = np.array([0.5, 0.5])


def truth_of(labels, units=None):
    return Truth(labels, np.ones(len(labels)), np.arange(len(labels)) if units is None else units)


def test_calibration_undoes_overconfidence_and_a_wrong_base_rate():
    rng, shares = np.random.default_rng(0), np.array([0.7, 0.2, 0.1])
    evidence = rng.normal(size=(20_000, 3))
    true = softmax(evidence + np.log(shares), axis=1)
    labels = (np.log(true) + rng.gumbel(size=true.shape)).argmax(axis=1)
    support = Support(3 * evidence, False)
    np.testing.assert_allclose(Calibration.fit(support, shares, labels, np.ones(20_000))(support), true, atol=0.03)


def test_the_weights_are_those_of_the_mixture_that_made_the_labels():
    rng = np.random.default_rng(0)
    members = rng.beta(0.3, 0.3, (3, 20_000))
    labels = rng.random(20_000) < np.array([0.7, 0.3, 0]) @ members
    found = mixture_weights(np.where(labels, members, 1 - members), np.ones(20_000), np.ones(3))
    np.testing.assert_allclose(found, [0.7, 0.3, 0], atol=0.02)


def test_picking_among_many_useless_members_does_not_flatter_the_score():
    fitted, crossed = [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        truth = truth_of(np.arange(60) % 2)
        supports = {str(k): Support(rng.normal(size=(60, 2)), False) for k in range(30)}
        blender = Blender(dict.fromkeys(supports, 1), HALVES, most_members=1)
        blend = blender.fit(supports, truth)
        fitted.append(log_loss(truth.labels, blend(supports)))
        crossed.append(log_loss(truth.labels, blender.cross_fitted(supports, truth, blend, seed)))
    assert np.mean(fitted) < np.log(2) < np.mean(crossed)


def test_the_threshold_for_f1_is_as_good_as_the_best_in_hindsight():
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(-3, 1.5, 20_000))
    labels, probabilities = rng.random(20_000) < chance, np.column_stack([1 - chance, chance])
    weights = class_weights(Score("f1"), probabilities.mean(axis=0), 1, probabilities, np.ones(20_000))
    best = max(f1_score(labels, chance > threshold) for threshold in np.linspace(0.05, 0.6, 23))
    assert f1_score(labels, decide(probabilities, weights)) > best - 0.01


@pytest.mark.parametrize("group_size", [1, 5])
def test_the_interval_holds_a_new_error_nine_times_in_ten(group_size):
    rng, units, covered = np.random.default_rng(0), np.arange(500) // group_size, []
    for _ in range(400):
        wrong, later = ((rng.random(500) < 0.2)[units] for _ in range(2))
        tested = Assessment(
            np.eye(2)[wrong * 1], truth_of(np.zeros(500, int), units), Score("accuracy"), HALVES, 1, 500
        )
        _, low, high = tested.expected(Score("accuracy"))
        covered.append(low <= later.mean() <= high)
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_forward_splits_test_later_rows_of_new_units(seed):
    rng = np.random.default_rng(seed)
    times, units = (
        rng.integers(30, size=600).astype(float),
        np.unique(rng.integers(300, size=600), return_inverse=True)[1],
    )
    for train, test in forward_splits(times, units, seed):
        assert times[train].max() < times[test].min() and not set(units[train]) & set(units[test])
