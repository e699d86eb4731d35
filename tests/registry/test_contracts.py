import threading
from collections import deque

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from metaselect import Classifier, Measure, MetaLearner, Transformation, testing

# scikit-learn's own classes keep scikit-learn's contract.
BUILT_IN = [choice for choice in testing.find("metaselect") if not choice.component.summary.startswith("scikit-learn")]


def case(choice):
    marks = [pytest.mark.resampling] if choice.component.summary.startswith("imbalanced-learn") else []
    return pytest.param(choice, id=f"{choice.component.kind} {choice.label}", marks=marks)


@pytest.mark.parametrize("choice", [case(choice) for choice in BUILT_IN])
def test_every_built_in_keeps_its_contract(choice):
    assert testing.faults(choice) == []


class FirstMember:
    def fit(self, bags, y):
        return self

    def transform(self, bags):
        return np.array([bag.iloc[0, :1].fillna(0) for bag in bags], dtype=float)[:-1]


class FirstProblem:
    def fit(self, complexity, errors):
        self.errors = errors.to_numpy()[0]

    def predict(self, complexity):
        return np.tile(self.errors, (len(complexity), 1))


def scribble(problem):
    problem.X[0] = 0


def rescale(problem):
    distances = problem.neighbours.enemy_distance
    distances /= distances.max()
    return distances.mean()


def used_up(problem):
    return problem.shared(stack).pop()


def stack(problem):
    return deque([1.0, 2.0])


def locked():
    lock = threading.Lock()
    return lambda problem: float(lock.locked())


@pytest.mark.parametrize(
    ("component", "advice"),
    [
        (Measure("m", lambda problem: np.random.default_rng().random()), "another result each time"),
        (Measure("m", scribble), "changes its input"),
        (Measure("m", rescale), "changes its input"),
        (Measure("m", used_up), "changes its input"),
        (Measure("m", lambda problem: "high"), "must return a number, a vector"),
        (Measure("m", lambda problem: {f"of {len(problem)}": 1}), "names its values differently"),
        (Measure("m", len, per_row=lambda problem: problem.counts), "one number for each row"),
        (Measure("m", len, per_row=lambda problem: problem.order), "depends on the order"),
        (Measure("m", lambda problem: np.nan), "raise metaselect.Undefined"),
        (Measure("m", locked()), "cannot be sent to a worker"),
        (Classifier("c", LogisticRegression), "text and gaps. Wrap the estimator"),
        (Transformation("t", FirstMember), "transform returned"),
        (MetaLearner("l", FirstProblem), "depends on the order of the rows"),
    ],
)
def test_a_broken_component_is_told_what_to_fix(component, advice):
    with pytest.raises(AssertionError, match=advice):
        testing.check(component)
