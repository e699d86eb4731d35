"""Columns that name rows or people and do not describe them. As features they fake separability."""

import re
from collections.abc import Mapping

import numpy as np

from metaselect.arrays import Bools, Floats, Ints

FEWEST_ROWS_TO_JUDGE = 10
NEAR_UNIQUE = 0.8
FEWEST_GROUPS = 5
"""One for each fold."""

_PEOPLE = "patient|subject|participant|respondent|person|customer|client|user|employee|student|speaker|household"
_NAMES_A_PERSON = re.compile(
    rf"(?:^|_)(?:{_PEOPLE}|member|account|bag)_?(?:id|no|nr|nbr|num|number|code|key)$|^id_(?:{_PEOPLE})$|^(?:id|mrn)$"
)
_NAMES_AN_IDENTIFIER = re.compile(r"(?:^|_)(?:id|uuid|guid)$|^id_|^row_?(?:names?|id|number)$")
_IS_A_PERSON = re.compile(rf"{_PEOPLE}|bag")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")
_QUICK_HINT = re.compile(rf"(?i)id|row|mrn|{_PEOPLE}|member|account|bag")


def _in_words(name: str) -> str:
    """'patient_id' for PatientID, 'patient id' and 'Patient.Id'."""
    return re.sub(r"[\s_.-]+|(?<=[a-z])(?=I[Dd]$)", "_", name).lower()


def is_unnamed_index(name: str, position: int) -> bool:
    return bool(_UNNAMED.fullmatch(name)) and (position == 0 or name.startswith("__"))


def has_identifier_name(name: str) -> bool:
    """Whether the name suggests an identifier. `is_identifier` asks the values too."""
    if not _QUICK_HINT.search(name):
        return False
    words = _in_words(name)
    return bool(_NAMES_AN_IDENTIFIER.search(words) or _NAMES_A_PERSON.search(words) or _IS_A_PERSON.fullmatch(words))


def is_only_a_noun(name: str) -> bool:
    """A column called 'subject' or 'household' may name people, but may as well hold a topic or a size."""
    return bool(_IS_A_PERSON.fullmatch(_in_words(name)))


def is_identifier(name: str, counts: Ints) -> bool:
    """For a column with an identifier's name: False if it has the few, common values of a coded category."""
    values, rows = len(counts), counts.sum()
    if values > rows / 2 and not is_only_a_noun(name):
        return True
    if _NAMES_A_PERSON.search(_in_words(name)):
        return values >= FEWEST_GROUPS
    # Plans and stores gain rows as a table grows, while people gain in number.
    return values > np.clip(np.sqrt(rows), 10, 64)


def is_near_unique(counts: Ints) -> bool:
    return bool(counts.sum() >= FEWEST_ROWS_TO_JUDGE and len(counts) >= NEAR_UNIQUE * counts.sum())


def row_counters(numbers: Floats) -> Bools:
    """Which columns of a matrix hold each of a run of whole numbers exactly once."""
    found = np.zeros(numbers.shape[1], dtype=bool)
    for j in _starting_with_distinct_whole_numbers(numbers):
        found[j] = np.ptp(numbers[:, j]) == len(numbers) - 1 and (np.diff(np.sort(numbers[:, j])) == 1).all()
    return found


def doubtful(numbers: Floats) -> list[int]:
    """The columns of whole numbers that nearly all differ: an amount looks just like an id."""
    return [
        j
        for j in _starting_with_distinct_whole_numbers(numbers)
        if (numbers[:, j] % 1 == 0).all() and len(np.unique(numbers[:, j])) >= NEAR_UNIQUE * len(numbers)
    ]


def _starting_with_distinct_whole_numbers(numbers: Floats) -> list[int]:
    """A look at the first rows rules out nearly every column of a wide table at once."""
    if len(numbers) < FEWEST_ROWS_TO_JUDGE:
        return []
    head = np.sort(numbers[:50], axis=0)
    mostly_differ = np.count_nonzero(head[1:] != head[:-1], axis=0) > len(head) / 2
    return np.flatnonzero((head == np.floor(head)).all(axis=0) & mostly_differ).tolist()


def choose_group(identifiers: Mapping[str, Ints]) -> str | None:
    """The repeating identifier whose rows should stay together: a person's first, and then the coarsest.

    Each is given as a code per row, with -1 for a gap.
    """
    candidates = []
    for name, codes in identifiers.items():
        sizes = np.bincount(codes[codes >= 0], minlength=1)
        # A value that half the rows have is a placeholder, and could not be held out.
        if 1 < sizes.max() < len(codes) / 2 and len(sizes) >= FEWEST_GROUPS:
            names_people = bool(re.search(_PEOPLE, _in_words(name)))
            candidates.append((not names_people, len(sizes), name))
    return min(candidates)[-1] if candidates else None


def numbers_members(numbers: Floats, groups: Ints) -> bool:
    """Whether a column counts 1, 2, 3 inside nine groups of ten, as a lesion's number does inside a patient."""
    if np.isnan(numbers).any():
        return False
    pairs = np.unique(np.column_stack([groups, numbers]), axis=0)
    _, first, sizes = np.unique(pairs[:, 0], return_index=True, return_counts=True)
    counts_up = (pairs[first, 1] == 1) & (pairs[first + sizes - 1, 1] == sizes)
    return bool(counts_up.mean() >= 0.9 and sizes.max() > 1)
