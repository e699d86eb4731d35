"""The profile study over the many data sets of a spec."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from metaselect.execution import Executor
from metaselect.execution.task import Task
from metaselect.registry import builtin
from metaselect.registry.choice import Choice
from metaselect.registry.components import Measure
from metaselect.studies.collecting import Collected
from metaselect.studies.design import Design
from metaselect.studies.measuring import Measuring
from metaselect.studies.problems import Item, Source, plan, problem_table, reading_notes
from metaselect.studies.profile.diagnosis import Diagnosis
from metaselect.studies.profile.verdict import verdict
from metaselect.studies.result import Entry, Failure, Result, plain

MOST_ENTRIES = 200
FINDINGS = ("verdicts", "shuffled", "classes", "pairs", "features", "suspects")


class Diagnosing(Measuring):
    """Gives the tables of a single profile as records, whichever measure it is called with."""

    def __call__(self, measure: Choice[Measure]) -> Any:
        diagnosis = Diagnosis(self.problems[0])
        levels = {name: diagnosis.shuffled_level(builtin(Measure, name)) for name in ("N1", "N2", "N3")}
        tables = diagnosis.classes, diagnosis.pairs.head(100), diagnosis.features.head(100), diagnosis.suspects
        return plain(dict(zip(FINDINGS, ([{"verdict": " ".join(verdict(diagnosis))}], [levels], *tables), strict=True)))


def _diagnosing(item: Item, design: Design) -> Task:
    # Findings name classes and rows of the file, which the digest of the content leaves out.
    named = repr((item.digest, item.parent.class_names)).encode() + item.parent.lines.tobytes()
    task = item.measuring(design, design.seed)
    return replace(task, work=Diagnosing, digest=hashlib.sha256(named).hexdigest(), choices=[builtin(Measure, "N3")])


class Profiles(Result):
    """`complexity` has a row for each problem and a column for each measure, averaged over the seeds."""

    page = "profiles"

    def __init__(self, sources: Sequence[Source], design: Design, executor: Executor) -> None:
        items, failures = plan(sources, design)
        collected = Collected(failures)
        repeats = {
            seed: collected.complexity(
                items, design, executor.run("Measuring", [item.measuring(design, seed) for item in items])
            )
            for seed in design.seeds
        }
        self.problems, self._by_seed = problem_table(items), pd.concat(repeats, names=["seed"]).swaplevel()
        self.complexity = self._by_seed.groupby("problem", sort=False).mean()
        self.findings = self._diagnose(items, design, executor, collected) if design.diagnose else {}
        """The verdicts, and the tables of a single profile with a column for the problem."""
        self.remarks, self.failures = collected.remark_table(), list(dict.fromkeys(collected.failures))
        self.notes = reading_notes(sources)

    @staticmethod
    def _diagnose(
        items: Sequence[Item], design: Design, executor: Executor, collected: Collected
    ) -> dict[str, pd.DataFrame]:
        records: dict[str, list[Any]] = {name: [] for name in FINDINGS}
        outcomes = executor.run("Diagnosing", [_diagnosing(item, design) for item in items])
        for item, [(found, failure)] in zip(items, outcomes, strict=True):
            if failure is not None:
                collected.failures.append(Failure(item.name, "diagnosis", failure))
            for name, rows in (found or {}).items():
                records[name] += [{"problem": item.name, **row} for row in rows]
        return {name: pd.DataFrame(rows) for name, rows in records.items() if rows}

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            **self.findings,
            "problems": self.problems.reset_index(),
            "complexity": self._by_seed.reset_index(),
            "remarks": self.remarks,
        }

    def summary(self) -> dict[str, Any]:
        verdicts = {"verdicts": self.findings["verdicts"]} if self.findings else {}
        return {"problems": len(self.problems), "complexity": self.complexity.to_dict("index"), **verdicts}

    def entries(self) -> list[Entry]:
        """One for each problem, unless they are too many for a run table."""
        if len(self.problems) > MOST_ENTRIES:
            return []
        facts = self.problems.to_dict("index")
        return [Entry(name, facts[name], values) for name, values in self.complexity.to_dict("index").items()]
