"""Checks that hold a component of any kind to its contract.

In a plugin's tests: `metaselect.testing.check("my-package")`.
"""

import copy
import inspect
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from metaselect.data.bags import Bags
from metaselect.data.table import Table
from metaselect.errors import InputError, describe, suggestion
from metaselect.geometry.problem import Problem
from metaselect.geometry.threads import no_library_threads
from metaselect.registry import installed
from metaselect.registry.catalogue import BY_HAND
from metaselect.registry.choice import Choice
from metaselect.registry.components import KINDS, Component, Measure, Undefined
from metaselect.studies.selection.holdout import predict

Inputs = tuple[Any, Any]


def check(component: str | Component, **params: Any) -> None:
    """Raise AssertionError, saying what to fix, unless the component keeps its contract.

    Give a component, a registered name, or a package's name for all of its components.
    """
    choices = find(component) if isinstance(component, str) else [Choice(component, BY_HAND, component.name)]
    found = [f"{choice.label}: {fault}" for choice in choices for fault in faults(replace(choice, params=params))]
    if found:
        raise AssertionError("\n".join(found))


def find(name: str) -> list[Choice[Any]]:
    """The components of any kind that have this name or come from this package."""
    entries = [entry for kind in KINDS for entry in installed().entries(kind)]
    wanted = name.casefold().replace("-", "_")
    names = [{text.casefold().replace("-", "_") for text in (entry.label, entry.owner.package)} for entry in entries]
    found = [entry for entry, known in zip(entries, names, strict=True) if wanted in known]
    if not found:
        advice = suggestion(name, [text for entry in entries for text in (entry.label, entry.owner.package)])
        raise InputError(" ".join([f"There is no component or package {name!r}.", advice, *installed().faults]))
    return found


def faults(choice: Choice[Any]) -> list[str]:
    """What is wrong with a component, each with its remedy. Empty if nothing is."""
    if "column" in _required(choice):
        choice = replace(choice, params={"column": 1, **choice.params})
    if missing := _required(choice):
        return [f"It needs the parameters {missing}. Give them defaults, or pass them to metaselect.testing.check."]
    examples, use = _KINDS[choice.component.kind]
    found: dict[str, str] = {}
    with warnings.catch_warnings(action="ignore"), no_library_threads():
        for table, inputs in examples(choice):
            for fault, remedy in _faults_on(choice, use, inputs):
                found.setdefault(fault, f"{fault} on {table}. {remedy}")
    return list(found.values())


def _required(choice: Choice[Any]) -> list[str]:
    parameters = list(inspect.signature(choice.component.function).parameters.values())
    open_ones = [each for each in parameters[isinstance(choice.component, Measure) :] if each.name not in choice.params]
    return [
        each.name
        for each in open_ones
        if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]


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
        return len(a) == len(b) and all(map(_same, a, b))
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
    complexity = pd.DataFrame(rng.random((40, 3)), columns=["F1", "N1", "N3"])
    errors = pd.DataFrame(rng.random((40, 3)) / 2, columns=["a", "b", "c"])
    yield "a plain meta-dataset", (complexity, errors)
    awkward = complexity.mask(complexity < 0.1).mask(complexity > 0.9, np.inf).assign(T2=1.0, N2=np.nan)
    yield "measures that are infinite, undefined or constant", (awkward, errors)
    yield "problems with tied winners", (complexity, errors.round(1))
    yield "problems with one winner", (complexity, errors.assign(a=0.0))
    yield "two problems", (complexity[:2], errors[:2])


def _measure(choice: Choice[Any], X: Any, y: Any, unseen: Any) -> float:
    try:
        value = float(choice.component.function(Problem(X, y), **choice.params))
    except Undefined:
        return np.nan
    if np.isnan(value):
        raise ValueError("the value is NaN")
    return value


def _transform(choice: Choice[Any], X: Any, y: Any, unseen: Any) -> Any:
    transformer = choice.build()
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
    "measure": "Return one number, or raise metaselect.Undefined with the reason.",
    "transformation": "metaselect.Encoding handles text and gaps. Set reads_labels if it needs y.",
    "classifier": "Wrap the estimator in metaselect.EncodedClassifier to handle text and gaps.",
    "meta-learner": "Scale measures by rank, fill what is NaN, and return a score per problem and classifier.",
}
