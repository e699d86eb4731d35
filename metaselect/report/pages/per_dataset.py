from collections.abc import Iterator
from typing import Any

from metaselect.report import own_blocks
from metaselect.report.blocks import Block, Text
from metaselect.studies.per_dataset import PerDataset


def blocks(result: PerDataset[Any]) -> Iterator[Block]:
    for position, each in enumerate(result.results.values()):
        yield from [Text("")] * bool(position)
        yield from own_blocks(each)
