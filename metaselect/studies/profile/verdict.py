"""A few sentences that follow from the numbers. docs/profile.md gives the rules."""

from metaselect.defaults import ADDITIVE_ERROR, BOUNDARY, LINEAR_ERROR, NEIGHBOUR_ERROR, PLANE_ERROR, VOTE_ERROR
from metaselect.errors import counted, listing
from metaselect.registry.components import Measure
from metaselect.registry.lookup import builtin
from metaselect.studies.profile.diagnosis import Diagnosis

GRADES = ((0.15, "Easy"), (0.45, "Moderate"), (0.8, "Hard"), (float("inf"), "Very hard"))


def verdict(diagnosis: Diagnosis) -> list[str]:
    return _difficulty(diagnosis) + _imbalance(diagnosis) + _scarcity(diagnosis) + _copies(diagnosis)


def _difficulty(diagnosis: Diagnosis) -> list[str]:
    problem, value, counts = diagnosis.problem, diagnosis.value, diagnosis.problem.full_counts
    local, guess = min(value(NEIGHBOUR_ERROR), value(VOTE_ERROR)), 1 - counts.max() / counts.sum()
    best = min(local, value(LINEAR_ERROR), value(ADDITIVE_ERROR))
    chance = diagnosis.shuffled(builtin(Measure, NEIGHBOUR_ERROR))
    noise = 2 * (guess * (1 - guess) / len(problem)) ** 0.5
    if value(NEIGHBOUR_ERROR) >= chance.mean() - 2.5 * chance.std() and best > guess - noise:
        return [
            f"No clear signal: the nearest row has another class {_share(value(NEIGHBOUR_ERROR))} of the time, and "
            f"{_share(chance.mean())} with shuffled labels. The features may not tell these classes apart."
        ]
    grade = next(word for limit, word in GRADES if best < limit * guess)
    lines = [
        f"{grade}: simple rules err on about {_share(best)} of rows, "
        f"against {_share(guess)} for guessing the largest class."
    ]
    linear = min(value(LINEAR_ERROR), _plane_error(diagnosis))
    if linear > 1.5 * local and linear - local > 0.1 * guess:
        lines.append(
            f"The boundary is curved: a linear rule errs on {_share(linear)} of rows, neighbours on {_share(local)}."
        )
    if grade != "Easy":
        lines.append(
            f"The classes overlap: {_share(value(BOUNDARY))} of rows lie on the boundary (N1). "
            "Better features would probably help more than another classifier."
        )
    return lines


def _plane_error(diagnosis: Diagnosis) -> float:
    """The share of rows on the wrong side of any pair's plane. Ridge alone loses a class that lies between two."""
    return float((diagnosis.in_problem_order[PLANE_ERROR] > 0).mean())


def _imbalance(diagnosis: Diagnosis) -> list[str]:
    classes, lines = diagnosis.classes, []
    smallest, largest = classes["rows"].min(), classes["rows"].max()
    if largest >= 4 * smallest:
        lines.append(f"The classes are imbalanced: the largest has {largest:,} rows and the smallest {smallest:,}.")
    lost = classes[
        (classes[NEIGHBOUR_ERROR] >= 0.5) & (classes[NEIGHBOUR_ERROR] >= 2 * diagnosis.value(NEIGHBOUR_ERROR))
    ]
    if len(lost):
        lines.append(f"The mean hides {listing(lost['class'], 4)}: most of their rows are nearest to another class.")
    return lines


def _scarcity(diagnosis: Diagnosis) -> list[str]:
    problem = diagnosis.problem
    cases = int(problem.full_counts.sum()) if problem.groups is None else len(problem.dataset.group_names)
    unit, lines = "row" if problem.groups is None else "group", []
    if cases < 5 * problem.features or cases < 50:
        lines.append(
            f"Too few rows: {counted(cases, unit)} for {counted(problem.features, 'feature')}, so a fit can be luck."
        )
    if tiny := int((problem.full_counts < 10).sum()):
        lines.append(f"{counted(tiny, 'class has', 'classes have')} under 10 rows, too few to learn from.")
    return lines


def _copies(diagnosis: Diagnosis) -> list[str]:
    copies = diagnosis.features.query("copies_label")["feature"]
    return [f"{listing(copies)} copies the label. Unless it is known in advance, ignore it."] if len(copies) else []


def _share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.1 else f"{value:.0%}"
