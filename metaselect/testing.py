"""Checks that hold a component of any kind to its contract.

In a plugin's tests: `metaselect.testing.check("my-package")`.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from metaselect import defaults
from metaselect.data.bags import Bags
from metaselect.data.dataset import Dataset
from metaselect.data.table import Table
from metaselect.errors import InputError, describe, suggestion
from metaselect.evaluation.cases import is_sampler
from metaselect.evaluation.measuring import NO_REASON, measure, row_terms
from metaselect.evaluation.resampling import Resampling
from metaselect.geometry.problem import Problem
from metaselect.geometry.threads import no_library_threads
from metaselect.quiet import quiet
from metaselect.registry.catalogue import BY_HAND
from metaselect.registry.choice import Choice
from metaselect.registry.components import KINDS, Component, Measure
from metaselect.registry.lookup import installed
from metaselect.studies.selection.holdout import predict

Inputs = tuple[Any, Any]


def check(component: str | Component, **params: Any) -> None:
    """Raise AssertionError, saying what to fix, unless the component keeps its contract.

    Parameters
    ----------
    component : str or Component
        A component, a registered name, or the name of a package or of a family of measures for all that it has.
    **params
        The parameters to try it with.
    """
    choices = find(component) if isinstance(component, str) else [Choice(component, BY_HAND, component.name)]
    found = [f"{choice.label}: {fault}" for choice in choices for fault in faults(replace(choice, params=params))]
    if found:
        raise AssertionError("\n".join(found))


def find(name: str) -> list[Choice[Any]]:
    """The components of any kind that have this name or come from this package."""
    entries = [entry for kind in KINDS for entry in installed().entries(kind)]
    wanted = name.casefold().replace("-", "_")
    names = [
        {text.casefold().replace("-", "_") for text in (each.label, each.owner.package, _family(each))}
        for each in entries
    ]
    found = [entry for entry, known in zip(entries, names, strict=True) if wanted in known]
    if not found:
        advice = suggestion(name, [text for entry in entries for text in (entry.label, entry.owner.package)])
        raise InputError(" ".join([f"There is no component or package {name!r}.", advice, *installed().faults]))
    return found


def _family(choice: Choice[Any]) -> str:
    return choice.component.family if isinstance(choice.component, Measure) else ""


def faults(choice: Choice[Any]) -> list[str]:
    """What is wrong with a component, each with its remedy. Empty if nothing is."""
    choice = replace(choice, params={**choice.component.example_params, **choice.params})
    if missing := choice.missing_params():
        return [f"It needs the parameters {missing}. Give them defaults or example_params."]
    examples, use = _KINDS[choice.component.kind]
    found: dict[str, str] = {}
    with quiet(), no_library_threads():
        for table, inputs in examples(choice):
            for fault, remedy in _faults_on(choice, use, inputs):
                found.setdefault(fault, f"{fault} on {table}. {remedy}")
        if not found and isinstance(choice.component, Measure):
            return list(_faults_over_tables(choice))
    return list(found.values())


def _faults_over_tables(choice: Choice[Any]) -> Iterator[str]:
    """The faults of a measure that no single table shows."""
    values = [measure(Problem(*inputs), choice).values for _, inputs in _tables(choice)]
    if all(value.remark == NO_REASON for found in values for value in found.values()):
        yield "It gives NaN on every table. Return a number, or raise metaselect.Undefined with the reason."
    if len({frozenset(found) for found in values if set(found) != {""}}) > 1:
        yield "It names its values differently on different tables. Return the same keys, with NaN where undefined."


def _faults_on(choice: Choice[Any], use: Callable[..., Any], inputs: Inputs) -> Iterator[tuple[str, str]]:
    def attempt(chosen: Choice[Any], order: Any) -> tuple[Any, Any]:
        given = copy.deepcopy(tuple(_reordered(part, order) for part in inputs))
        before = copy.deepcopy(given)
        return use(chosen, *given, copy.deepcopy(inputs[0])), _same(given, before)

    plain, shuffled = np.arange(len(inputs[1])), np.random.default_rng(0).permutation(len(inputs[1]))
    try:
        first, untouched = attempt(choice, plain)
        second, reordered = attempt(choice, plain)[0], attempt(choice, shuffled)[0]
    except Exception as error:
        if "read-only" in str(error):
            yield "It changes its input", "Work on a copy."
        else:
            yield f"It raises {describe(error)[:200]}", _REMEDIES[choice.component.kind]
        return
    if not untouched:
        yield "It changes its input", "Work on a copy."
    if not _same(first, second):
        yield "It gives another result each time", "Draw from problem.seed, or from a random_state parameter."
        return
    if not _same(first, reordered):
        yield (
            "It depends on the order of the rows",
            "Sort the rows before drawing or breaking ties; EncodedClassifier does.",
        )
    try:
        attempt(cloudpickle.loads(cloudpickle.dumps(choice)), plain)
    except Exception as error:
        yield f"It cannot be sent to a worker ({describe(error)})", "Keep locks, files and connections out of it."


def _reordered(part: Any, order: Any) -> Any:
    if isinstance(part, list):
        return [part[k] if (order == np.sort(order)).all() else part[k].iloc[::-1] for k in order]
    return part.iloc[order] if isinstance(part, pd.DataFrame) else part[order]


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b, strict=False))
    if isinstance(a, pd.DataFrame):
        return a.equals(b)
    return np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-6, atol=1e-8, equal_nan=True)


def _tables(choice: Choice[Any]) -> Iterator[tuple[str, Inputs]]:
    rng = np.random.default_rng(0)
    y = np.arange(60) % 3
    plain = pd.DataFrame(rng.normal(size=(60, 4)) + y[:, None], columns=list("abcd"))
    colours = pd.Categorical(rng.choice(np.array(["red", "green", None]), 60))
    yield "a plain table", (plain, y)
    yield "a table with text and gaps", (plain.mask(rng.random((60, 4)) < 0.1).assign(colour=colours), y)
    yield "a table with a constant column", (plain.assign(e=1.0), y)
    yield "a table with one column", (plain[["a"]], y % 2)
    yield "a table with repeated rows", (plain.round(0).clip(0, 1), y)
    yield "a table with more columns than rows", (pd.DataFrame(rng.normal(size=(24, 40))).add_prefix("x"), y[:24] % 2)
    yield "a table with a one-row class", (plain, np.where(np.arange(60) == 0, 3, y))


def _bags_or_tables(choice: Choice[Any]) -> Iterator[tuple[str, Inputs]]:
    if is_sampler(choice):  # It may refuse a tiny class, so it gets the first, ordinary tables, made imbalanced.
        yield from ((name, (frame, y > 0)) for name, (frame, y) in islice(_tables(choice), 3))
        return
    for name, (frame, y) in _tables(choice):
        if choice.component.takes == "table":
            yield name, (frame, y)
        else:
            starts = [0, *range(1, len(frame) - 2, 3), len(frame)]
            yield (
                name.replace("a table", "bags"),
                ([frame[a:b] for a, b in pairwise(starts)], np.arange(len(starts) - 1) % 2),
            )


def _meta_tables(choice: Choice[Any]) -> Iterator[tuple[str, Inputs]]:
    rng = np.random.default_rng(0)
    complexity = pd.DataFrame(rng.random((40, 3)), columns=list(defaults.HEADLINE_MEASURES[:3]))
    errors = pd.DataFrame(rng.random((40, 3)) / 2, columns=["a", "b", "c"])
    yield "a plain meta-dataset", (complexity, errors)
    awkward = complexity.mask(complexity < 0.1).mask(complexity > 0.9, np.inf).assign(same=1.0, none=np.nan)
    yield "measures that are infinite, undefined or constant", (awkward, errors)
    yield "problems with tied winners", (complexity, errors.round(1))
    yield "problems with one winner", (complexity, errors.assign(a=0.0))
    yield "two problems", (complexity[:2], errors[:2])


def _measure(choice: Choice[Any], X: Any, y: Any, unseen: Any) -> list[Any]:
    """Its numbers, and its terms for each row. It is taken twice, since measures share a problem."""

    def numbers(problem: Problem) -> list[float]:
        return [value.number for value in measure(problem, choice).values.values()]

    problem = Problem(X, y)
    first = numbers(problem)
    if not _same(first, numbers(problem)) and _same(first, numbers(Problem(X, y))):
        raise ValueError("it changes what problem.shared gave it, which is read-only")
    return [first, [] if choice.component.per_row is None else row_terms(problem, choice)]


def _transform(choice: Choice[Any], X: Any, y: Any, unseen: Any) -> Any:
    transformer = choice.build()
    if hasattr(transformer, "fit_resample"):
        # Studies sort the rows before a sampler sees them.
        dataset, resampling = Dataset.of(X, y).in_canonical_order(), Resampling(transformer)
        resampling.fit(dataset.table, dataset.labels)
        return resampling.resampled_[0].values
    transformer.fit(X, y if choice.component.reads_labels else None)
    table = Table.of(transformer.transform(unseen), as_given=True)
    expected = len(Bags.of(unseen).members) if choice.component.keeps_members else len(unseen)
    if len(table) != expected:
        raise ValueError(f"transform returned {len(table)} rows, not {expected}")
    return table.values


def _classify(choice: Choice[Any], X: Any, y: Any, unseen: Any) -> Any:
    model = choice.build()
    model.fit(X, y)
    predicted = np.asarray(model.predict(unseen))
    if predicted.shape != (len(unseen),) or not np.isin(predicted, y).all():
        raise ValueError("predict must return one of the training labels for each row")
    return predicted


def _select(choice: Choice[Any], complexity: Any, errors: Any, unseen: Any) -> Any:
    learner = choice.build()
    learner.fit(complexity, errors)
    return predict(learner, unseen, errors.columns)


_KINDS: dict[str, tuple[Callable[..., Iterator[tuple[str, Inputs]]], Callable[..., Any]]] = {
    "measure": (_tables, _measure),
    "transformation": (_bags_or_tables, _transform),
    "classifier": (_tables, _classify),
    "meta-learner": (_meta_tables, _select),
}
_REMEDIES = {
    "measure": "Return a number, a vector or a mapping of those, or raise metaselect.Undefined with the reason.",
    "transformation": "metaselect.Encoding handles text and gaps. Set reads_labels if it needs y.",
    "classifier": "Wrap the estimator in metaselect.EncodedClassifier to handle text and gaps.",
    "meta-learner": "Scale measures by rank, fill what is NaN, and return a score per problem and classifier.",
}
