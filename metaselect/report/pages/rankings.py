from collections.abc import Iterator

from metaselect.report.blocks import Block, Text
from metaselect.report.pages import ranking
from metaselect.studies.rankings import Rankings


def blocks(result: Rankings) -> Iterator[Block]:
    for position, each in enumerate(result.rankings.values()):
        yield from [Text("")] * bool(position)
        yield from ranking.blocks(each)
