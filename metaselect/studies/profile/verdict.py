"""A few sentences that follow from the numbers. docs/profile.md gives the rules."""

from metaselect.errors import counted, listing
from metaselect.registry import builtin
from metaselect.registry.components import Measure
from metaselect.studies.profile.diagnosis import Diagnosis

GRADES = ((0.15, "Easy"), (0.45, "Moderate"), (0.8, "Hard"), (float("inf"), "Very hard"))


def verdict(diagnosis: Diagnosis) -> list[str]:
    problem = diagnosis.problem
    local = min(diagnosis.value("N3"), diagnosis.value("vote_error"))
    linear, guess = diagnosis.value("ridge_error"), 1 - problem.counts.max() / len(problem)
    single = diagnosis.value("bayes_error")
    best = min(local, linear, single)
    chance = diagnosis.shuffled(builtin(Measure, "N3"))
    noise = 2 * (guess * (1 - guess) / len(problem)) ** 0.5
    neighbours_know = diagnosis.value("N3") < chance.mean() - 2.5 * chance.std()
    # Leave-one-out fits see a row's own group, so with groups only the neighbours can be believed.
    if problem.groups is not None:
        best = local

    if not neighbours_know and best > guess - noise:
        lines = [
            f"No clear signal: the nearest row has another class {diagnosis.value('N3'):.0%} of the time, and "
            f"{chance.mean():.0%} with shuffled labels. The features may not tell these classes apart."
        ]
    else:
        grade = next(word for limit, word in GRADES if best < limit * guess)
        lines = [
            f"{grade}: simple rules err on about {_share(best)} of rows, against {_share(guess)} for guessing the largest class."
        ]
        lines += _boundary(diagnosis, local, linear, best, guess)
    return lines + _imbalance(diagnosis) + _scarcity(diagnosis) + _copies(diagnosis)


def _boundary(diagnosis: Diagnosis, local: float, linear: float, best: float, guess: float) -> list[str]:
    # L2 is per pair of classes. With more than two, a fit on all classes at once is what compares with `local`.
    plane = min(
        linear,
        diagnosis.value("L2") * (len(diagnosis.problem.counts) - 1) * 2
        if len(diagnosis.problem.counts) > 2
        else diagnosis.value("L2"),
    )
    lines = []
    if plane > 1.5 * local and plane - local > 0.1 * guess:
        lines.append(
            f"The boundary is curved: a linear rule errs on {_share(plane)} of rows, neighbours on {_share(local)}."
        )
    if best >= GRADES[0][0] * guess:
        lines.append(
            f"The classes overlap: {_share(diagnosis.value('N1'))} of rows lie on the boundary (N1). "
            "Better features would probably help more than another classifier."
        )
    return lines


def _imbalance(diagnosis: Diagnosis) -> list[str]:
    classes, lines = diagnosis.classes, []
    smallest, largest = classes["rows"].min(), classes["rows"].max()
    if largest >= 4 * smallest:
        lines.append(f"The classes are imbalanced: the largest has {largest:,} rows and the smallest {smallest:,}.")
    lost = classes[(classes["N3"] >= 0.5) & (classes["N3"] >= 2 * diagnosis.value("N3"))]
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
