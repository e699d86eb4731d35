"""Rows whose label is probably wrong, judged by probabilities from models that never saw them."""

from typing import NamedTuple

import numpy as np

from metaselect.arrays import Bools, Floats, Ints

MOST_ODDS = 0.07
"""A suspect's own class has at most this share of the likeliest class's probability."""
MOST_EVIDENCE = 0.25
"""The same after dividing by the shares of the classes, so that being rare is not held against a row."""
MOST_OF_CLASS = 0.25
FEWEST_OF_CLASS = 5
"""A model cannot learn a smaller class, so it is no witness against its rows."""


class Doubts(NamedTuple):
    """For each row."""

    hardness: Floats
    """From 0, where the models are sure of the row's class, to 1, where they are sure of another."""
    looks_like: Ints
    own_probability: Floats
    is_suspect: Bools


def doubts(probabilities: Floats, labels: Ints) -> Doubts:
    rows, counts = np.arange(len(labels)), np.bincount(labels)
    own, likeliest = probabilities[rows, labels], probabilities.argmax(axis=1)
    rival = np.where(labels[:, None] == np.arange(len(counts)), 0, probabilities).max(axis=1)
    hardness = rival / (own + rival)
    evidence = probabilities / counts
    is_suspect = (own < MOST_ODDS * rival) & (evidence[rows, labels] < MOST_EVIDENCE * evidence.max(axis=1))
    # Where more of a class looks wrong, it is the class that is hard and not its labels.
    by_class = np.lexsort((-hardness, ~is_suspect, labels))
    place = np.empty_like(rows)
    place[by_class] = rows - np.repeat(np.cumsum(counts) - counts, counts)
    is_suspect &= (place + 1 <= MOST_OF_CLASS * counts[labels]) & (counts[labels] >= FEWEST_OF_CLASS)
    return Doubts(hardness, likeliest, own, is_suspect)
