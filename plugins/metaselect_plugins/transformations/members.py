"""Transformations that let members stand for their bag (Bernadó-Mansilla and Macià-Antolínez)."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaselect import Bags, BagTransformer, Encoding, InputError, Table
from metaselect_plugins.transformations.tables import f_statistics


class AllMembers(BagTransformer):
    def summarise(self, bags: Bags) -> Table:
        return bags.members


class Centroid(BagTransformer):
    def learn(self, bags: Bags, y: Any) -> None:
        self.encoding_ = Encoding(bags.members, "range")

    def summarise(self, bags: Bags) -> Table:
        rows = self.encoding_(bags.members)
        gaps = rows - bags.mean(rows)[bags.owner]
        # Both members of a pair are equally near, and rounding error must not choose between them.
        return bags.least(np.einsum("ij,ij->i", gaps, gaps).round(10))


class RandomMember(BagTransformer):
    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def summarise(self, bags: Bags) -> Table:
        # The draw follows from a bag's content, so a bag gets the same member in every fold and at every position.
        contents = np.split(np.nan_to_num(bags.members.values, nan=-1) + 0.0, bags.starts[1:])
        salt = f"{self.random_state}:"
        draws = [zlib.crc32(f"{salt}{zlib.crc32(rows.tobytes())}".encode()) for rows in contents]
        return bags.members.take(bags.starts + np.array(draws) * bags.sizes // 2**32)


class MinMember(BagTransformer):
    sign = 1

    def __init__(self, column: str | int) -> None:
        self.column = column

    def learn(self, bags: Bags, y: Any) -> None:
        self.position_ = bags.members.position(self.column)
        if self.position_ in bags.members.categories:
            raise InputError(f"The column {self.column!r} is categorical, so it has no least or greatest value.")

    def summarise(self, bags: Bags) -> Table:
        return bags.least(self.sign * bags.members.values[:, self.position_])


class MaxMember(MinMember):
    sign = -1


class ExtremeMember(BagTransformer):
    """Chooses the column and the end, least or greatest, whose value best separates the training bags."""

    def learn(self, bags: Bags, y: Any) -> None:
        self.encoding_ = Encoding(bags.members, "none")
        signed = self._signed(bags)
        self.choice_ = int(f_statistics(bags.reduce(np.minimum, signed), y).argmax())

    def _signed(self, bags: Bags) -> NDArray:
        rows = self.encoding_(bags.members)
        return np.hstack([rows, -rows])

    def summarise(self, bags: Bags) -> Table:
        return bags.least(self._signed(bags)[:, self.choice_])
