"""From the outcomes of tasks to tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metaselect.execution.task import Outcome
from metaselect.registry.choice import Choice
from metaselect.studies.design import Design
from metaselect.studies.measuring import Reading
from metaselect.studies.problems import Item
from metaselect.studies.result import Failure


class Remark(NamedTuple):
    """Why a value is undefined, or that it is an estimate."""

    problem: str
    measure: str
    remark: str


class Collected:
    """Outcomes turned into tables with a row per problem, with the failures and remarks met on the way."""

    def __init__(self, failures: Sequence[Failure] = ()) -> None:
        self.failures = list(failures)
        self.remarks: list[Remark] = []

    def tables(
        self, items: Sequence[Item], choices: Sequence[Choice[Any]], outcomes: Sequence[Sequence[Outcome]], parts: int
    ) -> list[pd.DataFrame]:
        """A table for each first part of the values. The outcomes run through the choices, problem by problem."""
        flat = [outcome for batch in outcomes for outcome in batch]
        for position, outcome in enumerate(flat):
            if outcome.failure is not None:
                item, choice = items[position // len(choices)], choices[position % len(choices)]
                self.failures.append(Failure(item.name, choice.label, outcome.failure))
        values = np.array([outcome.value[:parts] if outcome.failure is None else [np.nan] * parts for outcome in flat])
        index, labels = pd.Index([item.name for item in items], name="problem"), [choice.label for choice in choices]
        return [pd.DataFrame(part.reshape(len(items), len(choices)), index, labels) for part in values.T]

    def complexity(self, items: Sequence[Item], design: Design, outcomes: Sequence[Sequence[Outcome]]) -> pd.DataFrame:
        for item, batch in zip(items, outcomes, strict=True):
            for measure, outcome in zip(design.measures, batch, strict=True):
                reading = Reading(*(outcome.value or [0])[: len(Reading._fields)])
                if reading.remark or reading.spread > 0:
                    remark = reading.remark or f"mean over samples, standard deviation {reading.spread:.2g}"
                    self.remarks.append(Remark(item.name, measure.label, remark))
        return self.tables(items, design.measures, outcomes, parts=1)[0]

    def remark_table(self) -> pd.DataFrame:
        return pd.DataFrame(list(dict.fromkeys(self.remarks)), columns=list(Remark._fields))
